/*
 * Merges the call paths that end at one line of one routine. `rows` has each routine's index in the
 * profile, or TRACE_NONE. The figures are raw sums, in which nothing is NOT_MEASURED yet.
 */
#ifndef ACCPROF_PROFILE_DERIVE_H
#define ACCPROF_PROFILE_DERIVE_H

#include "report/analysis/profile/attribution.h"

void lines_derive(struct profile *profile, const struct attribution *attribution,
                  const uint32_t *rows);
void sites_derive(struct profile *profile, const struct attribution *attribution,
                  const uint32_t *rows);

#endif
