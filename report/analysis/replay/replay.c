#include "formats/base/order.h"
#include "report/analysis/replay/gaps.h"
#include "report/analysis/replay/part.h"

/* times.index also caches children: by their parent's node, with one of these bits. */
#define KEY_CHILD (UINT64_C(1) << 63)
#define KEY_DETAIL (UINT64_C(1) << 62)

enum { FIRST_SLOTS = 1024 };

_Static_assert(REGION_ROLE_COUNT <= 64, "a set of roles is one word");

static struct path_time *node_at(const struct replay *replay, uint32_t node)
{
	return &replay->times.nodes.items[node];
}

/* The frame that time and new regions belong to. */
static struct frame *frame_in_charge(const struct replay *replay)
{
	struct frame *frame = replay->top;

	while (frame->state.stands_aside)
		frame--;
	return frame;
}

void replay_empty_batch(struct replay *replay)
{
	for (struct subscription *each = replay->subscriptions; each < replay->subscriptions_end;
	     each++) {
		replay_deliver_spans(replay, each);
		each->undelivered = replay->spans;
	}
	replay->spans_end = replay->spans;
}

static inline void clock_span(struct replay *replay, const struct frame *frame, uint64_t time)
{
	uint64_t begin = replay->now;
	struct span *span;

	node_at(replay, frame->node)->clocked += time - begin;
	if (!replay->makes_spans || time == begin)
		return;
	span = replay_next_span(replay);
	span->begin = begin;
	span->end = time;
	span->path = frame->path;
	span->node = frame->node;
	span->context = TRACE_NONE;
	span->sampled = span->idle = false;
	span->time = (struct weights){ .cpu = time - begin };
}

static void advance_in_full(struct replay *replay, uint64_t time)
{
	const struct frame *frame = frame_in_charge(replay);
	uint64_t passed = replay->started ? time - replay->now : 0;

	replay->started = true;
	if (replay->paused || frame->state.startup)
		replay->excluded += passed;
	if (replay->paused || !passed)
		return;
	replay->stack.items[frame->state.directive].region_time += passed;
	if (frame->state.clocked) {
		clock_span(replay, frame, time);
		return;
	}
	if (frame->state.zone != TRACE_NONE) {
		struct path_times *zones = &replay->zones.paths;
		uint32_t node =
			path_times_node(zones, path_of_context(replay->tree, frame->state.zone));

		zones->nodes.items[node].clocked += passed;
	}
	if (replay->makes_spans && !replay->on_stream)
		gaps_add(replay, time, &frame->state);
}

/* Charges the time since the previous event to the innermost open region. */
static inline __attribute__((always_inline)) void advance(struct replay *replay, uint64_t time)
{
	if (replay->top->state.plain && !replay->paused)
		clock_span(replay, replay->top, time);
	else if (time != replay->now || !replay->started)
		advance_in_full(replay, time);
	replay->now = time;
}

void replay_advance(struct replay *replay, uint64_t time)
{
	advance(replay, time);
}

static __attribute__((noinline)) uint32_t
add_child(struct replay *replay, uint64_t key, uint32_t parent, uint32_t region, uint32_t detail)
{
	uint32_t node = path_times_node(&replay->times,
	                                path_child(replay->tree, node_at(replay, parent)->path,
	                                           region, detail, TRACE_NONE));

	map_put(&replay->times.index, key, node);
	return node;
}

static inline __attribute__((always_inline)) uint32_t
child_node(struct replay *replay, uint32_t parent, uint32_t region, uint32_t detail)
{
	uint64_t key = KEY_CHILD | map_key(parent, region);
	uint32_t node = map_get(&replay->times.index, key);

	if (node == MAP_ABSENT)
		node = add_child(replay, key, parent, region, 0);
	if (!detail)
		return node;
	key = KEY_DETAIL | map_key(node, detail);
	node = map_get(&replay->times.index, key);
	return node != MAP_ABSENT ? node : add_child(replay, key, parent, region, detail);
}

static uint32_t copy_detail(const struct attributes *attributes)
{
	union copy_detail detail = { .packed = 0 };

	detail.direction = attribute_or(attributes, ATTR_DIRECTION, 0);
	detail.origin = attribute_or(attributes, ATTR_COPY_ORIGIN, COPY_USER_DATA);
	detail.host_memory = attribute_or(attributes, ATTR_PAGEABLE, 0);
	detail.variable_plus_1 = attribute_or(attributes, ATTR_VARIABLE, UINT64_MAX) + 1;
	return detail.packed;
}

static uint32_t node_of_entry(struct replay *replay, const struct entry *entry,
                              enum region_role role)
{
	const struct attributes *attributes = entry->attributes;
	uint32_t parent = replay->top->node;

	/* GPU work continues the path of the call that queued it, as memory does its allocator's.
	 */
	if (role_is(role, IS_GPU_WORK | HAS_VARIABLE)) {
		if (attribute_has(attributes, ATTR_CAUSE))
			parent = claim_of_context(replay, attributes->values[ATTR_CAUSE]).node;
		return child_node(replay, parent, entry->region,
		                  role_is(role, HAS_VARIABLE) ? copy_detail(attributes) : 0);
	}
	/* The outermost runtime call decides, whatever frames lie between it and a nested one. */
	if (entry->context == TRACE_NONE || replay->top->state.in_runtime)
		return child_node(replay, parent, entry->region,
		                  entry->in_body ? DETAIL_IN_BODY : 0);
	return claim_of_context(replay, entry->context).node;
}

static uint32_t directive_of_entry(const struct replay *replay, const struct frame *outer,
                                   enum region_role role)
{
	enum region_role open = replay->stack.items[outer->state.directive].role;

	if (outer->state.startup || role == REGION_GPU_STARTUP || ends_directive(role, open))
		return 0;
	if (role_is(role, IS_DIRECTIVE) && (!outer->state.directive || holds_directives(open)))
		return replay->top->depth + 1;
	return outer->state.directive;
}

/* Only the time between two steps of its entry, or of its exit, is a data construct's own. */
static void advance_to_entry(struct replay *replay, const struct entry *entry)
{
	struct frame *top = replay->top;
	bool aside = entry->in_body && top->depth && !replay->tree->rules.libraries;

	if (aside) {
		top->state.stands_aside = true;
		top->state.plain = false;
	}
	advance(replay, entry->time);
	top->state.stands_aside = aside;
}

static __attribute__((noinline)) void enter_in_full(struct replay *replay, struct frame *frame,
                                                    const struct entry *entry,
                                                    enum region_role role)
{
	struct frame_state state;
	const struct frame *outer;

	advance_to_entry(replay, entry);
	outer = frame_in_charge(replay);
	state = (struct frame_state){
		.in_runtime = outer->state.in_runtime || role_runtime(role) != RUNTIME_NONE,
		.startup = outer->state.startup || role == REGION_GPU_STARTUP,
		.directive = directive_of_entry(replay, outer, role),
		.timed = outer->state.timed,
		.zone = outer->state.zone,
	};
	state.clocked = replay->on_stream ? outer->state.clocked || role_is(role, IS_GPU_WORK)
	                                  : state.in_runtime || entry->context == TRACE_NONE;
	state.plain = state.clocked && !state.directive && !state.startup;
	if ((role == REGION_TIMED_CALL || role == REGION_HOST_COMPUTE) && !state.clocked)
		state.zone = entry->context;
	if (role == REGION_TIMED_CALL && !state.clocked)
		state.timed = entry->context;
	frame->state = state;
	frame->node = node_of_entry(replay, entry, role);
	frame->repeat = attribute_or(entry->attributes, ATTR_REPEAT, 1);
	frame->excluded_before = replay->excluded;
	frame->region_time = 0;
	/* In an Enter/Leave trace, other threads are idle outside their regions. */
	if (entry->context == TRACE_NONE && replay->location->kind == LOCATION_THREAD &&
	    !replay->location->number)
		replay->stack.items[0].state.clocked = true;
}

/* Makes room above the top, and fills in what needs no path. */
static inline struct frame *next_frame(struct replay *replay, const struct entry *entry)
{
	uint32_t depth = replay->top->depth + 1;
	struct frame *frame;

	if (depth == replay->stack.capacity) {
		vec_reserve(&replay->stack, depth + 1);
		replay->top = &replay->stack.items[depth - 1];
	}
	frame = replay->top + 1;
	frame->depth = depth;
	frame->role = replay->trace->regions.items[entry->region].role;
	frame->begin = entry->time;
	return frame;
}

static inline void push(struct replay *replay, struct frame *frame, const struct entry *entry)
{
	replay->top = frame;
	if (replay->roles >> frame->role & 1)
		each_subscription (each, replay)
			if (each->roles >> frame->role & 1 && each->calls.enter)
				each->calls.enter(each->state, frame, entry);
}

static inline void pop(void *user, uint64_t time, const struct attributes *attributes)
{
	struct replay *replay = user;
	const struct frame *frame = replay->top;

	if (!frame->depth)
		return;
	replay->top--;
	if (replay->roles >> frame->role & 1)
		each_subscription (each, replay)
			if (each->roles >> frame->role & 1 && each->calls.leave)
				each->calls.leave(each->state, frame, time, attributes);
}

static void on_enter(void *user, const struct entry *entry)
{
	struct replay *replay = user;
	struct frame *frame = next_frame(replay, entry);
	struct path_time *node;

	if (frame->role == REGION_USER && replay->top->state.plain &&
	    entry->context == TRACE_NONE && !entry->attributes && !entry->in_body &&
	    !replay->on_stream) {
		/* Most events of an instrumented program: one routine calls another. */
		advance(replay, entry->time);
		frame->node = child_node(replay, replay->top->node, entry->region, 0);
		frame->repeat = 1;
		frame->state = replay->top->state;
	} else {
		enter_in_full(replay, frame, entry, frame->role);
	}
	node = node_at(replay, frame->node);
	node->entries += frame->repeat;
	frame->path = node->path;
	if (frame->role != REGION_DATA_ITEM)
		replay->last_seen = node->path;
	push(replay, frame, entry);
}

static void on_leave(void *user, uint64_t time, const struct attributes *attributes)
{
	struct replay *replay = user;
	const struct frame *frame = replay->top;

	advance(replay, time);
	if (frame->role == REGION_KERNEL && replay->tree->device_code != TRACE_NONE)
		kernel_times_add(&replay->kernels, &replay->times, frame->node,
		                 replay_duration(replay, frame));
	pop(replay, time, attributes);
}

/* libgomp is both runtimes. In a host-fallback region its unnamed functions are no OpenMP wait. */
static const struct path *without_openmp_frames(const struct path *path)
{
	const struct path *kept = path;

	for (; path->parent && !role_is(path->role, IS_ROUTINE); path = path->parent)
		if (path->role == REGION_OMP_FRAME)
			kept = path->parent;
	return kept;
}

static struct weights *sampled_at(struct replay *replay, uint32_t node, enum sample_side side)
{
	struct path_times *inside = &replay->zones.paths;

	replay->zones.knows_sides |= side != SIDE_UNKNOWN;
	if (side != SIDE_INSIDE)
		return &node_at(replay, node)->sampled;
	node = path_times_node(inside, node_at(replay, node)->path);
	return &inside->nodes.items[node].sampled;
}

const struct path *replay_take_sample(struct replay *replay, const struct sample *sample)
{
	uint32_t node = claim_of_context(replay, sample->context).node;
	const struct path *path = node_at(replay, node)->path;
	uint64_t weight = weights_total(&sample->weights);

	if (sample->side ? sample->side == SIDE_INSIDE : replay->top->role == REGION_HOST_COMPUTE) {
		path = without_openmp_frames(path);
		node = path_times_node(&replay->times, path);
	}
	/* Samples that only settle the time after a region, or at the end, show no place. */
	if (!replay->last_seen->parent ||
	    (sample->time > replay->now && path->parent && path->role != REGION_PSEUDO))
		replay->last_seen = path;
	if (!replay->started) {
		replay->now = sample->time - MIN(weight, sample->time);
		replay->started = true;
	}
	advance(replay, sample->time);
	if (sample->idle)
		replay->idle += weight;
	else
		weights_add(sampled_at(replay, node, sample->side), &sample->weights);
	if (replay->makes_spans)
		gaps_claim(replay, sample, node);
	return path;
}

static void on_sample(void *user, const struct sample *sample)
{
	struct replay *replay = user;
	const struct path *path = replay_take_sample(replay, sample);

	publish(replay, sample, replay->top, sample, path);
}

static void on_message(void *user, uint64_t time, const struct message *message)
{
	struct replay *replay = user;

	publish(replay, message, replay->top, time, message);
}

static void on_metric(void *user, uint64_t time, uint32_t metric, double value)
{
	struct replay *replay = user;

	publish(replay, metric, time, metric, value);
}

static void on_calls(void *user, uint64_t time, uint32_t region, uint64_t count)
{
	struct replay *replay = user;
	uint32_t node = child_node(replay, replay->stack.items[0].node, region, 0);

	node_at(replay, node)->counted += count;
}

static void on_kernel_part(void *user, uint64_t time, const struct kernel_part *part)
{
	struct replay *replay = user;

	kernel_times_take_part(&replay->kernels, replay->tree, &replay->times, part);
}

static void on_recording(void *user, uint64_t time, bool on)
{
	struct replay *replay = user;

	advance(replay, time);
	replay->paused = !on;
	publish(replay, recording, time, on);
}

const struct event_sink replay_sink = {
	.enter = on_enter,
	.leave = on_leave,
	.sample = on_sample,
	.message = on_message,
	.metric = on_metric,
	.calls = on_calls,
	.kernel_part = on_kernel_part,
	.recording = on_recording,
};

static void on_bare_enter(void *user, const struct entry *entry)
{
	push(user, next_frame(user, entry), entry);
}

static void on_bare_sample(void *user, const struct sample *sample)
{
	struct replay *replay = user;

	publish(replay, sample, replay->top, sample, NULL);
}

static void on_bare_recording(void *user, uint64_t time, bool on)
{
	struct replay *replay = user;

	publish(replay, recording, time, on);
}

/* For a replay without a tree. */
static const struct event_sink bare_sink = {
	.enter = on_bare_enter,
	.leave = pop,
	.sample = on_bare_sample,
	.message = on_message,
	.metric = on_metric,
	.recording = on_bare_recording,
};

struct replay *replay_new(const struct trace *trace, struct path_tree *tree, uint32_t location)
{
	struct replay *replay = mem_zeroed(1, sizeof(*replay));

	replay->trace = trace;
	replay->tree = tree;
	replay->location = &trace->locations.items[location];
	replay->location_index = location;
	replay->on_stream = replay->location->kind == LOCATION_STREAM;
	replay->outside.context = TRACE_NONE;
	replay->subscriptions_end = replay->subscriptions;
	replay->spans_end = replay->spans;
	vec_push(&replay->stack,
	         (struct frame){ .role = REGION_TOOL,
	                         .repeat = 1,
	                         .state = { .timed = TRACE_NONE, .zone = TRACE_NONE } });
	replay->top = replay->stack.items;
	if (tree) {
		/* In a sparse table the first probe hits, which the processor can predict. */
		replay->times.index =
			(struct map){ mem_zeroed(FIRST_SLOTS, sizeof(struct map_slot)),
			              FIRST_SLOTS - 1, 0 };
		replay->top->path = replay->last_seen = tree->root;
		replay->top->node = path_times_node(&replay->times, tree->root);
	}
	return replay;
}

struct subscription *replay_subscribe(struct replay *replay, const struct subscriber *subscriber,
                                      void *state)
{
	struct subscription *subscription = replay->subscriptions_end++;

	*subscription = (struct subscription){ *subscriber, state, 0, replay->spans };
	for (int role = 0; role < REGION_ROLE_COUNT && (subscriber->enter || subscriber->leave);
	     role++)
		if (!subscriber->roles || role_is(role, subscriber->roles))
			subscription->roles |= UINT64_C(1) << role;
	replay->roles |= subscription->roles;
	replay->makes_spans |= subscriber->spans != NULL;
	return subscription;
}

void replay_run(struct replay *replay, struct input *input)
{
	bool is_wanted = replay->subscriptions_end > replay->subscriptions;

	if (is_wanted && input->within && replay->tree)
		part_read(replay, input);
	else if (is_wanted)
		input_read_location(input, replay->location_index,
		                    replay->tree ? &replay_sink : &bare_sink, replay);
	replay_finish(replay);
}

void replay_finish(struct replay *replay)
{
	gaps_finish(replay);
	replay_empty_batch(replay);
	kernel_times_finish(&replay->kernels, replay->tree, &replay->times);
	if (replay->tree)
		zones_settle(&replay->zones, &replay->times, replay->tree->root);
	if (replay->part)
		part_drop_samples(replay->part);
	each_subscription (each, replay)
		if (each->calls.finish)
			each->calls.finish(each->state);
	path_times_free(&replay->times);
	part_free(replay->part);
	vec_free(&replay->stack);
	free(replay);
}
