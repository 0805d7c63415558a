/*
 * Makes one flame chart of a thread's samples and regions. A region's edges are exact, and its
 * context says which routines stand above it. A sample stands for the time since the last thing
 * known, and the last sample before a region also for the time up to it. Between two regions with
 * no sample, only the routines that both have in common are drawn.
 */
#ifndef ACCPROF_TIMELINE_FLAME_H
#define ACCPROF_TIMELINE_FLAME_H

#include "convert/timeline/stack.h"

struct flame {
	struct stack stack;
	size_t floor;   /* slices up to the innermost region, which no sample can end */
	uint64_t known; /* the stack is drawn up to this time */
	bool sampled;   /* the last thing known is a sample */
	VEC(uint32_t) path;
};

/* Both return the region's slice, which stays valid until the next call. */
struct slice *flame_enter_with_callers(struct flame *flame, const struct entry *entry);

static inline struct slice *flame_enter(struct flame *flame, uint64_t time, uint32_t region,
                                        uint32_t context)
{
	struct open_slice *top = stack_push(&flame->stack, time, region, context);

	top->below = flame->floor;
	flame->floor = flame->stack.open.count;
	flame->known = time;
	flame->sampled = false;
	return &top->slice;
}

/* The innermost region, of which there must be one. */
static inline struct slice *flame_region(const struct flame *flame)
{
	return &flame->stack.open.items[flame->floor - 1].slice;
}

/* Ends the slices inside the innermost region. */
static inline void flame_clear(struct flame *flame, uint64_t time)
{
	while (flame->stack.open.count > flame->floor)
		stack_pop(&flame->stack, time);
	flame->known = time;
	flame->sampled = false;
}

static inline void flame_leave(struct flame *flame, uint64_t time)
{
	flame_clear(flame, time);
	flame->floor = vec_last(&flame->stack.open)->below;
	stack_pop(&flame->stack, time);
}

void flame_sample(struct flame *flame, const struct sample *sample);
void flame_finish(struct flame *flame);

#endif
