/* Between main_loop.c, which finds the paths that repeat in a loop, and steps.c. */
#ifndef ACCPROF_OVERVIEW_STEPS_H
#define ACCPROF_OVERVIEW_STEPS_H

#include "report/analysis/overview/main_loop.h"

/* A loop of the source, and the frame that runs it. */
struct running_loop {
	const struct path *frame;
	uint32_t first, last;
};

struct member {
	const struct repeat *repeat;
	uint64_t steps; /* if it runs once a step; 0 if it cannot be counted, or does no work */
	/* The rest is known only if the source of all its frames was read. */
	bool is_in_source;
	uint32_t depth; /* the loops around it, in its routine and in the callers */
	struct running_loop innermost, outermost;
	bool is_conditional; /* inside the innermost */
	bool may_miss_steps;
};

struct members {
	VEC(struct member) all;
};

/* Fills the members in, and returns the one that counts the steps best, or NULL if there is none.
 */
const struct member *steps_count(struct members *members, const struct profile *profile);

#endif
