/* Works out from the definitions what a timeline looks like: its tracks, names and kinds. */
#ifndef ACCPROF_TIMELINE_PLAN_H
#define ACCPROF_TIMELINE_PLAN_H

#include "convert/timeline/timeline.h"

void timeline_plan(struct timeline *timeline, const struct input *input,
                   const struct timeline_options *options);
void timeline_free(struct timeline *timeline);

/* Writes the start of the file: the processes and their main tracks. Returns their number. */
uint64_t timeline_describe(const struct timeline_writer *writer, struct pen *pen);

static inline bool timeline_draws(const struct timeline *timeline, enum timeline_kind kind)
{
	return timeline->kinds >> kind & 1;
}

static inline bool timeline_draws_region(const struct timeline *timeline, uint32_t region)
{
	return timeline_draws(timeline, timeline->region_kinds[region]);
}

static inline bool timeline_covers(const struct timeline *timeline, uint64_t time)
{
	return time >= timeline->from && time <= timeline->until;
}

#endif
