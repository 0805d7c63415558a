/* A lock for the agent's own short sections, safe to try in a signal handler. */
#ifndef ACCPROF_AGENT_SPINLOCK_H
#define ACCPROF_AGENT_SPINLOCK_H

#include "record/agent/state.h"
#include "record/common/system_call.h"

struct spinlock {
	atomic_bool held;
};

static inline bool spinlock_try(struct spinlock *lock)
{
	return !atomic_exchange_explicit(&lock->held, true, memory_order_acquire);
}

/* Gives up in the end, since the holder may be the very code that a signal handler interrupted. */
static inline bool spinlock_wait(struct spinlock *lock, uint64_t patience)
{
	uint64_t start = 0;

	while (!spinlock_try(lock)) {
		uint64_t now = agent_now();

		if (start && now - start > patience)
			return false;
		start = start ? start : now;
		system_call(SYS_sched_yield);
	}
	return true;
}

static inline void spinlock_release(struct spinlock *lock)
{
	atomic_store_explicit(&lock->held, false, memory_order_release);
}

#endif
