/* A thread's open regions, and its clock of the time spent in opaque ones. */
#ifndef ACCPROF_AGENT_REGIONS_H
#define ACCPROF_AGENT_REGIONS_H

#include "record/agent/thread.h"

/* One store, so that another thread always reads a consistent clock. */
static inline void turn_opaque_clock(struct thread *thread, uint64_t time, bool entering)
{
	uint64_t clock = atomic_load_explicit(&thread->opaque_clock, memory_order_relaxed);

	atomic_store_explicit(&thread->opaque_edge, time, memory_order_relaxed);
	atomic_store_explicit(&thread->opaque_clock,
	                      entering ? clock - 2 * time + 1 : clock + 2 * time - 1,
	                      memory_order_release);
}

static inline void regions_push(struct thread *thread, uint64_t time, enum region_role role,
                                uint32_t region)
{
	if (thread->depth < NESTING_MAX)
		thread->open_regions[thread->depth] = region;
	thread->depth++;
	if (!thread->opaque_depth && role_runtime(role) != RUNTIME_NONE) {
		thread->opaque_depth = thread->depth;
		turn_opaque_clock(thread, time, true);
	}
}

/* 0 if there is none, or it lies too deep to be remembered. */
static inline uint32_t regions_innermost(const struct thread *thread)
{
	return thread->depth - 1 < NESTING_MAX ? thread->open_regions[thread->depth - 1] : 0;
}

static inline void regions_pop(struct thread *thread, uint64_t time)
{
	if (thread->opaque_depth == thread->depth--) {
		thread->opaque_depth = 0;
		turn_opaque_clock(thread, time, false);
	}
}

#endif
