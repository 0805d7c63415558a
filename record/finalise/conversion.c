#include "record/finalise/conversion.h"

#include <string.h>

#include "formats/base/order.h"
#include "record/finalise/missing_binaries.h"
#include "record/finalise/own_code.h"

static int compare_switches(const void *left, const void *right)
{
	const struct spool_switch *a = left, *b = right;

	return a->time != b->time ? ORDER(a->time, b->time) : ORDER(a->head.id, b->head.id);
}

static void load_switches(struct conversion *conversion)
{
	VEC(struct spool_switch) switches = { 0 };
	const struct spool_switch *record;

	spool_each (record, conversion->spool, SPOOL_ANY_STREAM, SPOOL_TYPE_BIT(SPOOL_SWITCH))
		vec_push(&switches, *record);
	vec_sort(&switches, compare_switches);
	vec_each (change, &switches) {
		bool off = conversion->switches.count % 2;

		if (off == (change->head.id != 0))
			vec_push(&conversion->switches, change->time);
	}
	vec_free(&switches);
}

static void describe_process(struct trace *trace, const struct spool_header *header, uint32_t rank)
{
	trace->program = trace_text(trace, basename(header->program));
	trace->command = trace_text(trace, header->command);
	trace->creator = trace_text(trace, "accprof " ACCPROF_VERSION);
	trace->format_version = ARCHIVE_FORMAT_VERSION;
	trace->sample_period = header->sample_period;
	trace->summary = header->summary;
	if (header->first_clocks.realtime > header->first_clocks.monotonic)
		trace->epoch = header->first_clocks.realtime - header->first_clocks.monotonic;
	vec_push(&trace->processes,
	         (struct process){ .rank = rank,
	                           .pid = header->pid,
	                           .name = trace->program,
	                           .host = trace_text(trace, header->host),
	                           .executable = trace_text(trace, header->program) });
}

/* A thread inherits the name of the program, which tells nothing about it. */
static const char *thread_name(struct trace *trace, const struct spool_thread *thread,
                               uint32_t number)
{
	bool named = strncmp(thread->name, trace->program, strlen(thread->name)) != 0;

	if (thread->role == SPOOL_THREAD_MAIN)
		return trace_text(trace, "Master thread");
	return named ? pool_format(&trace->strings, "Thread %u (%s)", number, thread->name)
	             : pool_format(&trace->strings, "Thread %u", number);
}

static int write_thread(struct conversion *conversion, const struct spool_thread *thread,
                        enum thread_use use, struct error *error)
{
	struct trace *trace = conversion->trace;
	uint32_t number = trace->locations.count;
	struct location location = {
		.kind = use == THREAD_HELPER ? LOCATION_HELPER_THREAD : LOCATION_THREAD,
		.number = number,
		.device = TRACE_NONE,
		.name = thread_name(trace, thread, number),
	};

	vec_push(&trace->locations, location);
	archive_writer_begin(conversion->writer, number);
	timeline_write(conversion, thread, use);
	calls_write(conversion, thread);
	return archive_writer_end(conversion->writer, error);
}

/* Helpers come last, so that the program's threads are numbered without gaps. */
static int write_threads(struct conversion *conversion, struct error *error)
{
	const struct spool *spool = conversion->spool;
	const struct spool_thread lost_main = { .role = SPOOL_THREAD_MAIN,
		                                .begin = spool->header.begin,
		                                .end = spool->end };
	VEC(const struct spool_thread *) helpers = { 0 };
	int status = 0;

	if (!spool->threads.count)
		return write_thread(conversion, &lost_main, THREAD_PROGRAM, error);
	vec_each (thread, &spool->threads) {
		enum thread_use use = thread_classify(conversion, thread);

		if (use == THREAD_HELPER)
			vec_push(&helpers, thread);
		else if (!status)
			status = write_thread(conversion, thread, use, error);
	}
	vec_each (helper, &helpers)
		if (!status)
			status = write_thread(conversion, *helper, THREAD_HELPER, error);
	vec_free(&helpers);
	return status;
}

static int write_part(struct conversion *conversion, const char *path, const char *directory,
                      struct error *error)
{
	const struct archive_options options = { .form = ARCHIVE_CALLING_CONTEXTS,
		                                 .part = true,
		                                 .abbreviate = true };

	if (archive_writer_open(directory, conversion->trace, &options, &conversion->writer, error))
		return -1;
	/* On a compute node /tmp may be small, or be memory. */
	conversion->gpu = gpu_load(conversion, directory);
	device_memory_find_peaks(conversion);
	if (write_threads(conversion, error) || gpu_write(conversion->gpu, error) ||
	    device_memory_write_tracks(conversion, error) ||
	    missing_binaries_save(conversion->symbols, path, error)) {
		archive_writer_abandon(conversion->writer);
		return -1;
	}
	notes_add(conversion);
	return archive_writer_close(conversion->writer, error);
}

int convert_spool(const char *path, const struct placement *placement, const char *directory,
                  struct error *error)
{
	struct conversion conversion = { .placement = placement };
	struct spool *spool;
	struct trace *trace;
	int status;

	if (spool_open(path, &spool, error))
		return -1;
	short_lives_apply(placement->short_lives, spool, placement->serial);
	conversion.spool = spool;
	conversion.trace = trace = trace_new();
	conversion.symbols = symbols_new(trace);
	own_code_load(conversion.symbols, path);
	conversion.stacks = stacks_new(spool, trace, conversion.symbols);
	conversion.sites = sites_new(spool, trace, conversion.symbols, conversion.stacks);
	describe_process(trace, &spool->header, placement->rank);
	load_switches(&conversion);
	communicators_define(spool, trace, &conversion.communicators);
	communicators_shift(trace, placement->first_rank);

	status = write_part(&conversion, path, directory, error);

	gpu_free(conversion.gpu);
	map_free(&conversion.communicators);
	vec_free(&conversion.switches);
	sites_free(conversion.sites);
	stacks_free(conversion.stacks);
	symbols_free(conversion.symbols);
	trace_free(trace);
	spool_close(spool);
	return status;
}
