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
};

struct comparison {
	enum figure bases[2];       /* FIGURE_ELAPSED, unless a log lacks it */
	VEC(struct change) changes; /* the longest first */
};

/*
 * Routines are the same if their scope, name and file name are, or else if less than that leaves no
 * doubt. The profiles should have been read with `elapsed`. Free `changes`.
 */
struct comparison profiles_compare(const struct profile *before, const struct profile *after);

#endif
