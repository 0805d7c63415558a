/* Shares a thread's time outside its calls out among its samples. */
#ifndef ACCPROF_IMPORT_HOST_TIME_H
#define ACCPROF_IMPORT_HOST_TIME_H

#include "formats/import/importer.h"

/* Set `importer` in a zeroed one. It takes the threads in the order of their numbers. */
struct host_time {
	struct importer *importer;
	const struct sort_record *next;    /* of importer->samples */
	uint32_t unattributed;             /* a context */
	uint64_t intervals, interval_time; /* between samples of a thread that kept running */
	struct thread_time {
		uint32_t thread;
		uint64_t now;
		bool runs;
		struct weights unclaimed; /* since the previous sample */
		uint32_t sampled;         /* the latest sample's path, or TRACE_NONE */
		uint32_t routine;         /* the latest path that showed one, or TRACE_NONE */
		uint64_t routine_time, sample_time;
		uint32_t stay; /* the path that it is known to be on until `stay_end`, or TRACE_NONE
		                */
		uint64_t stay_end;
	} of;
};

void host_time_begin(struct host_time *time, uint32_t thread);

/* Writes the samples up to then. Call it before each event outside a call, and at the end. */
void host_time_advance(struct host_time *time, uint64_t until);

/*
 * Passes over a call that starts now, whose time is exact. Returns the path of the innermost
 * routine of the user's in a sample taken inside it, or TRACE_NONE.
 */
uint32_t host_time_skip_call(struct host_time *time, uint64_t end);

/* Also sets the trace's sample period, if the file has none, to the mean so far. */
void host_time_end(struct host_time *time);

#endif
