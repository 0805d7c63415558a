/*
 * dump_trace [options] TRACE
 *
 * Prints a trace as the commands see it: one line for each definition and event, fields separated
 * by tabs. Ends with status 4 if the events break a promise of the model.
 */
#include <inttypes.h>
#include <stdio.h>

#include "formats/input/input.h"
#include "formats/otf2/conventions.h"

enum { STATUS_BROKEN_PROMISE = 4 };

struct dump {
	const struct trace *trace;
	uint32_t location;
	uint64_t time;
	VEC(uint32_t) open;
};

static void require(bool holds, const char *promise)
{
	if (holds)
		return;
	say("broken promise: %s", promise);
	exit(STATUS_BROKEN_PROMISE);
}

static void start_line(struct dump *dump, const char *kind, uint64_t time)
{
	require(time >= dump->time, "times never fall");
	dump->time = time;
	printf("%s\t%u\t%" PRIu64, kind, dump->location, time);
}

static const char *region_name(const struct trace *trace, uint32_t region)
{
	require(region < trace->regions.count, "regions are defined");
	return trace->regions.items[region].name;
}

static void print_path(const struct trace *trace, uint32_t context)
{
	require(context < trace->contexts.count, "contexts are defined");
	for (; context != TRACE_NONE; context = trace->contexts.items[context].parent)
		printf("<%s", region_name(trace, trace->contexts.items[context].region));
}

static void end_line(const struct trace *trace, const struct attributes *attributes)
{
	for (int i = 0; i < ATTR_COUNT; i++) {
		if (!attribute_has(attributes, i))
			continue;
		printf("\t%s=", archive_fields[i].name);
		if (archive_fields[i].type == OTF2_TYPE_CALLING_CONTEXT)
			print_path(trace, attributes->values[i]);
		else if (archive_fields[i].type == OTF2_TYPE_STRING)
			fputs(pool_text(&trace->strings, attributes->values[i]), stdout);
		else
			printf("%" PRIu64, attributes->values[i]);
	}
	putchar('\n');
}

static void on_enter(void *user, const struct entry *entry)
{
	struct dump *dump = user;

	start_line(dump, "enter", entry->time);
	printf("\t%s", region_name(dump->trace, entry->region));
	vec_push(&dump->open, entry->region);
	end_line(dump->trace, entry->attributes);
}

static void on_leave(void *user, uint64_t time, const struct attributes *attributes)
{
	struct dump *dump = user;

	require(dump->open.count, "a leave closes a region");
	start_line(dump, "leave", time);
	printf("\t%s", region_name(dump->trace, dump->open.items[--dump->open.count]));
	end_line(dump->trace, attributes);
}

static void on_sample(void *user, const struct sample *sample)
{
	struct dump *dump = user;

	start_line(dump, "sample", sample->time);
	putchar('\t');
	print_path(dump->trace, sample->context);
	printf("\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\t%d\n", sample->weights.cpu,
	       sample->weights.blocked, sample->weights.preempted, sample->idle);
}

static void on_message(void *user, uint64_t time, const struct message *message)
{
	struct dump *dump = user;
	const struct trace *trace = dump->trace;
	uint32_t rank = trace->processes.items[trace->locations.items[dump->location].process].rank;

	start_line(dump, "message", time);
	printf("\t%u\t%d\t%u\t%" PRIu64 "\n", message->kind,
	       (int)trace_peer_rank(trace, message, rank), message->tag, message->bytes);
}

static void on_metric(void *user, uint64_t time, uint32_t metric, double value)
{
	struct dump *dump = user;

	require(metric < dump->trace->metrics.count, "metrics are defined");
	start_line(dump, "metric", time);
	printf("\t%s\t%.17g\n", dump->trace->metrics.items[metric].name, value);
}

static void on_calls(void *user, uint64_t time, uint32_t region, uint64_t count)
{
	struct dump *dump = user;

	start_line(dump, "calls", time);
	printf("\t%s\t%" PRIu64 "\n", region_name(dump->trace, region), count);
}

static void on_recording(void *user, uint64_t time, bool on)
{
	start_line(user, "recording", time);
	printf("\t%d\n", on);
}

static void dump_location(struct input *input, uint32_t index)
{
	static const struct event_sink sink = {
		.enter = on_enter,
		.leave = on_leave,
		.sample = on_sample,
		.message = on_message,
		.metric = on_metric,
		.calls = on_calls,
		.recording = on_recording,
	};
	const struct location *location = &input->trace->locations.items[index];
	struct dump dump = { .trace = input->trace, .location = index };

	printf("location\t%u\t%u\t%u\t%u\t%s\n", index,
	       input->trace->processes.items[location->process].rank, location->kind,
	       location->number, location->name);
	input_read_location(input, index, &sink, &dump);
	require(!dump.open.count, "every enter has its leave");
	vec_free(&dump.open);
}

static void dump_run(const struct trace *trace)
{
	vec_each (region, &trace->regions) {
		char *description = region_describe(region);

		printf("region\t%s\t%s\t%s:%u\n", region->name, description, region->file,
		       region->line);
		free(description);
	}
	vec_each (device, &trace->devices)
		printf("device\t%u\t%u\t%s\n", device->process, device->ordinal, device->name);
	vec_each (warning, &trace->warnings)
		printf("warning\t%s\n", *warning);
	printf("run\t%s\t%" PRIu64 "\t%s\n", trace->program, trace->duration,
	       trace->complete ? "complete" : "incomplete");
}

static int dump_trace(const char *path, const struct input_options *options, struct error *error)
{
	struct input *input;
	int status;

	if (input_open(path, options, &input, error))
		return -1;
	vec_each (location, &input->selected)
		dump_location(input, *location);
	status = !input->log ? input_conclude(input, error) : error_set(error, "no trace");
	if (!status)
		dump_run(input->trace);
	input_close(input);
	return status;
}

int main(int argc, char **argv)
{
	struct input_options options = { 0 };
	struct option_table tables[] = { { input_option_specs, &options }, { 0 } };
	struct error error;

	if (options_parse(argc, argv, tables, false, &error) < 0 ||
	    dump_trace(argv[0], &options, &error)) {
		say("%s", error.text);
		return STATUS_BAD_INPUT;
	}
	return STATUS_OK;
}
