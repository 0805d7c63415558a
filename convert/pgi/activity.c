#include "convert/pgi/activity.h"

#include <string.h>

#include "formats/base/order.h"
#include "formats/base/text.h"

/* Regions are held by index, since a reader may add some as it goes. */
struct place {
	uint32_t routine, directive, line;
	const char *file;
};

struct open_region {
	uint32_t region;
	struct place place;
	struct attributes attributes;
	struct host_call call;
	uint64_t nested; /* the time of the acc_prof events inside it */
	bool is_directive, in_api_call, in_startup;
};

struct walk {
	const struct trace *trace;
	const struct location *location;
	activity_visitor *visit;
	void *user;
	VEC(struct place) places; /* by context, as far as they were needed */
	VEC(struct open_region) stack;
	VEC(struct host_call) calls;
	struct map call_of_correlation;
};

static const struct place nowhere = { TRACE_NONE, TRACE_NONE, 0, "" };

/* Other tools' data regions span their bodies, and so hold directives that are no part of them. */
static bool is_part_of(const struct trace *trace, uint32_t directive, const struct region *inner)
{
	return directive != TRACE_NONE &&
	       (trace->regions.items[directive].role != REGION_DATA_ENTER ||
	        inner->role == REGION_WAIT);
}

static struct place step_into(const struct trace *trace, struct place place, uint32_t index)
{
	const struct region *region = &trace->regions.items[index];

	if (region->role == REGION_USER)
		return (struct place){ index, TRACE_NONE, region->line, region->file };
	if (!role_is(region->role, IS_REQUEST) || is_part_of(trace, place.directive, region))
		return place;
	place.directive = index;
	if (region->line) {
		place.file = region->file;
		place.line = region->line;
	}
	return place;
}

static struct place place_of_context(struct walk *walk, uint64_t index)
{
	const struct trace *trace = walk->trace;

	if (index >= trace->contexts.count)
		return nowhere;
	while (walk->places.count <= index) {
		const struct context *context = &trace->contexts.items[walk->places.count];
		bool has_parent = context->parent < walk->places.count;
		struct place place =
			step_into(trace, has_parent ? walk->places.items[context->parent] : nowhere,
		                  context->region);

		if (place.routine == context->region && context->line) {
			place.file = context->file;
			place.line = context->line;
		}
		vec_push(&walk->places, place);
	}
	return walk->places.items[index];
}

/* GCC's runtime reports no events inside a directive, so its driver calls stand for them. */
static const char *event_of_driver_call(const char *name)
{
	static const char *const events[][2] = {
		{ "Launch", "acc_enqueue_launch" }, { "HtoD", "acc_enqueue_upload" },
		{ "DtoH", "acc_enqueue_download" }, { "Synchronize", "acc_wait" },
		{ "cuMemAlloc", "acc_alloc" },      { "cuMemFree", "acc_free" },
	};

	for (size_t i = 0; i < COUNT_OF(events); i++)
		if (strstr(name, events[i][0]))
			return events[i][1];
	return NULL;
}

static const char *event_of(const struct region *region, const struct open_region *parent)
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
		return !parent->in_startup && (parent->place.directive != TRACE_NONE ||
		                               starts_with(region->name, "acc_"))
		               ? "acc_device_init"
		               : NULL;
	case REGION_GPU_API:
		return parent->is_directive ? event_of_driver_call(region->name) : NULL;
	default:
		return NULL;
	}
}

static bool is_cuda_call(const struct region *region)
{
	return region->role == REGION_GPU_API ||
	       (region->role == REGION_GPU_STARTUP && !starts_with(region->name, "acc_"));
}

static const struct open_region *innermost(const struct walk *walk)
{
	static const struct open_region outside = { .place = { TRACE_NONE, TRACE_NONE, 0, "" } };

	return walk->stack.count ? vec_last(&walk->stack) : &outside;
}

static void on_enter(void *user, const struct entry *entry)
{
	struct walk *walk = user;
	const struct region *region = &walk->trace->regions.items[entry->region];
	const struct open_region *parent = innermost(walk);
	struct open_region open = { .region = entry->region, .call = parent->call };

	if (entry->attributes)
		open.attributes = *entry->attributes;
	if (walk->location->kind == LOCATION_STREAM)
		open.place = place_of_context(
			walk, attribute_or(entry->attributes, ATTR_CAUSE, TRACE_NONE));
	else if (entry->context != TRACE_NONE)
		open.place = place_of_context(walk, entry->context);
	else
		open.place = step_into(walk->trace, parent->place, entry->region);
	open.is_directive = open.place.directive == entry->region;
	open.in_api_call = parent->in_api_call || is_cuda_call(region);
	open.in_startup = parent->in_startup || region->role == REGION_GPU_STARTUP;
	open.call.start = entry->time;
	open.call.thread = walk->location->number;
	open.call.event = event_of(region, parent);
	if (attribute_has(entry->attributes, ATTR_QUEUE)) {
		open.call.async = true;
		open.call.queue = open.attributes.values[ATTR_QUEUE];
	}
	vec_push(&walk->stack, open);
}

/* Keeps a host call for the GPU work that it queued, or finds that call for the work. */
static void join(struct walk *walk, struct activity *activity)
{
	uint64_t correlation = attribute_or(activity->attributes, ATTR_CORRELATION, 0);
	bool has_correlation = attribute_has(activity->attributes, ATTR_CORRELATION);
	uint32_t index;

	if (walk->location->kind != LOCATION_STREAM) {
		activity->joined = true;
		if (has_correlation) {
			map_put(&walk->call_of_correlation, correlation, walk->calls.count);
			vec_push(&walk->calls, activity->call);
		}
		return;
	}
	index = has_correlation ? map_get(&walk->call_of_correlation, correlation) : MAP_ABSENT;
	activity->joined = index != MAP_ABSENT;
	activity->call = activity->joined ? walk->calls.items[index]
	                                  : (struct host_call){ .start = activity->start,
		                                                .end = activity->end };
}

static const struct region *region_or_null(const struct trace *trace, uint32_t index)
{
	return index == TRACE_NONE ? NULL : &trace->regions.items[index];
}

static void on_leave(void *user, uint64_t time, const struct attributes *attributes)
{
	struct walk *walk = user;
	struct open_region *open = &walk->stack.items[--walk->stack.count];
	uint64_t duration = time - open->call.start;
	struct activity activity = {
		.region = &walk->trace->regions.items[open->region],
		.location = walk->location,
		.attributes = &open->attributes,
		.start = open->call.start,
		.end = time,
		.exclusive = duration - MIN(duration, open->nested),
		.is_directive = open->is_directive,
		.is_api_call = open->in_api_call && !innermost(walk)->in_api_call,
		.origin = { region_or_null(walk->trace, open->place.routine),
		            region_or_null(walk->trace, open->place.directive), open->place.file,
		            open->place.line },
		.call = open->call,
	};

	for (int key = 0; attributes && key < ATTR_COUNT; key++)
		if (attribute_has(attributes, key))
			attribute_set(&open->attributes, key, attributes->values[key]);
	activity.count = MAX(1, attribute_or(&open->attributes, ATTR_REPEAT, 1));
	activity.call.end = time;
	if (walk->stack.count)
		vec_last(&walk->stack)->nested += open->call.event ? duration : open->nested;
	join(walk, &activity);
	walk->visit(walk->user, &activity);
}

bool activities_visit(struct input *input, uint32_t process, activity_visitor *visit, void *user)
{
	static const struct event_sink sink = { .enter = on_enter, .leave = on_leave };
	struct walk walk = { .trace = input->trace, .visit = visit, .user = user };
	bool selected = false;

	vec_each (index, &input->selected) {
		walk.location = &input->trace->locations.items[*index];
		if (walk.location->process != process)
			continue;
		selected = true;
		input_read_location(input, *index, &sink, &walk);
	}
	vec_free(&walk.places);
	vec_free(&walk.stack);
	vec_free(&walk.calls);
	map_free(&walk.call_of_correlation);
	return selected;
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
