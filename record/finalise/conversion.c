#include "record/finalise/conversion.h"

#include <string.h>

#include "formats/base/order.h"
#include "record/finalise/missing_binaries.h"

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
	if (lanes_write(conversion, error) || gpu_write(conversion->gpu, error) ||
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
	notes_claim_own_code(&conversion);
	conversion.stacks = stacks_new(spool, trace, conversion.symbols);
	conversion.sites = sites_new(spool, trace, conversion.symbols, conversion.stacks);
	describe_process(trace, &spool->header, placement->rank);
	load_switches(&conversion);
	communicators_define(spool, trace, &conversion.communicators);
	communicators_place(trace, placement->first_rank, placement->step);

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
