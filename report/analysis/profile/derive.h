/*
 * Merges the call paths that end at one line of one routine, once the profile has its routines.
 * The figures are raw sums, in which nothing is NOT_MEASURED yet.
 */
#ifndef ACCPROF_PROFILE_DERIVE_H
#define ACCPROF_PROFILE_DERIVE_H

#include "report/analysis/profile/tally.h"

/* With the cohorts' shares of each routine. */
void programs_derive(struct profile *profile, const struct tally *tally);
void lines_derive(struct profile *profile, const struct tally *tally);
void sites_derive(struct profile *profile, const struct tally *tally);
/* After both. Gives them their stalls too. */
void kernel_lines_derive(struct profile *profile, const struct tally *tally);

#endif
