/* How much of the time is in the user's own code that has no debug information. */
#ifndef ACCPROF_ANALYSIS_MISSING_LINES_H
#define ACCPROF_ANALYSIS_MISSING_LINES_H

#include "report/analysis/profile/profile.h"

/* Adds to the trace's warnings, if that code matters in this profile. */
void missing_lines_warn(const struct profile *profile);

#endif
