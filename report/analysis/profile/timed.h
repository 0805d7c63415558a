/* Makes the time of timed routines exact. Their samples then only say how it is shared out. */
#ifndef ACCPROF_PROFILE_TIMED_H
#define ACCPROF_PROFILE_TIMED_H

#include "report/analysis/profile/paths.h"

/*
 * For one thread's tally, in which each timed call's `exact` is the time that samples cover too,
 * less that of the timed calls inside it. Afterwards that is 0, and the samples below each call add
 * up to it. The others are scaled so that the thread's total stays the same.
 */
void timed_calls_settle(struct tally *tally, const struct trace *trace);

#endif
