/* The physical GPUs of the selected ranks. A trace has a device for each process that used one. */
#ifndef ACCPROF_PROFILE_GPUS_H
#define ACCPROF_PROFILE_GPUS_H

#include "formats/input/input.h"

struct gpu {
	const char *name, *host;
	uint32_t ordinal; /* as its first rank counts them */
	uint32_t first_rank, last_rank, ranks;
};

struct gpus {
	VEC(struct gpu) all;
	uint32_t *of_location; /* TRACE_NONE unless it is a selected stream */
};

struct gpus gpus_find(const struct input *input);
void gpus_free(struct gpus *gpus);

#endif
