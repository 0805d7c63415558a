#include "convert/otf2/export.h"

#include <string.h>
#include <sys/param.h>

#include "convert/otf2/unroll.h"

/* The writer adds texts and contexts, so those are copied, numbers and all; the rest is shared. */
static struct trace borrow_definitions(const struct trace *source)
{
	struct trace cut = { .program = source->program,
		             .command = source->command,
		             .creator = source->creator,
		             .epoch = source->epoch,
		             .sample_period = source->sample_period,
		             .lost_events = source->lost_events,
		             .capabilities = source->capabilities,
		             .lacks = source->lacks,
		             .summary = source->summary,
		             .facts = source->facts,
		             .regions = source->regions,
		             .communicators = source->communicators,
		             .metrics = source->metrics,
		             .sources = source->sources };

	for (int i = 0; i < MEASURE_COUNT; i++)
		cut.measures[i] = source->measures[i];
	vec_each (text, &source->strings.texts)
		pool_id(&cut.strings, *text);
	vec_each (context, &source->contexts)
		vec_push(&cut.contexts, *context);
	return cut;
}

/* The locations become those of the selection, in its order, with their processes and devices. */
static void add_selection(struct trace *cut, const struct input *input)
{
	const struct trace *source = input->trace;
	struct map devices = { 0 };
	uint32_t process = TRACE_NONE;

	vec_each (index, &input->selected) {
		struct location location = source->locations.items[*index];

		if (location.process != process)
			vec_push(&cut->processes,
			         source->processes.items[process = location.process]);
		location.process = cut->processes.count - 1;
		if (location.device != TRACE_NONE &&
		    map_get(&devices, location.device) == MAP_ABSENT) {
			map_put(&devices, location.device, cut->devices.count);
			vec_push(&cut->devices, source->devices.items[location.device]);
			vec_last(&cut->devices)->process = location.process;
		}
		location.device = map_get(&devices, location.device);
		vec_push(&cut->locations, location);
	}
	map_free(&devices);
}

static void free_cut(struct trace *cut)
{
	pool_free(&cut->strings);
	vec_free(&cut->contexts);
	vec_free(&cut->processes);
	vec_free(&cut->devices);
	vec_free(&cut->locations);
}

static void note_send(void *user, uint64_t time, const struct message *message)
{
	uint64_t *first_sends = user;

	if (message->kind == MESSAGE_SEND || message->kind == MESSAGE_ISEND)
		first_sends[message->communicator] = MIN(first_sends[message->communicator], time);
}

static uint64_t *find_first_sends(struct input *input)
{
	size_t count = input->trace->communicators.count;
	uint64_t *first_sends = mem_resize(NULL, count, sizeof(*first_sends));

	memset(first_sends, 0xff, count * sizeof(*first_sends));
	input->passes = 2;
	vec_each (location, &input->selected)
		input_read_location(input, *location, &(struct event_sink){ .message = note_send },
		                    first_sends);
	return first_sends;
}

/* Threads are unrolled if there is a tree of paths. */
static void export_location(struct input *input, uint32_t location, struct path_tree *paths,
                            struct archive_writer *writer)
{
	struct replay *replay;

	if (!paths || !location_is_thread(&input->trace->locations.items[location])) {
		input_read_location(input, location, &archive_sink, writer);
		return;
	}
	replay = replay_new(input->trace, paths, location);
	unroll_attach(replay, &archive_sink, writer);
	replay_run(replay, input);
}

static int export_events(struct input *input, struct trace *cut, bool unroll,
                         struct archive_writer *writer, struct error *error)
{
	struct path_tree *paths =
		unroll ? path_tree_new(input->trace, (struct path_rules){ 0 }) : NULL;
	int failed = 0;

	for (uint32_t i = 0; i < input->selected.count && !failed; i++) {
		archive_writer_begin(writer, i);
		export_location(input, input->selected.items[i], paths, writer);
		failed = archive_writer_end(writer, error);
	}
	path_tree_free(paths);
	if (failed || input_conclude(input, error))
		return -1;
	cut->warnings = input->trace->warnings;
	cut->complete = input->trace->complete;
	cut->duration = MAX(cut->duration, MIN(input->trace->duration, input->until));
	return 0;
}

int input_export(struct input *input, const char *directory, enum archive_form form,
                 struct error *error)
{
	bool unroll = form == ARCHIVE_ENTER_LEAVE && input->trace->has_contexts;
	struct archive_options options = { .form = form,
		                           .foreign = unroll || !input->trace->format_version,
		                           .origin = input->from };
	const struct measure_state lost = {
		false, "its samples were turned into Enter and Leave records"
	};
	struct trace cut = borrow_definitions(input->trace);
	struct archive_writer *writer = NULL;
	int status;

	add_selection(&cut, input);
	if (unroll) {
		cut.capabilities = 0; /* those of any Enter/Leave trace */
		cut.measures[MEASURE_CALLS] = cut.measures[MEASURE_STATES] = lost;
	}
	if (unroll && cut.measures[MEASURE_GPU_SAMPLES].measured)
		cut.measures[MEASURE_GPU_SAMPLES] = lost;
	if (form == ARCHIVE_ENTER_LEAVE && cut.communicators.count)
		options.first_sends = find_first_sends(input);
	status = archive_writer_open(directory, &cut, &options, &writer, error);
	if (!status)
		status = export_events(input, &cut, unroll, writer, error);
	if (status)
		archive_writer_abandon(writer);
	else
		status = archive_writer_close(writer, error);
	free(options.first_sends);
	free_cut(&cut);
	return status;
}
