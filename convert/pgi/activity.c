#include "convert/pgi/activity.h"

#include "convert/pgi/host_calls.h"
#include "formats/base/order.h"
#include "formats/base/text.h"

/* What is noted of a frame until it is left. */
struct open_region {
	struct attributes attributes;
	struct host_call call;
	uint64_t nested; /* the time of the acc_prof events inside it */
	bool in_api_call;
};

struct walk {
	const struct path_tree *paths;
	const struct location *location;
	activity_visitor *visit;
	void *user;
	VEC(struct open_region) open; /* by depth */
	bool has_streams;
	struct host_calls calls;
};

/* GCC's runtime reports no events inside a directive, so its driver calls stand for them. */
static const char *event_of_driver_call(uint32_t traits)
{
	static const struct {
		enum trait trait;
		const char *event;
	} events[] = {
		{ TRAIT_LAUNCHES, "acc_enqueue_launch" },
		{ TRAIT_TO_DEVICE, "acc_enqueue_upload" },
		{ TRAIT_TO_HOST, "acc_enqueue_download" },
		{ TRAIT_WAITS, "acc_wait" },
		{ TRAIT_ALLOCATES, "acc_alloc" },
		{ TRAIT_FREES, "acc_free" },
	};

	for (size_t i = 0; i < COUNT_OF(events); i++)
		if (traits & events[i].trait)
			return events[i].event;
	return NULL;
}

static const char *event_of(const struct region *region, const struct path *parent)
{
	switch (region->role) {
	case REGION_COMPUTE:
	case REGION_HOST_COMPUTE:
		return "acc_compute_construct";
	case REGION_DATA_ENTER:
		return "acc_enter_data";
	case REGION_DATA_EXIT:
		return "acc_exit_data";
	case REGION_UPDATE:
		return "acc_update";
	case REGION_WAIT:
		return "acc_wait";
	case REGION_OFFLOAD_API:
	case REGION_OFFLOAD_STEP:
		return region->name;
	case REGION_GPU_STARTUP:
		return !parent->in_startup &&
		                       (parent->directive || starts_with(region->name, "acc_"))
		               ? "acc_device_init"
		               : NULL;
	case REGION_GPU_API:
		return parent->directive == parent && parent->role != REGION_WAIT
		               ? event_of_driver_call(region->traits)
		               : NULL;
	default:
		return NULL;
	}
}

static bool is_cuda_call(const struct region *region)
{
	return region->role == REGION_GPU_API ||
	       (region->role == REGION_GPU_STARTUP && !starts_with(region->name, "acc_"));
}

static void on_enter(void *user, const struct frame *frame, const struct entry *entry)
{
	struct walk *walk = user;
	const struct region *region = path_region(walk->paths, frame->path);
	struct open_region *open;

	vec_extend(&walk->open, frame->depth + 1);
	open = &walk->open.items[frame->depth];
	*open = (struct open_region){ .call = open[-1].call,
		                      .in_api_call = open[-1].in_api_call || is_cuda_call(region) };
	attributes_merge(&open->attributes, entry->attributes);
	open->call.start = entry->time;
	open->call.thread = walk->location->number;
	open->call.event = event_of(region, frame[-1].path);
	if (attribute_has(entry->attributes, ATTR_QUEUE)) {
		open->call.async = true;
		open->call.queue = open->attributes.values[ATTR_QUEUE];
	}
}

/* Keeps a host call for the GPU work that it queued, or finds that call for the work. */
static void join(struct walk *walk, struct activity *activity)
{
	uint64_t correlation = attribute_or(activity->attributes, ATTR_CORRELATION, 0);
	bool has_correlation = attribute_has(activity->attributes, ATTR_CORRELATION);

	if (walk->location->kind != LOCATION_STREAM) {
		activity->joined = true;
		if (has_correlation && walk->has_streams)
			host_calls_add(&walk->calls, correlation, &activity->call);
		return;
	}
	activity->joined = has_correlation && host_calls_take(&walk->calls, &activity->call);
	if (!activity->joined)
		activity->call =
			(struct host_call){ .start = activity->start, .end = activity->end };
}

/* PGI's tools knew no row for start-up: it is part of the directive that set it off. */
static struct origin origin_of(const struct path_tree *paths, const struct path *path)
{
	const struct region *routine;

	while (path->in_startup)
		path = path->parent;
	routine = path->source ? path_region(paths, path->source) : NULL;
	return (struct origin){
		.routine = routine,
		.directive = path->directive ? path_region(paths, path->directive) : NULL,
		.file = path->user->line || !routine ? path->user->file : routine->file,
		.line = path->user->line || !routine ? path->user->line : routine->line,
	};
}

static void on_leave(void *user, const struct frame *frame, uint64_t time,
                     const struct attributes *attributes)
{
	struct walk *walk = user;
	struct open_region *open = &walk->open.items[frame->depth];
	uint64_t duration = time - frame->begin;
	struct activity activity = {
		.region = path_region(walk->paths, frame->path),
		.location = walk->location,
		.attributes = &open->attributes,
		.start = frame->begin,
		.end = time,
		.count = MAX(1, frame->repeat),
		.exclusive = duration - MIN(duration, open->nested),
		.is_resumed = !frame->repeat,
		.is_directive = frame->path->directive == frame->path,
		.is_api_call = open->in_api_call && !open[-1].in_api_call,
		.origin = origin_of(walk->paths, frame->path),
		.call = open->call,
	};

	attributes_merge(&open->attributes, attributes);
	activity.call.end = time;
	open[-1].nested += open->call.event ? duration : open->nested;
	join(walk, &activity);
	walk->visit(walk->user, &activity);
}

/* Follows on_enter(), and names the work that join() will ask about, in the same order. */
static void announce_work(void *user, const struct frame *frame, uint64_t time,
                          const struct attributes *attributes)
{
	struct walk *walk = user;
	struct attributes *all = &walk->open.items[frame->depth].attributes;

	attributes_merge(all, attributes);
	if (attribute_has(all, ATTR_CORRELATION))
		host_calls_add_work(&walk->calls, all->values[ATTR_CORRELATION]);
}

/* Replays either the streams of the process, or its other locations. */
static void replay_locations(struct input *input, struct path_tree *paths, uint32_t process,
                             bool streams, const struct subscriber *subscriber, struct walk *walk)
{
	vec_each (index, &input->selected) {
		struct replay *replay;

		walk->location = &input->trace->locations.items[*index];
		if (walk->location->process != process ||
		    (walk->location->kind == LOCATION_STREAM) != streams)
			continue;
		replay = replay_new(input->trace, paths, *index);
		replay_subscribe(replay, subscriber, walk);
		replay_run(replay, input);
	}
}

static bool has_selected(const struct input *input, uint32_t process, bool only_streams)
{
	vec_each (index, &input->selected) {
		const struct location *location = &input->trace->locations.items[*index];

		if (location->process == process &&
		    (!only_streams || location->kind == LOCATION_STREAM))
			return true;
	}
	return false;
}

bool process_is_selected(const struct input *input, uint32_t process)
{
	return has_selected(input, process, false);
}

int activities_visit(struct input *input, struct path_tree *paths, uint32_t process,
                     activity_visitor *visit, void *user, struct error *error)
{
	static const struct subscriber visiting = { .enter = on_enter, .leave = on_leave };
	static const struct subscriber announcing = { .enter = on_enter, .leave = announce_work };
	struct walk walk = { .paths = paths,
		             .visit = visit,
		             .user = user,
		             .has_streams = has_selected(input, process, true) };
	int failed;

	replay_locations(input, paths, process, false, &visiting, &walk);
	replay_locations(input, paths, process, true, &announcing, &walk);
	failed = host_calls_join(&walk.calls, error);
	if (!failed)
		replay_locations(input, paths, process, true, &visiting, &walk);
	vec_free(&walk.open);
	return host_calls_close(&walk.calls, failed ? NULL : error) ?: failed;
}

uint32_t activity_device(const struct trace *trace, const struct activity *activity)
{
	uint32_t device = activity->location->device;

	return activity->location->kind == LOCATION_STREAM && device < trace->devices.count
	               ? trace->devices.items[device].ordinal
	               : 0;
}

enum direction activity_transfer(const struct activity *activity)
{
	uint64_t direction = attribute_or(activity->attributes, ATTR_DIRECTION, 0);

	return activity->region->role == REGION_COPY && direction <= DIRECTION_TO_HOST ? direction
	                                                                               : 0;
}
