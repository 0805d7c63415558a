/*
 * What a finding's seconds are worth. A finder reckons with the mean over ranks; but only time on
 * the critical path can shorten the run, and only time in the main loop grows with its steps.
 */
#ifndef ACCPROF_ADVICE_STAKES_H
#define ACCPROF_ADVICE_STAKES_H

#include "report/analysis/advice/advice.h"
#include "report/analysis/advice/operations.h"

struct exposure {
	uint64_t time, in_loop; /* summed over threads and streams */
	uint64_t critical;
};

/* Zeroed if the input has no critical path. */
struct stakes {
	bool has_loop;
	/* Sleep on the path. It hides nothing for certain: the host may be polling the GPU between
	 * naps. */
	uint64_t unexplained;
	struct exposure *of_path, *of_routine;
	struct exposure *of_kernel; /* by site */
	/* By operation: its calls, copies and launches; and its kernels. */
	struct exposure *of_calls, *of_work;
	VEC(uint32_t) concerned;    /* the operations of the finding in the making */
	VEC(struct finding) hidden; /* what was left out for not being on the path */
};

/* The overview may be NULL. */
struct stakes stakes_find(const struct overview *overview, const struct operations *operations);
void stakes_free(struct stakes *stakes);

/* That part of a path's time, as far as it is known; otherwise `mean`. */
uint64_t critical_part(const struct stakes *stakes, const struct path *path, uint64_t time,
                       uint64_t mean);
double share_in_loop(const struct stakes *stakes, const struct path *path);

#endif
