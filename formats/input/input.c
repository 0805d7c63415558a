#include "formats/input/input.h"

#include <libgen.h>
#include <sched.h>
#include <sys/param.h>

#include "formats/base/text.h"
#include "formats/input/progress.h"
#include "formats/input/trace_reader.h"
#include "formats/input/window.h"
#include "formats/input/within.h"
#include "formats/otf2/writer.h"

enum { DEFAULT_JOBS_MAX = 8 };

static unsigned default_jobs(void)
{
	cpu_set_t cores;

	if (sched_getaffinity(0, sizeof(cores), &cores))
		return DEFAULT_JOBS_MAX; /* there are more than the set holds */
	return MIN(CPU_COUNT(&cores), DEFAULT_JOBS_MAX);
}

static int finalise_beside(const char *anchor, struct error *error)
{
	char *copy = mem_strdup(anchor);
	int status = finalise_if_needed(dirname(copy), error);

	free(copy);
	return status;
}

bool input_is_windowed(const struct input *input)
{
	return input->from || input->until != UINT64_MAX;
}

bool input_is_cut(const struct input *input)
{
	return input->ranks || input->within_name || input_is_windowed(input);
}

uint64_t input_duration(const struct input *input)
{
	uint64_t end = MIN(input->until, input->trace->duration);

	return end - MIN(input->from, end);
}

int input_require_order(const struct input *input, struct error *error)
{
	if (trace_tells(input->trace, TELLS_ORDER))
		return 0;
	return error_set(error, "%s holds totals and no timeline; record without --summary",
	                 input->path);
}

static int select_locations(struct input *input, struct error *error)
{
	struct trace *trace = input->trace;

	for (uint32_t i = 0; i < trace->locations.count; i++)
		if (input_has_rank(input,
		                   trace->processes.items[trace->locations.items[i].process].rank))
			vec_push(&input->selected, i);
	if (input->ranks && !input->selected.count && trace->processes.count)
		return error_set(error, "%s has none of the ranks %s; its ranks are from %u to %u",
		                 input->path, input->ranks, trace->processes.items[0].rank,
		                 vec_last(&trace->processes)->rank);
	if (input_is_windowed(input) && !trace_tells(trace, TELLS_ORDER))
		return error_set(
			error,
			"%s holds only totals, without a timeline; leave out --from and --until%s",
			input->path, input->log ? "" : ", or record without --summary");
	if (input->within_name && !trace_tells(trace, TELLS_THREADS))
		return error_set(error,
		                 "%s is a log, which has no call paths or ranges; leave out "
		                 "--within, or choose rows with --filter",
		                 input->path);
	if ((input_is_windowed(input) || input->within_name) &&
	    !trace_tells(trace, TELLS_CALLS_BY_ENTRY) && trace->measures[MEASURE_CALLS].measured)
		trace->measures[MEASURE_CALLS] = (struct measure_state){
			false,
			trace_text(trace, "calls are counted for the whole run, not for a part")
		};
	return 0;
}

static int open_trace(struct input *input, struct error *error)
{
	static const struct trace_reader *const readers[] = {
#define X(name) &name##_reader,
		TRACE_READERS(X)
#undef X
	};
	enum content content;

	if (input->until <= input->from)
		return error_set(error, "--until must be later than --from");
	if (text_ends_with(input->path, ARCHIVE_ANCHOR) && finalise_beside(input->path, error))
		return -1;
	if (locate_content(input->path, &content, error))
		return -1;
	for (size_t i = 0; i < COUNT_OF(readers) && !input->reader; i++)
		if (readers[i]->probe(input->path, content))
			input->reader = readers[i];
	if (!input->reader)
		return error_set(error, "%s is in no format that accprof reads", input->path);
	if (input->reader->open(input, content, error))
		return -1;
	input->outcomes = mem_zeroed(input->trace->locations.count + 1, sizeof(*input->outcomes));
	return select_locations(input, error);
}

int input_open(const char *path, const struct input_options *options, struct input **out,
               struct error *error)
{
	struct input *input = mem_zeroed(1, sizeof(*input));

	*input = (struct input){ .path = path ? mem_strdup(path) : NULL,
		                 .further = options->further,
		                 .ranks = options->ranks,
		                 .within_name = options->within,
		                 .from = options->from,
		                 .until = options->until ? options->until : UINT64_MAX,
		                 .jobs = options->jobs ? options->jobs : default_jobs(),
		                 .passes = 1,
		                 .progress = mem_zeroed(1, sizeof(*input->progress)) };
	progress_start(input->progress);
	if (!path && !locate_newest(&input->path, error))
		say("reading %s", input->path);
	if (!input->path || open_trace(input, error)) {
		input_close(input);
		return -1;
	}
	input->name = locate_name(input->path);
	*out = input;
	return 0;
}

void input_close(struct input *input)
{
	if (!input)
		return;
	progress_clear(input->progress);
	if (input->reader)
		input->reader->close(input);
	within_free(input->within);
	vec_free(&input->selected);
	free(input->progress);
	free(input->outcomes);
	free(input->anchor);
	free(input->name);
	free(input->path);
	free(input);
}

struct input input_copy(const struct input *input)
{
	struct input copy = *input;

	copy.selected = (__typeof__(copy.selected)){ 0 };
	vec_each (location, &input->selected)
		vec_push(&copy.selected, *location);
	return copy;
}

struct watch {
	struct input *input;
	struct window *window; /* or NULL */
};

static uint64_t total_bytes(void *user)
{
	const struct input *input = user;
	uint64_t bytes = 0;

	vec_each (location, &input->selected)
		bytes += input->reader->location_bytes(input, *location);
	return bytes * input->passes;
}

static bool on_advance(void *user, uint64_t bytes)
{
	struct watch *watch = user;

	progress_add(watch->input->progress, bytes, total_bytes, watch->input);
	return !watch->window || !window_is_over(watch->window);
}

void input_read_location(struct input *input, uint32_t location, const struct event_sink *sink,
                         void *user)
{
	struct window window = { .trace = input->trace,
		                 .from = input->from,
		                 .until = input->until,
		                 .sampled = location_is_thread(
					 &input->trace->locations.items[location]),
		                 .sink = *sink,
		                 .user = user };
	struct watch watch = { input, input_is_windowed(input) ? &window : NULL };

	input->reader->read_location(input, location, watch.window ? &window_sink : sink,
	                             watch.window ? &window : user,
	                             &(struct read_monitor){ on_advance, &watch });
	window_free(&window);
}

int input_check_scratch(const struct input *input, struct error *error)
{
	return input->within ? interval_file_check(&input->within->file, error) : 0;
}

int input_conclude(struct input *input, struct error *error)
{
	progress_clear(input->progress);
	if (input->reader->conclude && input->reader->conclude(input, error))
		return -1;
	if (input->from > input->trace->duration)
		return error_set(error, "--from is past the end of %s, which lasts %g s",
		                 input->path, (double)input->trace->duration / 1e9);
	return input_check_scratch(input, error);
}
