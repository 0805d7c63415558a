/* The loops of a routine, read from its source. A trace knows only lines. */
#ifndef ACCPROF_ADVICE_LOOPS_H
#define ACCPROF_ADVICE_LOOPS_H

#include "report/analysis/profile/profile.h"

struct loop {
	uint32_t first, last;
};

struct loops {
	bool known;           /* the source was found, unchanged */
	VEC(struct loop) all; /* of the whole file; outer ones before those they hold */
};

/* Set `profile` and zero the rest. */
struct loop_finder {
	const struct profile *profile;
	struct pool files;
	VEC(struct loops) by_file;
};

/* Those of the routine's file. Valid until the next call. */
const struct loops *loops_near(struct loop_finder *finder, uint32_t routine);
void loop_finder_free(struct loop_finder *finder);

static inline bool loop_holds(const struct loop *loop, uint32_t line)
{
	return loop->first <= line && line <= loop->last;
}

#endif
