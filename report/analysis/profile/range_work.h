/* The kernels and copies that were queued inside each NVTX range, whenever they ran. */
#ifndef ACCPROF_PROFILE_RANGE_WORK_H
#define ACCPROF_PROFILE_RANGE_WORK_H

#include "formats/parallel/sorter.h"
#include "report/analysis/profile/profile.h"
#include "report/analysis/replay/replay.h"

/* For a participant whose `user` is a sorter. */
void range_work_attach(void *sorter, struct replay *replay);

/*
 * Adds it to the figures of the ranges' sites: KERNELS, KERNEL and COPY, nested ranges included.
 * Also finds their `beside`.
 */
int range_work_add(struct sorter *sorter, struct profile *profile, struct error *error);

#endif
