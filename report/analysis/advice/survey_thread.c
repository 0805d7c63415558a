/* Follows one host thread for the survey. */
#include "formats/base/order.h"
#include "report/analysis/advice/surveyor.h"

enum {
	/* A wait is "at once" within this many nanoseconds, or this part of its length. */
	AT_ONCE = 20000,
	AT_ONCE_PART = 20,
	MOST_DOWNLOADS = 32,
	NO_QUEUE = INT32_MIN,
};

/* An operation as it ran once. */
struct step {
	uint32_t site;
	uint8_t queued;      /* or, on the host fallback, would have */
	bool waits, is_part; /* the latter: of a compute construct, before or after it */
	int64_t queue;
	uint64_t begin, end;
};

/* The steps of a staged exchange since the last kernel. */
struct exchange {
	uint32_t unsent[MOST_DOWNLOADS], unsent_count;
	uint32_t download; /* the latest that a send followed, or TRACE_NONE */
	bool received;
};

struct host_thread {
	struct surveyor *surveyor;
	const struct path_tree *tree;
	const struct gpu_activity *gpu;
	uint32_t location, process;
	bool is_main;
	uint32_t step_depth; /* 0 outside an operation */
	struct step step, previous;
	uint64_t async_steps; /* since the last wait */
	struct exchange exchange;
	size_t next_busy;
	struct interval startup_gap; /* from an open start-up to the next GPU work */
	uint64_t late_startup;       /* between GPU work, as at the first launch */
	uint64_t preempted;
	struct movements movements;
	VEC(struct site_sequence) sequences;
	VEC(struct place) places;
	struct map sequence_index, place_index;
};

static struct sequence *sequence_of(struct host_thread *thread, uint32_t site)
{
	struct site_sequence first = { site, { .wait = TRACE_NONE, .download = TRACE_NONE } };
	uint32_t index = map_index(&thread->sequence_index, site, &thread->sequences, first);

	return &thread->sequences.items[index].sequence;
}

static void note_prediction(struct host_thread *thread, const struct path *path,
                            const struct attributes *attributes, enum direction direction)
{
	bool uploads = direction == DIRECTION_TO_DEVICE;
	uint64_t bytes = attribute_or(
		attributes, uploads ? ATTR_PREDICTED_TO_DEVICE : ATTR_PREDICTED_TO_HOST, 0);

	if (!bytes)
		return;
	thread->step.queued |= uploads ? QUEUED_UPLOAD : QUEUED_DOWNLOAD;
	/* The first release's dry runs have no data items, but the address of the largest. */
	movements_count(
		&thread->movements,
		(struct movement){ .path = path,
	                           .direction = direction,
	                           .address = attribute_or(attributes, ATTR_HOST_ADDRESS, 0),
	                           .bytes = bytes,
	                           .variable = "" });
}

static bool is_between_gpu_work(struct host_thread *thread, uint64_t time)
{
	const struct interval *busy = thread->gpu->busy.items;
	size_t count = thread->gpu->busy.count;

	while (thread->next_busy < count && busy[thread->next_busy].end < time)
		thread->next_busy++;
	return thread->next_busy && thread->next_busy < count &&
	       time <= busy[thread->next_busy].begin;
}

static bool begins_startup(const struct path *path)
{
	return path->role == REGION_GPU_STARTUP && !path->parent->in_startup;
}

static void on_enter(void *state, const struct frame *frame, const struct entry *entry)
{
	struct host_thread *thread = state;
	const struct path *path = frame->path;
	uint32_t site = thread->step_depth ? TRACE_NONE : operation_site(path);

	if (thread->is_main && begins_startup(path) && is_between_gpu_work(thread, entry->time))
		thread->startup_gap =
			(struct interval){ entry->time,
			                   thread->gpu->busy.items[thread->next_busy].begin };
	if (path->role == REGION_DATA_ITEM &&
	    crosses_to_or_from_device(attribute_or(entry->attributes, ATTR_DIRECTION, 0)))
		movements_count(&thread->movements,
		                movement_of(thread->surveyor, path, entry->attributes));
	if (site == TRACE_NONE || path->role == REGION_DATA_ITEM)
		return;
	thread->step_depth = frame->depth;
	thread->step = (struct step){
		.site = site,
		.queued = (site < thread->gpu->queued.count ? thread->gpu->queued.items[site] : 0) |
		          (role_is(path->role, IS_COMPUTE) ? QUEUED_KERNEL : 0),
		.waits = role_is(path->role, IS_REQUEST) &&
		         thread->surveyor->trace->regions.items[path->region].traits & TRAIT_WAITS,
		.is_part = thread->tree->is_part_of_construct[path->region],
		.queue = attribute_or(entry->attributes, ATTR_QUEUE, NO_QUEUE),
		.begin = entry->time,
	};
	note_prediction(thread, path, entry->attributes, DIRECTION_TO_DEVICE);
	note_prediction(thread, path, entry->attributes, DIRECTION_TO_HOST);
}

/* Several async steps in a row do run ahead of the host, so only a lone one counts. */
static void follow_queue(struct host_thread *thread)
{
	const struct step *step = &thread->step, *previous = &thread->previous;
	uint64_t length = step->end - step->begin;

	if (!step->waits) {
		thread->async_steps += step->queue != NO_QUEUE;
		return;
	}
	if (thread->async_steps == 1 && previous->queue != NO_QUEUE &&
	    step->begin - previous->end <= MAX(AT_ONCE, length / AT_ONCE_PART)) {
		struct sequence *sequence = sequence_of(thread, previous->site);

		sequence->waited_at_once++;
		sequence->waiting_time += length;
		sequence->wait = step->site;
	}
	thread->async_steps = 0;
}

static void follow_exchange(struct host_thread *thread)
{
	const struct step *step = &thread->step;
	struct exchange *exchange = &thread->exchange;

	if (step->queued & QUEUED_KERNEL) {
		/* Interior work may overlap the messages, so an exchange under way goes on. */
		exchange->unsent_count = 0;
		if (exchange->received)
			exchange->download = TRACE_NONE;
		exchange->received = false;
	} else if (step->queued & QUEUED_DOWNLOAD && exchange->unsent_count < MOST_DOWNLOADS) {
		exchange->unsent[exchange->unsent_count++] = step->site;
	} else if (step->queued & QUEUED_UPLOAD && exchange->received &&
	           exchange->download != TRACE_NONE) {
		sequence_of(thread, step->site)->staged++;
		sequence_of(thread, step->site)->download = exchange->download;
	}
}

static void on_leave(void *state, const struct frame *frame, uint64_t time,
                     const struct attributes *attributes)
{
	struct host_thread *thread = state;

	if (begins_startup(frame->path)) {
		thread->late_startup +=
			MIN(time, thread->startup_gap.end) - thread->startup_gap.begin;
		thread->startup_gap = (struct interval){ 0 };
	}
	if (frame->depth != thread->step_depth)
		return;
	thread->step_depth = 0;
	thread->step.end = time;
	thread->step.queue = attribute_or(attributes, ATTR_QUEUE, thread->step.queue);
	follow_exchange(thread);
	if (thread->step.is_part) {
		thread->previous.end = time;
		return;
	}
	follow_queue(thread);
	thread->previous = thread->step;
}

static void on_message(void *state, const struct frame *frame, uint64_t time,
                       const struct message *message)
{
	struct host_thread *thread = state;
	struct exchange *exchange = &thread->exchange;

	exchange->received |= message->kind == MESSAGE_RECEIVE || message->kind == MESSAGE_IRECEIVE;
	if (message->kind != MESSAGE_SEND && message->kind != MESSAGE_ISEND)
		return;
	for (uint32_t i = 0; i < exchange->unsent_count; i++) {
		exchange->download = exchange->unsent[i];
		sequence_of(thread, exchange->download)->staged++;
	}
	exchange->unsent_count = 0;
	if (exchange->download != TRACE_NONE)
		sequence_of(thread, exchange->download)->message_bytes += message->bytes;
}

static void on_sample(void *state, const struct frame *frame, const struct sample *sample,
                      const struct path *path)
{
	struct host_thread *thread = state;
	struct place *place;
	uint32_t index;

	if (sample->idle)
		return;
	thread->preempted += sample->weights.preempted;
	/* A sample at a region's entry covers the time before. */
	if (path->runtime != RUNTIME_NONE || !path->source || !thread->is_main ||
	    (thread->step_depth && sample->time > thread->step.begin) ||
	    !is_between_gpu_work(thread, sample->time))
		return;
	index = map_index(&thread->place_index, path->index, &thread->places,
	                  (struct place){ .path = path });
	place = &thread->places.items[index];
	place->idle_running += sample->weights.cpu + sample->weights.preempted;
	place->idle_blocked += sample->weights.blocked;
}

static void add_place(struct surveyor *surveyor, const struct place *term)
{
	struct place *sum;

	vec_extend(&surveyor->places, term->path->index + 1);
	sum = &surveyor->places.items[term->path->index];
	sum->path = term->path;
	sum->idle_running += term->idle_running;
	sum->idle_blocked += term->idle_blocked;
}

static void on_finish(void *state)
{
	struct host_thread *thread = state;
	struct surveyor *surveyor = thread->surveyor;

	pthread_mutex_lock(&surveyor->lock);
	surveyor->survey.preempted[thread->location] = thread->preempted;
	surveyor->survey.gpu_phase -= thread->late_startup;
	vec_each (sequence, &thread->sequences)
		vec_push(&surveyor->sequences, *sequence);
	vec_each (place, &thread->places)
		add_place(surveyor, place);
	surveyor_finish_location(surveyor, thread->process, &thread->movements);
	pthread_mutex_unlock(&surveyor->lock);
	vec_free(&thread->sequences);
	vec_free(&thread->places);
	map_free(&thread->sequence_index);
	map_free(&thread->place_index);
	free(thread);
}

void survey_thread_attach(struct surveyor *surveyor, struct replay *replay)
{
	static const struct subscriber subscriber = { .roles = IS_HOST_SITE,
		                                      .enter = on_enter,
		                                      .leave = on_leave,
		                                      .sample = on_sample,
		                                      .message = on_message,
		                                      .finish = on_finish };
	struct host_thread *thread = mem_zeroed(1, sizeof(*thread));

	*thread = (struct host_thread){ .surveyor = surveyor,
		                        .tree = replay->tree,
		                        .gpu = &surveyor->processes[replay->location->process].gpu,
		                        .location = replay->location_index,
		                        .process = replay->location->process,
		                        .is_main = !replay->location->number,
		                        .previous.queue = NO_QUEUE,
		                        .exchange.download = TRACE_NONE };
	replay_subscribe(replay, &subscriber, thread);
}
