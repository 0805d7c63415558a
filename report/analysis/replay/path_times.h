/* Sums by path, for the paths that occur on one location or on several. A zeroed one is empty. */
#ifndef ACCPROF_REPLAY_PATH_TIMES_H
#define ACCPROF_REPLAY_PATH_TIMES_H

#include "report/analysis/replay/paths.h"

struct path_time {
	const struct path *path;
	uint64_t clocked; /* own time between entries and leaves */
	uint64_t entries;
	struct weights sampled;
	uint64_t device;      /* of its kernel's time, for a path inside one */
	uint64_t counted;     /* calls by the program's own counters */
	uint64_t sample_runs; /* left to the profile, as is the next */
	uint32_t site;
};

struct path_times {
	VEC(struct path_time) nodes;
	struct map index; /* by the path's index; the replay keeps further keys in it */
};

uint32_t path_times_add(struct path_times *times, const struct path *path);
void path_times_free(struct path_times *times);

/* The path's place in `nodes`. Adds it if it is missing, which moves the others. */
static inline uint32_t path_times_node(struct path_times *times, const struct path *path)
{
	uint32_t node = map_get(&times->index, path->index);

	return node != MAP_ABSENT ? node : path_times_add(times, path);
}

/*
 * Where a worker's paths begin at a parallel region, makes them continue the master's path of that
 * region, the most frequent if it has several. The worker's index is out of date afterwards.
 */
void path_times_continue_forks(struct path_times *worker, const struct path_times *master,
                               struct path_tree *tree);

#endif
