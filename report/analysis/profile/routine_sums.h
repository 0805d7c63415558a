/* A tally's figures by routine. Routines are numbered as in the tree of paths. */
#ifndef ACCPROF_PROFILE_ROUTINE_SUMS_H
#define ACCPROF_PROFILE_ROUTINE_SUMS_H

#include "report/analysis/profile/tally.h"

struct routine_sum {
	uint32_t routine;
	struct figures own, with_callees;
};

/* A zeroed one is empty. */
struct routine_sums {
	VEC(struct routine_sum) sums;
	struct map index;
};

/* Adds it if it is missing, which moves the others. */
struct routine_sum *routine_sum(struct routine_sums *sums, uint32_t routine);

/* With INCLUSIVE, without ELAPSED. Some may be empty. */
struct routine_sums routine_sums_of(const struct path_tree *tree, const struct tally *tally);
void routine_sums_free(struct routine_sums *sums);

#endif
