/* --to pgi-notify: the lines of ACC_NOTIFY, in the order in which the program asked for things. */
#include <inttypes.h>

#include "convert/format.h"
#include "convert/pgi/activity.h"
#include "formats/base/print.h"
#include "formats/base/text.h"
#include "formats/parallel/sorter.h"
#include "formats/pgi/quantity.h"

enum { LAUNCHES = 1, TRANSFERS = 2, WAITS = 4, REGIONS = 8, MEMORY = 16, EVERYTHING = 31 };

/* Among lines of one instant, a region's end comes before the next one's start. */
enum precedence { LEAVING, ENTERING, INSIDE, LEAVING_AT_ONCE };

/* What a line has in its middle. */
enum { SHOWS_SHAPE = 1, SHOWS_ADDRESS = 2, SHOWS_BYTES = 4 };

/* A line. Its numbers may be new each time, so they stay out of its two texts, which are shared. */
struct notice {
	const char *start, *end; /* `end` may be NULL */
	unsigned shows;
	union {
		uint64_t grid, address;
	};
	union {
		uint64_t block, bytes;
	};
};

struct notifier {
	const struct trace *trace;
	struct pool texts;
	struct sort_queue notices;
	uint64_t count;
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

static void add_notice(struct notifier *notifier, uint64_t time, enum precedence precedence,
                       struct notice notice)
{
	sort_queue_add(&notifier->notices,
	               &(struct sort_record){ { time, precedence, notifier->count++, notice.shows },
	                                      { (uintptr_t)notice.start, (uintptr_t)notice.end,
	                                        notice.address, notice.bytes } });
}

static struct notice notice_of(const struct sort_record *record)
{
	return (struct notice){ .start = (const char *)(uintptr_t)record->value[0],
		                .end = (const char *)(uintptr_t)record->value[1],
		                .shows = record->key[3],
		                .address = record->value[2],
		                .bytes = record->value[3] };
}

/* Takes a text from malloc. */
static void add(struct notifier *notifier, uint64_t time, enum precedence precedence, char *text)
{
	add_notice(notifier, time, precedence,
	           (struct notice){ .start = intern_owned(&notifier->texts, text) });
}

static void add_launch(struct notifier *notifier, const struct activity *activity)
{
	const struct attributes *attributes = activity->attributes;

	add_notice(notifier, activity->call.start, INSIDE,
	           (struct notice){ .start = pool_format(&notifier->texts, "launch CUDA kernel  %s",
	                                                 place_of(notifier, activity).text),
	                            .shows = attribute_has(attributes, ATTR_GRID) ? SHOWS_SHAPE : 0,
	                            .grid = attribute_or(attributes, ATTR_GRID, 1),
	                            .block = attribute_or(attributes, ATTR_BLOCK, 1) });
}

static void add_transfer(struct notifier *notifier, const struct activity *activity)
{
	const char *variable =
		pool_text(&notifier->trace->strings,
	                  attribute_or(activity->attributes, ATTR_VARIABLE, TRACE_NONE));
	const char *start = pool_format(
		&notifier->texts, "%s CUDA data  %s%s%s",
		activity_transfer(activity) == DIRECTION_TO_DEVICE ? "upload" : "download",
		place_of(notifier, activity).text, *variable ? " variable=" : "", variable);

	add_notice(notifier, activity->call.start, INSIDE,
	           (struct notice){ .start = start,
	                            .shows = SHOWS_BYTES,
	                            .bytes = attribute_or(activity->attributes, ATTR_BYTES, 0) });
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
	const struct attributes *attributes = activity->attributes;

	add_notice(notifier, activity->start, INSIDE,
	           (struct notice){
			   .start = pool_format(&notifier->texts, "%-6s CUDA data ", verb),
			   .end = pool_format(&notifier->texts, " %s",
	                                      place_of(notifier, activity).text),
			   .shows = (attribute_has(attributes, ATTR_DEVICE_ADDRESS) ? SHOWS_ADDRESS
	                                                                            : 0) |
	                            (attribute_has(attributes, ATTR_BYTES) ? SHOWS_BYTES : 0),
			   .address = attribute_or(attributes, ATTR_DEVICE_ADDRESS, 0),
			   .bytes = attribute_or(attributes, ATTR_BYTES, 0) });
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

static void print_notice(FILE *out, struct notice notice)
{
	uint64_t grid = notice.grid, block = notice.block;
	char middle[256] = "";
	int length = 0;

	if (notice.shows & SHOWS_SHAPE)
		snprintf(middle, sizeof(middle),
		         " num_gangs=%" PRIu64 " num_workers=%u vector_length=%u grid=%s block=%s",
		         (uint64_t)shape_axis(grid, 0) * shape_axis(grid, 1) * shape_axis(grid, 2),
		         shape_axis(block, 1), shape_axis(block, 0), shape_text(grid, grid).text,
		         shape_text(block, block).text);
	if (notice.shows & SHOWS_ADDRESS)
		length = snprintf(middle, sizeof(middle), " devaddr=0x%" PRIx64, notice.address);
	if (notice.shows & SHOWS_BYTES)
		snprintf(middle + length, sizeof(middle) - length, " bytes=%" PRIu64, notice.bytes);
	print_line(out, "%s%s%s", notice.start, middle, notice.end ?: "");
}

static int print_process(FILE *out, struct input *input, struct path_tree *paths, uint32_t process,
                         uint64_t *lines, struct error *error)
{
	struct notifier notifier = { .trace = input->trace };
	int failed = activities_visit(input, paths, process, collect, &notifier, error);
	const struct sort_record *record;

	while (!failed && (record = sort_queue_next(&notifier.notices)))
		print_notice(out, notice_of(record));
	*lines += notifier.count;
	pool_free(&notifier.texts);
	return sort_queue_close(&notifier.notices, failed ? NULL : error) ?: failed;
}

static int convert(struct conversion *conversion, struct error *error)
{
	struct input *input = conversion->input;
	FILE *out = output_stream(conversion->output);
	struct path_tree *paths;
	uint64_t lines = 0;
	int failed = 0;

	if (!trace_tells(input->trace, TELLS_ORDER))
		return error_set(error, "%s holds totals, not events; try --to pgi-time",
		                 input->path);
	paths = path_tree_new(input->trace, (struct path_rules){ 0 });
	for (uint32_t process = 0; process < input->trace->processes.count && !failed; process++)
		failed = print_process(out, input, paths, process, &lines, error);
	path_tree_free(paths);
	if (failed)
		return -1;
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
