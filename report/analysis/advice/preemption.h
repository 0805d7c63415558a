/*
 * On a crowded machine a rank or thread is late because it was given no core, which no change to
 * the program cures. These give the lateness that remains when preemption is blamed for all it can.
 */
#ifndef ACCPROF_ADVICE_PREEMPTION_H
#define ACCPROF_ADVICE_PREEMPTION_H

#include "report/analysis/advice/advisor.h"

/* The time of each of the communication's delays; 0 for those of another kind. Free it. */
uint64_t *delays_less_preemption(const struct advisor *advisor, enum delay_kind kind);

/* A routine's `threads` in one cohort, of which only `max` and `sum` change. */
struct spread spread_less_preemption(const struct advisor *advisor, const struct routine *routine,
                                     struct spread spread);

/* The advisor's floor, for the run as it would have been with a core for each thread. */
uint64_t floor_less_preemption(const struct advisor *advisor);

#endif
