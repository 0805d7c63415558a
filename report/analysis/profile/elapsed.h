/* FIGURE_ELAPSED: for each routine, the union of its time on all of a rank's locations. */
#ifndef ACCPROF_PROFILE_ELAPSED_H
#define ACCPROF_PROFILE_ELAPSED_H

#include "report/analysis/profile/attribution.h"
#include "report/analysis/profile/journal.h"

struct union_sweep;

struct union_sweep *union_sweep_new(void);

/*
 * `targets` translates the journal's paths to those of the attribution, or is NULL. The journal
 * must last until the sweep is finished; the other two need not.
 */
void union_sweep_add(struct union_sweep *sweep, struct journal *journal,
                     const struct attribution *attribution, const uint32_t *targets,
                     size_t journal_paths);

/* Sets FIGURE_ELAPSED of the sums' own figures, and frees the sweep. */
void union_sweep_finish(struct union_sweep *sweep, struct routine_sums *sums);

#endif
