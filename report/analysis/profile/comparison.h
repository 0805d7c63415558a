/* Two runs, routine by routine. */
#ifndef ACCPROF_PROFILE_COMPARISON_H
#define ACCPROF_PROFILE_COMPARISON_H

#include "report/analysis/profile/profile.h"

enum side { BEFORE, AFTER };

enum verdict {
	VERDICT_FASTER,
	VERDICT_SLOWER,
	VERDICT_NOISE,
	VERDICT_GONE,
	VERDICT_NEW,
	VERDICT_UNKNOWN
};

struct change {
	uint32_t routines[2]; /* by side; TRACE_NONE where the run lacks it */
	uint64_t times[2];    /* there NOT_MEASURED */
	uint64_t noise;       /* a smaller difference may be an accident of sampling */
	double speedup;       /* or NAN */
	enum verdict verdict;
	const char *label; /* unique among the changes */
};

static inline enum side change_naming_side(const struct change *change)
{
	return change->routines[AFTER] == TRACE_NONE ? BEFORE : AFTER;
}

struct comparison {
	enum figure bases[2];       /* FIGURE_ELAPSED, unless a log lacks it */
	VEC(struct change) changes; /* the longest first */
};

/*
 * Routines are the same if their scope and name are; among namesakes, the longest common ending of
 * their paths decides. Any that stay in doubt are left unmatched. The profiles should have been
 * read with `elapsed`. Free `changes`.
 */
struct comparison profiles_compare(const struct profile *before, const struct profile *after);

#endif
