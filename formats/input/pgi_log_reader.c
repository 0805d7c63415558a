/* Saved output of PGI's tools. It holds totals, so its trace has no locations. */
#include "formats/input/trace_reader.h"
#include "formats/pgi/log.h"

/* The figures may stand anywhere in a job's output, so only reading all of it can tell. */
static bool probe(const char *path, enum content content)
{
	return content >= CONTENT_JSON;
}

static size_t drop_unselected(const struct input *input, struct pgi_log *log)
{
	size_t kept = 0;

	vec_each (block, &log->timings)
		if (!input_has_rank(input, pgi_log_rank(log, block->process)))
			timing_block_free(block);
	vec_each (summary, &log->summaries)
		if (!input_has_rank(input, pgi_log_rank(log, summary->process)))
			vec_free(&summary->rows);
	vec_each (tree, &log->cpu_trees)
		if (!input_has_rank(input, pgi_log_rank(log, tree->process)))
			vec_free(&tree->nodes);
	for (uint32_t process = 0; process < log->process_ranks.count; process++)
		kept += input_has_rank(input, pgi_log_rank(log, process));
	return kept;
}

static int open_log(struct input *input, enum content content, struct error *error)
{
	input->log = mem_zeroed(1, sizeof(*input->log));
	input->trace = trace_new();
	if (pgi_log_read(input->log, input->path, error)) {
		if (content == CONTENT_JSON)
			error_format(
				error,
				"%s is JSON, but has no events of Chrome's trace format; it may be "
				"damaged, or another tool's own format",
				input->path);
		if (content == CONTENT_SESSION)
			error_format(
				error,
				"%s is a session of the Visual Profiler, whose results are not "
				"in this file; name the database that it imported or that nvprof "
				"-o wrote",
				input->path);
		return -1;
	}
	if (!drop_unselected(input, input->log))
		return error_set(error, "%s has none of the ranks that --ranks names", input->path);
	input->trace->complete = !input->log->damages;
	vec_each (warning, &input->log->warnings)
		trace_warn(input->trace, "%s", *warning);
	return 0;
}

static void close_log(struct input *input)
{
	pgi_log_free(input->log);
	free(input->log);
	trace_free(input->trace);
}

const struct trace_reader pgi_log_reader = { .probe = probe, .open = open_log, .close = close_log };
