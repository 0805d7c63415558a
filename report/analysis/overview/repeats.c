/* Follows one thread through its call paths, and counts its visits to each. */
#include <math.h>

#include "report/analysis/overview/main_loop.h"

enum { MOST_VARIATION_PERCENT = 25 }; /* of an even pace */

struct follower {
	struct repeats *repeats;
	const struct path *root, *at;
	uint64_t now, last_event;
	uint64_t seen; /* when it was last known to be at `at` */
	bool has_started;
	/*
	 * As a thread falls asleep or ends, the recorder settles its running time on the path of
	 * its last real sample, which shows no place. So the latest sample waits here for what
	 * follows.
	 */
	const struct path *sampled, *last_running;
	uint64_t sampled_until;
	bool may_be_stale;
};

struct stream {
	struct repeats *repeats;
	VEC(struct work_end) by_node;
};

/* The first thread of the first rank, unless another has far more to tell. */
static uint32_t leading_thread(const struct input *input)
{
	const struct location *locations = input->trace->locations.items;
	uint32_t leader = TRACE_NONE;

	vec_each (index, &input->selected)
		if (locations[*index].kind == LOCATION_THREAD &&
		    (leader == TRACE_NONE ||
		     locations[*index].events / 4 > locations[leader].events))
			leader = *index;
	return leader;
}

struct repeats *repeats_new(const struct input *input)
{
	struct repeats *repeats = mem_zeroed(1, sizeof(*repeats));

	*repeats = (struct repeats){ leading_thread(input), .lock = PTHREAD_MUTEX_INITIALIZER };
	return repeats;
}

void repeats_free(struct repeats *repeats)
{
	if (!repeats)
		return;
	vec_free(&repeats->by_path);
	vec_free(&repeats->work_ends);
	free(repeats);
}

static struct repeat *repeat_of(struct repeats *repeats, const struct path *path)
{
	vec_extend(&repeats->by_path, path->index + 1);
	return &repeats->by_path.items[path->index];
}

static void arrive(struct repeat *repeat, const struct path *path, uint64_t time)
{
	double period = time - repeat->arrival;

	if (repeat->path) {
		repeat->longest_gap = MAX(repeat->longest_gap, time - MIN(time, repeat->time.end));
		repeat->squared_periods += period * period;
	} else {
		repeat->time.begin = time;
	}
	repeat->path = path;
	repeat->arrival = time;
}

static void depart(struct repeat *repeat, uint64_t time)
{
	repeat->inside += time - repeat->arrival;
	repeat->time.end = time;
}

/* A parent's index is below its child's, so the higher of the two is never the common ancestor. */
static void move_to(struct follower *follower, const struct path *path, uint64_t time)
{
	for (const struct path *from = follower->at, *to = path; from != to;) {
		if (from->index > to->index) {
			depart(repeat_of(follower->repeats, from), follower->seen);
			from = from->parent;
			continue;
		}
		arrive(repeat_of(follower->repeats, to), to, time);
		repeat_of(follower->repeats, to)->visits++;
		to = to->parent;
	}
	follower->at = path;
}

static void take_sample(struct follower *follower)
{
	if (follower->sampled) {
		move_to(follower, follower->sampled, follower->now);
		follower->seen = follower->sampled_until;
	}
	for (const struct path *path = follower->sampled; path && path->parent; path = path->parent)
		repeat_of(follower->repeats, path)->samples++;
	follower->now = MAX(follower->now, follower->sampled_until);
	follower->sampled = NULL;
}

/* What a runtime does inside one call tells nothing of the program's loops. */
static bool is_program_step(const struct frame *frame)
{
	const struct path *path = frame->path;

	return !path->in_startup && path->role != REGION_DATA_ITEM && path->role != REGION_TOOL &&
	       (path->parent->runtime == RUNTIME_NONE || path->detail == DETAIL_IN_BODY ||
	        path->runtime == RUNTIME_NONE);
}

static void on_enter(void *state, const struct frame *frame, const struct entry *entry)
{
	struct follower *follower = state;
	struct repeat *repeat;

	follower->last_event = entry->time;
	if (!is_program_step(frame))
		return;
	take_sample(follower);
	move_to(follower, frame->path->parent, entry->time);
	repeat = repeat_of(follower->repeats, frame->path);
	arrive(repeat, frame->path, entry->time);
	repeat->entries += frame->repeat;
	follower->now = follower->seen = entry->time;
	follower->has_started = true;
	if (frame->state.clocked)
		follower->at = frame->path;
}

static void on_leave(void *state, const struct frame *frame, uint64_t time,
                     const struct attributes *attributes)
{
	struct follower *follower = state;

	follower->last_event = time;
	if (!is_program_step(frame))
		return;
	take_sample(follower);
	follower->now = follower->seen = time;
	if (frame->state.clocked && follower->at == frame->path)
		follower->at = frame->path->parent;
	depart(repeat_of(follower->repeats, frame->path), time);
}

/* A sample at the moment of an event only settles the time before it, and shows no place. */
static void on_sample(void *state, const struct frame *frame, const struct sample *sample,
                      const struct path *path)
{
	struct follower *follower = state;

	if (!follower->has_started)
		follower->now = sample->time - MIN(sample->time, weights_total(&sample->weights));
	follower->has_started = true;
	if (sample->time <= follower->last_event && follower->last_event)
		return;
	if (follower->may_be_stale && (!sample->weights.cpu || !path->source))
		follower->sampled = NULL;
	take_sample(follower);
	follower->may_be_stale = path == follower->last_running;
	follower->last_running = sample->weights.cpu ? path : follower->last_running;
	follower->sampled = sample->idle ? follower->root : path->source;
	follower->sampled_until = sample->time;
}

static void on_finish(void *state)
{
	struct follower *follower = state;

	move_to(follower, follower->root, follower->now);
	free(follower);
}

static void on_work(void *state, const struct frame *frame, uint64_t time,
                    const struct attributes *attributes)
{
	struct stream *stream = state;

	vec_extend(&stream->by_node, frame->node + 1);
	stream->by_node.items[frame->node] = (struct work_end){ frame->path, time };
}

static void on_stream_finish(void *state)
{
	struct stream *stream = state;

	pthread_mutex_lock(&stream->repeats->lock);
	vec_each (end, &stream->by_node)
		if (end->path)
			vec_push(&stream->repeats->work_ends, *end);
	pthread_mutex_unlock(&stream->repeats->lock);
	vec_free(&stream->by_node);
	free(stream);
}

void repeats_attach(void *user, struct replay *replay)
{
	static const struct subscriber of_thread = {
		.enter = on_enter, .leave = on_leave, .sample = on_sample, .finish = on_finish
	};
	static const struct subscriber of_stream = { .roles = IS_GPU_WORK,
		                                     .leave = on_work,
		                                     .finish = on_stream_finish };
	struct repeats *repeats = user;

	if (replay->location_index == repeats->thread) {
		struct follower *follower = mem_zeroed(1, sizeof(*follower));

		*follower =
			(struct follower){ repeats, replay->tree->root, .at = replay->tree->root };
		replay_subscribe(replay, &of_thread, follower);
	} else if (replay->on_stream && repeats->thread != TRACE_NONE &&
	           replay->location->process ==
	                   replay->trace->locations.items[repeats->thread].process) {
		struct stream *stream = mem_zeroed(1, sizeof(*stream));

		stream->repeats = repeats;
		replay_subscribe(replay, &of_stream, stream);
	}
}

bool repeat_has_even_pace(const struct repeat *repeat)
{
	double periods = repeat_count(repeat) - 1;
	double mean = (repeat->arrival - repeat->time.begin) / periods;

	return sqrt(fmax(repeat->squared_periods / periods - mean * mean, 0)) <=
	       mean * MOST_VARIATION_PERCENT / 100;
}

bool repeat_is_work(const struct path_tree *tree, const struct repeat *repeat)
{
	enum region_role role = repeat->path->role;

	if (role == REGION_MPI_CALL)
		return path_region(tree, repeat->path)->action != ACTION_FILE;
	return repeat->is_offloading || role_is(role, IS_USER_CODE | IS_MARKER);
}

void repeats_conclude(struct repeats *repeats, const struct path_tree *tree)
{
	vec_each (end, &repeats->work_ends) {
		bool is_kernel = end->path->role == REGION_KERNEL;

		for (const struct path *path = end->path; path->parent; path = path->parent) {
			struct repeat *repeat = repeat_of(repeats, path);

			if (!repeat->path)
				continue;
			repeat->time.end = MAX(repeat->time.end, end->time);
			repeat->is_offloading |= is_kernel;
			is_kernel = false;
		}
	}
	for (size_t i = repeats->by_path.count; i-- > 0;) {
		struct repeat *repeat = &repeats->by_path.items[i];

		if (!repeat->path)
			continue;
		repeat->is_offloading |= role_is(repeat->path->role, IS_COMPUTE);
		repeats->by_path.items[repeat->path->parent->index].is_above_work |=
			repeat->is_above_work || (repeat->entries && repeat_is_work(tree, repeat));
	}
}
