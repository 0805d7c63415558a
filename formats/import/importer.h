/*
 * Between the files of the importer. importer_finish runs these steps:
 *
 *     threads_write      nests each thread's spans, weighs its samples, and notes who queued what
 *     streams_write      joins GPU work to those calls, and lays it out on streams
 *     routines_join      makes one routine of the names that samples and runtimes have for it
 *     callers_settle     completes the call paths
 *     locations_define   lists the processes and their locations
 *
 * Until the last two, regions and contexts are drafts. The store holds the drafts' numbers, and
 * `final_contexts` translates them as it is read.
 */
#ifndef ACCPROF_IMPORT_IMPORTER_H
#define ACCPROF_IMPORT_IMPORTER_H

#include "formats/import/import.h"
#include "formats/import/store.h"
#include "formats/model/unify.h"
#include "formats/parallel/sorter.h"

/* Deeper spans are lost, and deeper call paths are cut. */
enum { IMPORT_DEPTH_MAX = 30000 };

/* Inside the importer this is added to times, so that negative ones sort first. */
#define TIME_BIAS (UINT64_C(1) << 62)

/* An interval of such times. It is empty while `begin` is above `end`. */
struct lifetime {
	uint64_t begin, end;
};

struct imported_file {
	const char *path;
	struct lifetime life;
};

struct imported_process {
	struct process process;
	uint32_t file;
	bool has_calls; /* of a GPU's runtime */
	bool uses_mpi;
};

/* A process's metrics are kept like a thread's events. */
struct imported_thread {
	uint32_t process;
	uint64_t tid;
	const char *name;
	struct lifetime life;
	struct extent extent;
	bool is_main, is_metric, has_spans, has_samples;
	bool has_periods; /* its samples are worth a fixed time each */
	bool runs_user_code;
};

struct imported_stream {
	uint32_t process, device;
	uint64_t id;
	const char *name;
	VEC(struct extent) lanes; /* work that overlaps goes to a further one */
};

struct region_draft {
	uint32_t joined;   /* the region that it turned out to be: itself, unless it is named */
	bool is_main;      /* the sampled function main, whatever the program is called */
	uint32_t as_step;  /* what a directive is inside another; TRACE_NONE until it is needed */
	uint32_t owner;    /* of a kernel: the path that its name gives; likewise */
	bool is_named;     /* a routine that a runtime or a kernel's name tells of */
	bool is_outermost; /* a whole call path has no routine above it */
	bool queues_work;
};

/* What a context or any of its ancestors is. */
struct context_draft {
	uint32_t depth;
	uint32_t routine, user_routine; /* the innermost such context, or TRACE_NONE */
	uint8_t runtimes;               /* a bit for each enum runtime */
	bool is_partial;                /* it starts from IMPORT_UNKNOWN_CALLERS */
};

/* Where samples showed a function to be called from. */
struct sighting {
	uint32_t first, latest; /* contexts */
	uint64_t time;          /* of the latest, as is the thread */
	uint32_t thread;
	uint32_t calls;   /* that it was seen in */
	bool has_several; /* calling routines */
};

/* Records of `spans`, by thread and time. The kind is the low byte of the last key. */
enum { RECORD_SPAN, RECORD_FLOW, RECORD_MESSAGE, RECORD_METRIC };
/* Records of `samples`, likewise. */
enum { RECORD_SWITCH, RECORD_STAY, RECORD_SAMPLE };

struct importer {
	struct trace *trace;
	struct unifier unifier;
	int64_t clock;
	uint64_t serial, sample_count, pathless_calls, fruitless_launches;
	bool has_flows;
	uint64_t repairs[REPAIR_COUNT];

	VEC(struct imported_file) files;
	VEC(struct imported_process) processes;
	VEC(struct imported_thread) threads;
	VEC(struct imported_stream) streams;
	struct map process_ids, thread_ids, stream_ids;
	struct map device_names; /* by file and ordinal: a text's id */

	VEC(struct region_draft) regions;
	VEC(struct context_draft) contexts;
	struct map named_routines; /* by the address of the name: the first such region */
	VEC(struct sighting) sightings;
	struct map sighting_ids, grafts;

	VEC(uint64_t) sets; /* each is its `present` and then the values */
	struct map set_ids;

	struct sort_queue spans, samples;
	struct sort_queue work; /* and the calls that queued it, by process and correlation */

	struct event_store store;
	uint32_t *final_contexts;
	VEC(struct extent) extents; /* by location */
};

/* For a key of several parts. Two keys that differ get one number too seldom to matter. */
static inline uint64_t hash_more(uint64_t hash, uint64_t part)
{
	return map_hash(map_hash(hash + 1) ^ part);
}

static inline struct region *draft_region(const struct importer *importer, uint32_t region)
{
	return &importer->trace->regions.items[region];
}

static inline struct context *draft_context(const struct importer *importer, uint32_t context)
{
	return &importer->trace->contexts.items[context];
}

/* The innermost routine on a path, which may be TRACE_NONE; or TRACE_NONE. */
static inline uint32_t routine_on(const struct importer *importer, uint32_t context)
{
	return context == TRACE_NONE ? TRACE_NONE : importer->contexts.items[context].routine;
}

/* Likewise of the user's own. It is who made a call, even through a library or from inside one. */
static inline uint32_t user_routine_on(const struct importer *importer, uint32_t context)
{
	return context == TRACE_NONE ? TRACE_NONE : importer->contexts.items[context].user_routine;
}

/* The context of a region that is no frame. */
uint32_t context_below(struct importer *importer, uint32_t parent, uint32_t region);

/* The path of the routine that a kernel's name tells of. */
uint32_t kernel_owner(struct importer *importer, uint32_t kernel);

/* What a directive is called where it is a step of another. Other regions stay as they are. */
uint32_t region_as_step(struct importer *importer, uint32_t region);

/* A message's record holds its four values and its last key. */
struct message message_of_words(const uint64_t words[STORED_WORDS]);

/* What the GPU work with a correlation learns from its call. */
struct cause {
	uint32_t context;
	bool is_exact; /* the file says which routine made the call */
	uint64_t correlation;
	struct details details;
};

void streams_add_cause(struct importer *importer, uint32_t process, uint64_t key,
                       const struct cause *cause);

void threads_write(struct importer *importer);
int streams_write(struct importer *importer, struct error *error);
void routines_join(struct importer *importer);
int locations_define(struct importer *importer, struct error *error);

#endif
