/*
 * Builds a trace from what another tool stored. Such files list calls, samples and GPU work in any
 * order, and leave it to the reader to nest them, to join work to its call, and to tell whose they
 * are. A decoder hands its records over as they come; they wait in scratch files, so memory follows
 * the names and call paths and not the events.
 *
 *     importer_new
 *     for each file: import_begin_file, then the definitions and events below
 *     importer_finish
 *     importer_read_location, as often as needed
 *     importer_free
 */
#ifndef ACCPROF_IMPORT_IMPORT_H
#define ACCPROF_IMPORT_IMPORT_H

#include "formats/model/outcome.h"
#include "formats/model/trace.h"

/* The end of a range that was never ended. It lasts as long as its thread. */
#define IMPORT_OPEN_END INT64_MAX

struct importer;

/*
 * With `has_contexts` the trace has samples and call paths, as a recording has. Without, its
 * routines are entered and left like its calls.
 */
struct importer *importer_new(bool has_contexts);
void importer_free(struct importer *importer); /* and its trace; accepts NULL */

/* The decoder sets the program, the creator and what the format can tell. */
struct trace *importer_trace(const struct importer *importer);

void import_begin_file(struct importer *importer, const char *path);

/* So many nanoseconds are added to every later time, to put all files on one clock. */
void import_set_clock(struct importer *importer, int64_t offset);

/* Makes the trace start no later than this. */
void import_start_at(struct importer *importer, int64_t time);

/* Counts records that could not be used. The trace is then incomplete. */
void import_lose(struct importer *importer, uint64_t count);

/* Counts a fault of the other tool's that was put right. */
void import_repair(struct importer *importer, enum repair repair);

/* Definitions. Each call finds its item or adds it. Ids count within the current file. */

uint32_t import_process(struct importer *importer, uint64_t pid);

/* To fill in, until the next process is added. The rank is TRACE_NONE unless the file says. */
struct process *import_process_at(struct importer *importer, uint32_t process);

/* The same for the current file's nth process; NULL after its last. */
struct process *import_process_in_file(struct importer *importer, uint32_t nth);

/* A number that MPI could have given a rank; otherwise TRACE_NONE. */
static inline uint32_t import_rank(int64_t number)
{
	return number >= 0 && number < 1 << 20 ? (uint32_t)number : TRACE_NONE;
}

/* Bytes as a file gives them; 0 for what no machine could hold. */
static inline uint64_t import_size(int64_t bytes)
{
	return bytes > 0 && bytes < INT64_C(1) << 50 ? (uint64_t)bytes : 0;
}

uint32_t import_thread(struct importer *importer, uint32_t process, uint64_t tid);
uint32_t import_thread_process(const struct importer *importer, uint32_t thread);
void import_name_thread(struct importer *importer, uint32_t thread, const char *name);

/* A NULL name gives the usual "CUDA[device:stream]". Only the first call's name is kept. */
uint32_t import_stream(struct importer *importer, uint32_t process, uint32_t device,
                       uint64_t stream, const char *name);
void import_name_device(struct importer *importer, uint32_t device, const char *name);

/* Copies the texts, of which only the name is needed, and finds the traits. */
uint32_t import_region(struct importer *importer, struct region region);

/* A function of MPI, or else of a GPU's driver or runtime. */
uint32_t import_call_region(struct importer *importer, const char *name);

/* A function as a sampler found it. The symbol is NULL if it has none. */
uint32_t import_frame(struct importer *importer, const char *symbol, const char *module,
                      const char *file, uint32_t line);

/*
 * Call paths. One starts from TRACE_NONE if it is whole, and from IMPORT_UNKNOWN_CALLERS if the
 * tool did not get to its root: it is then completed from the paths that are.
 */
enum { IMPORT_UNKNOWN_CALLERS = 0 };

uint32_t import_context(struct importer *importer, uint32_t parent, uint32_t region,
                        const char *file, uint32_t line);

/* The path of a routine that a runtime names, which may be spelt otherwise in the samples. */
uint32_t import_named_routine(struct importer *importer, const char *name, const char *file,
                              uint32_t line);

/* Attributes, kept once for all events that differ at most in their bytes or their grid. */
struct details {
	uint32_t set; /* 0 has none */
	uint64_t size;
};

struct details import_details(struct importer *importer, const struct attributes *attributes);
void details_expand(const struct importer *importer, struct details details,
                    struct attributes *attributes);

/* Events. Times are nanoseconds. */

/* A routine, range, directive or call on a host thread. */
struct host_span {
	uint32_t thread, region;
	uint32_t caller; /* its call path, or TRACE_NONE */
	uint32_t order;  /* of spans with the same times, the lowest is the outermost */
	int64_t begin, end;
	uint64_t correlation; /* equal on the GPU work that it queued; or 0 */
	struct details details;
};

void import_span(struct importer *importer, const struct host_span *span);

/* For tools that have no correlation: the call that is open at this time queued the work `flow`. */
void import_flow(struct importer *importer, uint32_t thread, int64_t time, uint64_t flow);

/* A kernel, copy or memset. */
struct gpu_span {
	uint32_t stream, region;
	int64_t begin, end;
	uint64_t correlation; /* or flow; or 0 */
	struct details details;
};

void import_work(struct importer *importer, const struct gpu_span *work);

/* The time is the start of its call or, for what a call completes, the end. */
void import_message(struct importer *importer, uint32_t thread, int64_t time,
                    const struct message *message);

/*
 * A `period` of 0 makes it stand for the thread's time outside calls since the previous sample.
 * With a period it is worth just that, and its time need only be roughly right.
 */
void import_sample(struct importer *importer, uint32_t thread, int64_t time, uint32_t context,
                   uint64_t period);

/* The thread is known to have been on this call path for all of the time. */
void import_stay(struct importer *importer, uint32_t thread, int64_t begin, int64_t end,
                 uint32_t context);

/* The thread got a core, or lost it. */
void import_switch(struct importer *importer, uint32_t thread, int64_t time, bool runs);

void import_metric(struct importer *importer, uint32_t process, int64_t time, const char *name,
                   double value);

/* Completes the trace. */
int importer_finish(struct importer *importer, struct error *error);

/* Thread-safe. */
void importer_read_location(const struct importer *importer, uint32_t location,
                            const struct event_sink *sink, void *user,
                            const struct read_monitor *monitor, struct location_outcome *outcome);
uint64_t importer_location_bytes(const struct importer *importer, uint32_t location);

#endif
