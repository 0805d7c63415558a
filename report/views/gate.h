/* The verdict of diff --fail-if-slower. */
#ifndef ACCPROF_VIEWS_GATE_H
#define ACCPROF_VIEWS_GATE_H

#include "report/analysis/profile/comparison.h"
#include "report/table/document.h"

/*
 * True only if the routines that --filter admits were compared, and none is more than `limit`
 * percent slower. Says each reason for failing on stderr.
 */
bool gate_passes(const struct document *document, const struct profile *const profiles[2],
                 const struct comparison *comparison, double limit);

#endif
