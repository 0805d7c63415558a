/* A thread's open regions, and the time that it has spent in clocked ones. */
#ifndef ACCPROF_AGENT_REGIONS_H
#define ACCPROF_AGENT_REGIONS_H

#include "record/agent/thread.h"

/* One store, so that another thread always reads a consistent word. */
static inline void switch_clocked(struct thread *thread, uint64_t time, bool entering)
{
	uint64_t word = atomic_load_explicit(&thread->clocked_word, memory_order_relaxed);

	atomic_store_explicit(&thread->clocked_edge, time, memory_order_relaxed);
	atomic_store_explicit(&thread->clocked_word,
	                      entering ? word - 2 * time + 1 : word + 2 * time - 1,
	                      memory_order_release);
}

static inline void regions_push(struct thread *thread, uint64_t time, enum region_role role,
                                uint32_t region)
{
	if (thread->depth < NESTING_MAX)
		thread->open_regions[thread->depth] = region;
	thread->depth++;
	if (!thread->clocked_depth && role_runtime(role) != RUNTIME_NONE) {
		thread->clocked_depth = thread->depth;
		switch_clocked(thread, time, true);
	}
	if (role == REGION_HOST_COMPUTE && !thread->host_region_depth) {
		thread->host_region_depth = thread->depth;
		atomic_store_explicit(&thread->side, SIDE_INSIDE, memory_order_relaxed);
	}
}

/* 0 if there is none, or it lies too deep to be remembered. */
static inline uint32_t regions_innermost(const struct thread *thread)
{
	return thread->depth - 1 < NESTING_MAX ? thread->open_regions[thread->depth - 1] : 0;
}

static inline void regions_pop(struct thread *thread, uint64_t time)
{
	if (thread->host_region_depth == thread->depth) {
		thread->host_region_depth = 0;
		atomic_store_explicit(&thread->side, SIDE_OUTSIDE, memory_order_relaxed);
	}
	if (thread->clocked_depth == thread->depth--) {
		thread->clocked_depth = 0;
		switch_clocked(thread, time, false);
	}
}

#endif
