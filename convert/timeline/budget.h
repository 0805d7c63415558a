/* --max-events: finds the shortest duration to keep so that a timeline fits. */
#ifndef ACCPROF_TIMELINE_BUDGET_H
#define ACCPROF_TIMELINE_BUDGET_H

#include "convert/timeline/pass.h"

/* Counts what `pass` would write, then sets the timeline's `min_duration` and `crowd_span`. */
int budget_fit(struct timeline *timeline, const struct pass *pass, struct error *error);

/* Says what was folded, if anything. Uses the counts of folded slices up. */
void budget_tell(const struct timeline *timeline, struct totals *totals);

#endif
