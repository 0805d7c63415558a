/* The host's time as a tree of the user's routines, each at one line. */
#ifndef ACCPROF_ADVICE_HOST_FRAMES_H
#define ACCPROF_ADVICE_HOST_FRAMES_H

#include "report/analysis/advice/advisor.h"
#include "report/analysis/loops/array_syntax.h"

/* What was seen that no device could do in a loop's place. */
enum deed {
	DOES_INPUT_OUTPUT = 1 << 0,
	DOES_MPI = 1 << 1,
	DOES_OFFLOAD = 1 << 2,
	DOES_LIBRARY = 1 << 3,
	DOES_COPY_ARGUMENTS = 1 << 4, /* for much of a call's time */
};

struct host_share {
	uint64_t time; /* summed over threads and ranks */
	uint64_t cost; /* of the run's elapsed time: what is on the critical path, if that is known
	                */
	uint64_t in_loop; /* of the cost */
	uint64_t mean;    /* the cost without regard to the path */
};

static inline void host_share_add(struct host_share *sum, struct host_share term)
{
	sum->time += term.time;
	sum->cost += term.cost;
	sum->in_loop += term.in_loop;
	sum->mean += term.mean;
}

static inline void finding_take_share(struct finding *finding, struct host_share share)
{
	finding->cost = share.cost;
	finding->share_in_loop = (double)share.in_loop / MAX(share.cost, 1);
}

struct host_frame {
	uint32_t parent;        /* comes earlier; or TRACE_NONE */
	uint32_t routine, line; /* the line may be 0 */
	const char *file;
	/* Own time outside regions. Copying is in memcpy and the like, and part of computing. */
	struct host_share computing, copying, allocating;
	bool packs; /* the Fortran library was seen copying an argument */
	bool does_own_input_output;
	uint64_t cost_under; /* of computing, with callees */
	unsigned deeds;      /* likewise */
};

struct host_frames {
	VEC(struct host_frame) all;
};

struct host_frames host_frames_find(struct advisor *advisor);

/* Renews the sums with callees, after time was taken out. */
void host_frames_add_up(struct host_frames *frames);

/* Its source, or NULL if that is not known or the routine has too little time to be worth reading.
 */
const struct loops *host_frame_source(struct advisor *advisor, const struct host_frame *frame);

/* Its statement in that source. The file and the statement may be NULL. */
struct spot host_frame_spot(struct advisor *advisor, const struct host_frame *frame);

/* A finding on host code must be worth this much. */
uint64_t least_host_cost(const struct advisor *advisor);

/* Reports array-temporary, and takes its time out of the frames. */
void find_array_temporaries(struct advisor *advisor, struct host_frames *frames);

#endif
