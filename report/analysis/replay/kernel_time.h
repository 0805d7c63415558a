/* Shares the time of a stream's kernels out among the paths of their parts. */
#ifndef ACCPROF_REPLAY_KERNEL_TIME_H
#define ACCPROF_REPLAY_KERNEL_TIME_H

#include "report/analysis/replay/path_times.h"

/* A zeroed one is empty. */
struct kernel_times {
	struct map kernel_index; /* by region */
	VEC(struct kernel_time) kernels;
	struct map
		launcher_index; /* by the node of a kernel's path: its place among the launchers */
};

/* A launch on that node of `times` is over. */
void kernel_times_add(struct kernel_times *kernels, const struct path_times *times, uint32_t node,
                      uint64_t duration);
void kernel_times_take_part(struct kernel_times *kernels, struct path_tree *tree,
                            struct path_times *times, const struct kernel_part *part);
/* Adds what is left to the `device` time of the nodes, and frees the rest. */
void kernel_times_finish(struct kernel_times *kernels, struct path_tree *tree,
                         struct path_times *times);

#endif
