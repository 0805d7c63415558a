/* What the steps that look inside kernels are told of the GPU's work. */
#ifndef ACCPROF_FINALISE_LAUNCH_H
#define ACCPROF_FINALISE_LAUNCH_H

#include "record/finalise/conversion.h"

/* A kernel's launch, or any other work. */
struct launch {
	uint64_t begin, end;     /* `end` is 0 if the times are unusable */
	uint32_t region, device; /* the device's ordinal */
	uint32_t cause;          /* a context, or TRACE_NONE */
	uint64_t count;          /* in a summary, of the launches that it stands for */
	uint64_t blocks;         /* 0 unless it is a kernel */
};

static inline uint64_t extent_volume(uint64_t packed)
{
	return (packed & UINT32_MAX) * (packed >> 32 & 0xffff) * (packed >> 48);
}

/* occupancy.c: replaces the carve-out among a kernel's attributes by what follows from them. */
void occupancy_add(const struct spool_device_limits *device, struct attributes *attributes);

/* NULL if the spool does not have them. */
const struct spool_device_limits *gpu_limits(const struct gpu_work *gpu, uint32_t device);

/*
 * kernel_parts.c: shares each kernel's time out by the GPU's samples. It is shown all launches,
 * concludes, and then writes a kernel's parts before a launch on whichever lane is being written.
 */
struct kernel_parts *kernel_parts_new(struct conversion *conversion); /* NULL without samples */
void kernel_parts_see(struct kernel_parts *parts, const struct launch *launch);
void kernel_parts_conclude(struct kernel_parts *parts);
void kernel_parts_write(struct kernel_parts *parts, const struct launch *launch, uint64_t time);
void kernel_parts_free(struct kernel_parts *parts); /* accepts NULL */

/* gpu_counters.c. It is shown all work, and then knows what the counters read in each launch. */
struct gpu_counters *gpu_counters_new(struct conversion *conversion); /* NULL without any */
void gpu_counters_see(struct gpu_counters *counters, const struct launch *work);
void gpu_counters_describe(const struct gpu_counters *counters, const struct launch *launch,
                           struct attributes *attributes);
/* Adds and writes a location for each device. */
int gpu_counters_write(struct gpu_counters *counters, struct error *error);
void gpu_counters_free(struct gpu_counters *counters); /* accepts NULL */

#endif
