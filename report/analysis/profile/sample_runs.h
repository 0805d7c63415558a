/* Counts FIGURE_SAMPLE_RUNS on one thread. A zeroed one has seen no sample. */
#ifndef ACCPROF_PROFILE_SAMPLE_RUNS_H
#define ACCPROF_PROFILE_SAMPLE_RUNS_H

#include "report/analysis/replay/path_times.h"

struct sample_runs {
	const struct path *path; /* of the last sample */
	VEC(uint32_t) routines;  /* its regions, outermost first */
	VEC(const struct path *) chain;
};

/* A run starts for each routine on the path that the previous sample was not in. */
void sample_runs_count(struct sample_runs *runs, struct path_times *times, const struct path *path);
void sample_runs_free(struct sample_runs *runs);

#endif
