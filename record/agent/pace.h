/*
 * How often running worker threads are sampled. Signals to the threads of one process queue for
 * one lock in the kernel, so a sample costs more the more threads get one at the same tick. Unless
 * the user chose a rate, the workers of a process that keeps many cores busy therefore slow down,
 * by the square root of their number: the team's mean is then as exact as one thread's figure at
 * the full rate. The main thread never slows down.
 */
#ifndef ACCPROF_AGENT_PACE_H
#define ACCPROF_AGENT_PACE_H

#include "record/agent/thread.h"

/* The watcher's notes. Zeroed ones are ready. */
struct pace {
	uint64_t time, cpu; /* the process's clocks, when last read */
};

/* For every round of the watcher. */
void pace_update(struct pace *pace, uint64_t now);
/* The CPU time that should lie between its samples. Signal-safe; needs the account's lock. */
uint64_t pace_period(const struct thread *thread);
/* Until its first sample at that period. Workers take turns, so that each tick sees some. */
uint64_t pace_offset(const struct thread *thread, uint64_t period);

#endif
