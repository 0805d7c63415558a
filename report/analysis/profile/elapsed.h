/* FIGURE_ELAPSED: for each routine, the union of its time on all of a rank's locations. */
#ifndef ACCPROF_PROFILE_ELAPSED_H
#define ACCPROF_PROFILE_ELAPSED_H

#include "report/analysis/profile/collector.h"
#include "report/analysis/profile/routine_sums.h"

/*
 * Reads the collectors' journals, and sets FIGURE_ELAPSED of the sums' own figures. Returns the
 * union of all their time.
 */
uint64_t elapsed_sweep(const struct path_tree *tree, struct collector *collectors, size_t count,
                       struct routine_sums *sums);

#endif
