/*
 * Between the steps of the search. The pass notes what may have held each location up. A sorter
 * puts these dependencies in reverse order of time, and the walk goes through them once, from the
 * end of the run to its start. So memory follows the locations, and not the events.
 */
#ifndef ACCPROF_CRITICAL_DEPENDENCIES_H
#define ACCPROF_CRITICAL_DEPENDENCIES_H

#include "report/analysis/critical/critical_path.h"

/* Nanoseconds within which a GPU starts work that is ready, and a waiting call returns. */
enum { GPU_LATENCY = 20000 };

/* At equal times the walk needs them in this order. */
enum dependency_kind {
	/* Stretches of a thread, from `begin` to `time`. */
	WAITS_FOR_THREADS, /* at a barrier or a lock, or idle in a pool */
	WAITS_FOR_CHILDREN,
	SLEEPS,         /* in a function that does not say what for */
	WAITS_FOR_GPU,  /* a call that may; `detail` is an enum blocking */
	COMPLETES_SEND, /* an MPI call */
	POLLS_MPI,      /* outside the recorded calls; `detail` is its end without the margin */
	POLLS_GPU,      /* likewise */
	MEETS,          /* a collective whose members are not recorded; `detail` is its region */
	WAITS_FOR_RANK, /* `other` ended the wait at `time` */
	STRETCH_KINDS,
	/* `other` got ready to receive what `location` sends; the send completes at `begin`. */
	RECEIVER_READY = STRETCH_KINDS,
	PARTNER_READY, /* `other` did what a polling `location` found at `begin` */
	JOINS_MEETING, /* `detail` is the region */
	/*
	 * GPU work, from `begin` to `time`. It could start at `detail`, when `other` had launched
	 * it or, if that is the stream itself, when the work before it ended.
	 */
	RUNS_ON_GPU,
};

/* How sure it is that a call of the GPU's runtime waits for work that ends during it. */
enum blocking { BLOCKS_ALWAYS, BLOCKS_IF_LONG, BLOCKS_IF_RELEASED };

struct dependency {
	uint8_t kind;
	uint32_t location, other;
	uint64_t begin, time, detail;
};

struct path_search {
	const struct input *input;
	const struct trace *trace;
	struct sorter *dependencies, *launches;
	struct sort_batch *of_messages;
	/* By location. */
	bool *is_chosen, *polls;
	struct interval *lives;
	/* By process, and then the number of locations. */
	uint32_t *first_locations;
};

void dependency_add(struct sort_batch *batch, struct dependency dependency);
bool dependency_next(struct sorter *sorter, struct dependency *out);

/* thread_waits.c */
void thread_waits_attach(struct path_search *search, struct replay *replay);

/* launches.c: brings GPU work together with the calls that launched it. */
void launches_attach_stream(struct path_search *search, struct replay *replay);
void launches_add_call(struct sort_batch *batch, const struct replay *replay, uint64_t correlation,
                       uint64_t end, bool copies);
void launches_join(struct path_search *search);

/* walk.c: adds the path's segments to the batch. */
void walk_backwards(struct path_search *search, struct sort_batch *segments);

#endif
