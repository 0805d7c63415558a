/* What the threads and the GPUs were doing, in equal slices of the run, for groups of ranks. */
#ifndef ACCPROF_ACTIVITY_ACTIVITY_H
#define ACCPROF_ACTIVITY_ACTIVITY_H

#include "report/analysis/replay/replay.h"

enum { ACTIVITY_SLICES = 400 };

struct activity_lane {
	uint64_t times[OCCUPATION_COUNT][ACTIVITY_SLICES];
	uint32_t threads, gpu_ranks;
};

struct activity_chart {
	uint64_t begin, slice;
	uint32_t group; /* so many neighbouring ranks share a lane */
	VEC(struct activity_lane) lanes;
	struct rank_list ranks;
	pthread_mutex_t lock;
};

/* For the run as long as the trace now says it is. NULL if the events have no times. */
struct activity_chart *activity_new(const struct input *input);
void activity_free(struct activity_chart *chart); /* accepts NULL */

/* For a participant whose `user` is the chart. */
void activity_attach(void *chart, struct replay *replay);

/* After reading: whether the run ends in the last slice. Other tools declare wrong lengths. */
bool activity_fits(const struct activity_chart *chart, const struct input *input);

#endif
