/* What is counted for a routine, a line or a call path. docs/columns.md defines each figure. */
#ifndef ACCPROF_PROFILE_FIGURES_H
#define ACCPROF_PROFILE_FIGURES_H

#include <stdbool.h>
#include <stdint.h>

#include "report/table/table.h"

/* X(id, key in JSON, title in text, unit). Times are nanoseconds. */
#define FIGURES(X)                                                                                 \
	X(CALLS, "calls", "Calls", COUNT)                                                          \
	X(WALL, "wall_s", "Seconds", TIME) /* the sum of the next six */                           \
	X(CPU, "cpu_s", "CPU", TIME)                                                               \
	X(GPU_WAIT, "gpu_wait_s", "GPU Wait", TIME)                                                \
	X(MPI, "mpi_s", "MPI", TIME)                                                               \
	X(OMP_WAIT, "omp_wait_s", "OMP Wait", TIME)                                                \
	X(BLOCKED, "blocked_s", "Blocked", TIME)                                                   \
	X(PREEMPTED, "preempted_s", "Preempted", TIME)                                             \
	X(INCLUSIVE, "inclusive_s", "Inclusive", TIME)                                             \
	X(ELAPSED, "elapsed_s", "Elapsed", TIME)                                                   \
	X(REGIONS, "regions", "Regions", COUNT)                                                    \
	X(REGION, "region_s", "Region Time", TIME)                                                 \
	X(KERNELS, "kernels", "Kernels", COUNT)                                                    \
	X(KERNEL, "kernel_s", "Kernel Device Time", TIME)                                          \
	X(COPY, "copy_s", "Copy", TIME)                                                            \
	X(TO_DEVICE, "bytes_to_device", "To Device", BYTES)                                        \
	X(TO_HOST, "bytes_to_host", "To Host", BYTES)                                              \
	X(SENT, "messages_sent", "Sent", COUNT)                                                    \
	X(RECEIVED, "messages_received", "Received", COUNT)                                        \
	X(BYTES_SENT, "bytes_sent", "Bytes Sent", BYTES)                                           \
	X(BYTES_RECEIVED, "bytes_received", "Bytes Received", BYTES)                               \
	X(COLLECTIVES, "collectives", "Collectives", COUNT)                                        \
	X(COLLECTIVE_BYTES, "collective_bytes", "Collective Bytes", BYTES)                         \
	/* Parts of WALL: what rests on samples, and what is [GPU start-up]. */                    \
	X(SAMPLED, "sampled_s", "Sampled", TIME)                                                   \
	X(STARTUP, "gpu_startup_s", "GPU Start-up", TIME)                                          \
	/* Unbroken series of samples in a routine, for their noise. Comes with ELAPSED. */        \
	X(SAMPLE_RUNS, "sample_runs", "Sample Runs", COUNT)

enum figure {
#define X(id, key, title, unit) FIGURE_##id,
	FIGURES(X)
#undef X
		FIGURE_COUNT
};

/* In a finished profile any figure may be NOT_MEASURED. */
struct figures {
	uint64_t of[FIGURE_COUNT];
};

/* For arithmetic: 0 in place of NOT_MEASURED. */
static inline uint64_t measured_or_0(uint64_t value)
{
	return value == NOT_MEASURED ? 0 : value;
}

/* The key, title and unit of a figure, as a column with no flags. */
struct column figure_column(enum figure figure);

/* Every figure NOT_MEASURED. */
struct figures figures_unknown(void);

/* A sum is NOT_MEASURED only if both terms are. */
void figures_add(struct figures *sum, const struct figures *term);

/* For sums in the making, where everything is measured. */
static inline void figures_add_raw(struct figures *restrict sum,
                                   const struct figures *restrict term)
{
	for (int i = 0; i < FIGURE_COUNT; i++)
		sum->of[i] += term->of[i];
}

bool figures_are_empty(const struct figures *figures);

/* Own time less the time in MPI and at OpenMP barriers, which evens uneven work out. */
uint64_t figures_busy(const struct figures *figures);

#endif
