/* What is counted for a routine, a line or a call path. docs/columns.md defines each figure. */
#ifndef ACCPROF_PROFILE_FIGURES_H
#define ACCPROF_PROFILE_FIGURES_H

#include <stdbool.h>
#include <stdint.h>

#include "formats/base/units.h"

/* X(id, key in JSON, title in text, unit, what it needs). Times are nanoseconds. */
#define FIGURES(X)                                                                                 \
	X(CALLS, "calls", "Calls", COUNT, NOTHING)                                                 \
	X(WALL, "wall_s", "Seconds", TIME, NOTHING) /* the sum of the next six */                  \
	X(CPU, "cpu_s", "CPU", TIME, NOTHING)                                                      \
	X(GPU_WAIT, "gpu_wait_s", "GPU Wait", TIME, GPU_CALLS)                                     \
	X(MPI, "mpi_s", "MPI", TIME, MPI)                                                          \
	X(OMP_WAIT, "omp_wait_s", "OMP Wait", TIME, OPENMP)                                        \
	X(BLOCKED, "blocked_s", "Blocked", TIME, STATES)                                           \
	X(PREEMPTED, "preempted_s", "Preempted", TIME, STATES)                                     \
	X(INCLUSIVE, "inclusive_s", "Inclusive", TIME, NOTHING)                                    \
	X(ELAPSED, "elapsed_s", "Elapsed", TIME, SWEEP)                                            \
	X(REGIONS, "regions", "Regions", COUNT, DIRECTIVES)                                        \
	X(REGION, "region_s", "Region Time", TIME, DIRECTIVES)                                     \
	X(KERNELS, "kernels", "Kernels", COUNT, GPU)                                               \
	X(KERNEL, "kernel_s", "Kernel Device Time", TIME, GPU)                                     \
	X(DEVICE, "device_s", "On GPU", TIME, GPU_SAMPLES)                                         \
	X(COPY, "copy_s", "Copy", TIME, GPU)                                                       \
	X(MEMSET, "memset_s", "Memset", TIME, MEMSETS)                                             \
	X(TO_DEVICE, "bytes_to_device", "To Device", BYTES, GPU)                                   \
	X(TO_HOST, "bytes_to_host", "To Host", BYTES, GPU)                                         \
	X(SENT, "messages_sent", "Sent", COUNT, MPI)                                               \
	X(RECEIVED, "messages_received", "Received", COUNT, MPI)                                   \
	X(BYTES_SENT, "bytes_sent", "Bytes Sent", BYTES, MPI)                                      \
	X(BYTES_RECEIVED, "bytes_received", "Bytes Received", BYTES, MPI)                          \
	X(COLLECTIVES, "collectives", "Collectives", COUNT, MPI)                                   \
	X(COLLECTIVE_BYTES, "collective_bytes", "Collective Bytes", BYTES, MPI)                    \
	/* Parts of WALL: what rests on samples, and what is [GPU start-up]. */                    \
	X(SAMPLED, "sampled_s", "Sampled", TIME, NOTHING)                                          \
	X(STARTUP, "gpu_startup_s", "GPU Start-up", TIME, GPU_CALLS)                               \
	/* Of GPU_WAIT: in page faults on managed memory. */                                       \
	X(MIGRATION, "migration_s", "Page Migration", TIME, NOTHING)                               \
	/* Of WALL, whatever its class: in the input and output of files. */                       \
	X(IO, "io_s", "I/O", TIME, IO_CALLS)                                                       \
	/* Of CPU and PREEMPTED: in input, output, formatting or the allocator. */                 \
	X(SERVICE, "service_s", "I/O and Allocation", TIME, NOTHING)                               \
	/* Unbroken series of samples in a routine, for their noise. Comes with ELAPSED. */        \
	X(SAMPLE_RUNS, "sample_runs", "Sample Runs", COUNT, SWEEP)

enum figure {
#define X(id, key, title, unit, needs) FIGURE_##id,
	FIGURES(X)
#undef X
		FIGURE_COUNT
};

/* In a finished profile any figure may be NOT_MEASURED. */
struct figures {
	uint64_t of[FIGURE_COUNT];
};

const char *figure_title(enum figure figure);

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

/* Of figures with callees: the time in kernels that were launched by others, as a device routine
 * has. */
uint64_t figures_in_others_kernels(const struct figures *figures);

/* Own time less the time in MPI and at OpenMP barriers, which evens uneven work out. */
uint64_t figures_busy(const struct figures *figures);

#endif
