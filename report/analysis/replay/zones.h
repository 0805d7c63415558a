/*
 * A timed call and a construct that runs on the host have both a clock and samples. The clock says
 * how much time such a zone has, and its samples only how that is shared out.
 */
#ifndef ACCPROF_REPLAY_ZONES_H
#define ACCPROF_REPLAY_ZONES_H

#include "report/analysis/replay/path_times.h"

/* A zeroed one is empty. */
struct zone_times {
	/*
	 * `clocked` is the time that samples cover in a timed call or construct, less that of those
	 * inside it. `sampled` has the samples that were taken inside constructs.
	 */
	struct path_times paths;
	bool knows_sides; /* otherwise the samples do not say that, and constructs are no zones */
	/* If there is an heir, the samples are scaled to `total`; without samples it gets all. */
	const struct path *heir;
	uint64_t total;
};

/* Whether `path` is in the call of the routine that holds the timed call or construct. */
bool zone_may_hold(const struct path *zone, const struct path *path);

/*
 * Adds the zones' time to one thread's `times`, and frees them. The time outside all zones is
 * scaled so that the thread's total stays the same.
 */
void zones_settle(struct zone_times *zone_times, struct path_times *times, const struct path *root);

#endif
