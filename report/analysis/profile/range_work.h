/* The kernels and copies that were queued inside each NVTX range, whenever they ran. */
#ifndef ACCPROF_PROFILE_RANGE_WORK_H
#define ACCPROF_PROFILE_RANGE_WORK_H

#include "report/analysis/profile/profile.h"

/*
 * Adds them to the figures of the ranges' sites: KERNELS, KERNEL and COPY, nested ranges included.
 * Makes one more pass over the input that gave the profile, if that has both ranges and GPU work.
 */
int range_work_read(struct input *input, struct profile *profile, struct error *error);

#endif
