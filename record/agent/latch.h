/* A lock for the agent's own short sections, safe to try in a signal handler. */
#ifndef ACCPROF_AGENT_LATCH_H
#define ACCPROF_AGENT_LATCH_H

#include "record/agent/state.h"
#include "record/agent/system_call.h"

struct latch {
	atomic_bool held;
};

static inline bool latch_try(struct latch *latch)
{
	return !atomic_exchange_explicit(&latch->held, true, memory_order_acquire);
}

/* Gives up in the end, since the holder may be the very code that a signal handler interrupted. */
static inline bool latch_wait(struct latch *latch, uint64_t patience)
{
	uint64_t start = 0;

	while (!latch_try(latch)) {
		uint64_t now = agent_now();

		if (start && now - start > patience)
			return false;
		start = start ? start : now;
		system_call(SYS_sched_yield);
	}
	return true;
}

static inline void latch_release(struct latch *latch)
{
	atomic_store_explicit(&latch->held, false, memory_order_release);
}

#endif
