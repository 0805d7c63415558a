/*
 * Keeps the watcher's signals and a thread's system calls apart. A thread holds its gate for the
 * length of each call that a signal could cut short, and the watcher holds it while it sends
 * one. A sample that falls due during a call is taken as the call returns.
 */
#ifndef ACCPROF_AGENT_CALL_GATE_H
#define ACCPROF_AGENT_CALL_GATE_H

#include "record/agent/sampler.h"
#include "record/common/system_call.h"

enum call_gate {
	GATE_FREE,
	GATE_IN_CALL,
	GATE_SAMPLE_DUE, /* in a call, too */
	GATE_SENDING,
	GATE_SENT, /* free, but the signal may still be on its way */
};

/* A sleep says as much about a program's keeping time as this many readings of a clock. */
enum { TIME_REQUESTS_OF_A_SLEEP = 6 };

static inline bool gate_change(struct thread *thread, int from, enum call_gate to)
{
	return atomic_compare_exchange_strong(&thread->sampling.gate, &from, to);
}

static inline bool gate_is_in_call(const struct thread *thread)
{
	int gate = thread->sampling.gate;

	return gate == GATE_IN_CALL || gate == GATE_SAMPLE_DUE;
}

/* Only the thread itself adds to its counters, so they need no locked instruction. */
static inline void gate_count(atomic_uint *counter, unsigned amount)
{
	atomic_store_explicit(counter, atomic_load_explicit(counter, memory_order_relaxed) + amount,
	                      memory_order_relaxed);
}

/* A runtime's own use of the clock does not set the program's pace. */
static inline void gate_count_time_requests(struct thread *thread, unsigned count)
{
	if (thread && !thread->clocked_depth)
		gate_count(&thread->sampling.time_requests, count);
}

void gate_take_sample(struct thread *thread, int result);

/* Returns the thread to give to gate_leave(). */
struct thread *gate_enter(const void *function);
/* For a call that no signal can harm, but whose time in the kernel a perf event would miss. */
struct thread *gate_mark(const void *function);

static inline void gate_leave(struct thread *thread, long result)
{
	if (thread && thread == agent_thread &&
	    atomic_exchange(&thread->sampling.gate, GATE_FREE) == GATE_SAMPLE_DUE)
		gate_take_sample(thread, result);
}

/* For the handler of any sample's signal: learns from where it found the thread. Signal-safe. */
void gate_check(struct thread *thread, const ucontext_t *context);

#endif
