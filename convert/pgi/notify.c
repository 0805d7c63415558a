/* --to pgi-notify: the lines of ACC_NOTIFY, in the order in which the program asked for things. */
#include <inttypes.h>

#include "convert/format.h"
#include "convert/pgi/activity.h"
#include "formats/base/order.h"
#include "formats/base/print.h"
#include "formats/base/text.h"
#include "formats/pgi/quantity.h"

enum { LAUNCHES = 1, TRANSFERS = 2, WAITS = 4, REGIONS = 8, MEMORY = 16, EVERYTHING = 31 };

/* Among lines of one instant, a region's end comes before the next one's start. */
enum precedence { LEAVING, ENTERING, INSIDE, LEAVING_AT_ONCE };

struct notice {
	uint64_t time;
	uint32_t precedence, sequence;
	char *text;
};

struct notifier {
	const struct trace *trace;
	VEC(struct notice) notices;
};

static uint64_t wanted = EVERYTHING;

static const struct option_spec options[] = {
	{ "notify", 0, "MASK", "a sum of 1 launches, 2 transfers, 4 waits, 8 regions, 16 memory",
	  option_count, 0 },
	{ 0 },
};

struct place_text {
	char text[1024];
};

static struct place_text place_of(const struct notifier *notifier, const struct activity *activity)
{
	const struct origin *origin = &activity->origin;
	struct place_text place;
	char queue[40] = "";

	if (activity->call.async && activity->call.queue < 0)
		strcpy(queue, " queue=acc_async_noval");
	else if (activity->call.async)
		snprintf(queue, sizeof(queue), " queue=%" PRId64, activity->call.queue);
	snprintf(place.text, sizeof(place.text),
	         "file=%s function=%s line=%u device=%u threadid=%u%s",
	         *origin->file ? origin->file : "unknown", origin_routine_name(origin),
	         origin->line, activity_device(notifier->trace, activity),
	         activity->call.thread + 1, queue);
	return place;
}

static void add(struct notifier *notifier, uint64_t time, enum precedence precedence, char *text)
{
	vec_push(&notifier->notices,
	         (struct notice){ time, precedence, notifier->notices.count, text });
}

static void add_launch(struct notifier *notifier, const struct activity *activity)
{
	uint64_t grid = attribute_or(activity->attributes, ATTR_GRID, 1);
	uint64_t block = attribute_or(activity->attributes, ATTR_BLOCK, 1);
	uint64_t gangs = (uint64_t)shape_axis(grid, 0) * shape_axis(grid, 1) * shape_axis(grid, 2);

	if (!attribute_has(activity->attributes, ATTR_GRID))
		add(notifier, activity->call.start, INSIDE,
		    mem_format("launch CUDA kernel  %s", place_of(notifier, activity).text));
	else
		add(notifier, activity->call.start, INSIDE,
		    mem_format("launch CUDA kernel  %s num_gangs=%" PRIu64
		               " num_workers=%u vector_length=%u grid=%s block=%s",
		               place_of(notifier, activity).text, gangs, shape_axis(block, 1),
		               shape_axis(block, 0), shape_text(grid, grid).text,
		               shape_text(block, block).text));
}

static void add_transfer(struct notifier *notifier, const struct activity *activity)
{
	const char *variable =
		pool_text(&notifier->trace->strings,
	                  attribute_or(activity->attributes, ATTR_VARIABLE, TRACE_NONE));

	add(notifier, activity->call.start, INSIDE,
	    mem_format("%s CUDA data  %s%s%s bytes=%" PRIu64,
	               activity_transfer(activity) == DIRECTION_TO_DEVICE ? "upload" : "download",
	               place_of(notifier, activity).text, *variable ? " variable=" : "", variable,
	               attribute_or(activity->attributes, ATTR_BYTES, 0)));
}

static void add_region(struct notifier *notifier, const struct activity *activity)
{
	const struct origin *origin = &activity->origin;
	const char *word = role_notify_word(activity->region->role);

	if (!word)
		return;
	add(notifier, activity->start, ENTERING,
	    mem_format("Enter %s %s %s", word, strcmp(word, "compute") ? "construct" : "region",
	               place_of(notifier, activity).text));
	add(notifier, activity->end, activity->end == activity->start ? LEAVING_AT_ONCE : LEAVING,
	    mem_format("Leave %s %s %s:%u device=0 threadid=%u", word,
	               *origin->file ? origin->file : "unknown", origin_routine_name(origin),
	               origin->line, activity->call.thread + 1));
}

static void add_wait(struct notifier *notifier, const struct activity *activity)
{
	if (activity->is_directive && !attribute_or(activity->attributes, ATTR_IMPLICIT, 0))
		add(notifier, activity->start, INSIDE,
		    mem_format("Wait  %s", place_of(notifier, activity).text));
	else if (activity->is_directive || activity->origin.directive->role != REGION_WAIT)
		add(notifier, activity->start, INSIDE,
		    mem_format("Implicit wait  %s%s", place_of(notifier, activity).text,
		               activity->call.async ? "" : " queue=acc_async_sync"));
}

static void add_memory(struct notifier *notifier, const struct activity *activity, const char *verb)
{
	char address[40] = "", bytes[40] = "";

	if (attribute_has(activity->attributes, ATTR_DEVICE_ADDRESS))
		snprintf(address, sizeof(address), "devaddr=0x%" PRIx64 " ",
		         activity->attributes->values[ATTR_DEVICE_ADDRESS]);
	if (attribute_has(activity->attributes, ATTR_BYTES))
		snprintf(bytes, sizeof(bytes), "bytes=%" PRIu64 " ",
		         activity->attributes->values[ATTR_BYTES]);
	add(notifier, activity->start, INSIDE,
	    mem_format("%-6s CUDA data  %s%s%s", verb, address, bytes,
	               place_of(notifier, activity).text));
}

static void add_host_event(struct notifier *notifier, const struct activity *activity)
{
	static const char *const verbs[] = { "create", "alloc", "delete", "free" };
	const char *event = activity->call.event;

	if (activity->is_directive && wanted & REGIONS)
		add_region(notifier, activity);
	if (!starts_with(event, "acc_"))
		return;
	if (starts_with(event, "acc_wait") && wanted & WAITS)
		add_wait(notifier, activity);
	for (size_t i = 0; wanted & MEMORY && !activity->is_directive && i < COUNT_OF(verbs); i++)
		if (starts_with(event + strlen("acc_"), verbs[i]))
			add_memory(notifier, activity, verbs[i]);
}

/* As in a live run, the copies of GCC's own arguments and page migrations get no line. */
static bool is_announced(const struct activity *copy)
{
	return attribute_or(copy->attributes, ATTR_COPY_ORIGIN, COPY_USER_DATA) == COPY_USER_DATA ||
	       attribute_has(copy->attributes, ATTR_VARIABLE);
}

static void collect(void *user, const struct activity *activity)
{
	if (activity->region->role == REGION_KERNEL) {
		if (wanted & LAUNCHES)
			add_launch(user, activity);
	} else if (activity_transfer(activity)) {
		if (wanted & TRANSFERS && is_announced(activity))
			add_transfer(user, activity);
	} else if (activity->location->kind != LOCATION_STREAM && activity->call.event &&
	           activity->origin.directive) {
		add_host_event(user, activity);
	}
}

static int by_time(const void *left, const void *right)
{
	const struct notice *a = left, *b = right;

	if (a->time != b->time)
		return ORDER(a->time, b->time);
	if (a->precedence != b->precedence)
		return ORDER(a->precedence, b->precedence);
	return ORDER(a->sequence, b->sequence);
}

static int convert(struct conversion *conversion, struct error *error)
{
	struct input *input = conversion->input;
	FILE *out = output_stream(conversion->output);
	struct path_tree *paths;
	size_t lines = 0;

	if (!trace_tells(input->trace, TELLS_ORDER))
		return error_set(error, "%s holds totals, not events; try --to pgi-time",
		                 input->path);
	paths = path_tree_new(input->trace, (struct path_rules){ 0 });
	for (uint32_t process = 0; process < input->trace->processes.count; process++) {
		struct notifier notifier = { .trace = input->trace };

		activities_visit(input, paths, process, collect, &notifier);
		vec_sort(&notifier.notices, by_time);
		vec_each (notice, &notifier.notices) {
			print_line(out, "%s", notice->text);
			free(notice->text);
		}
		lines += notifier.notices.count;
		vec_free(&notifier.notices);
	}
	path_tree_free(paths);
	if (!lines)
		trace_warn(input->trace, "The trace has no OpenACC or GPU events of these kinds.");
	return input_conclude(input, error);
}

const struct format pgi_notify_format = {
	.name = "pgi-notify",
	.summary = "the lines of ACC_NOTIFY: launches, transfers, waits and regions",
	.options = options,
	.settings = &wanted,
	.convert = convert,
};
