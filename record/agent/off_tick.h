/*
 * Samples between the kernel's ticks. A CPU clock's timer fires only at a tick, so a program that
 * keeps time is always found at the same points of its cycle. So threads that have run for a while
 * get their samples at random instants instead:
 *
 *  - from a perf event, whose period keeps changing. It also serves rates above the tick's;
 *  - where there are none, from the watcher. Its signal could cut a system call short, so it goes
 *    only to a process that shows signs of keeping time, only through the thread's call gate, and
 *    never to a thread that is known to make such calls past the gate.
 *
 * All this runs on the watcher's thread.
 */
#ifndef ACCPROF_AGENT_OFF_TICK_H
#define ACCPROF_AGENT_OFF_TICK_H

#include "record/agent/thread.h"

/* A program that has sent so many might fill the queue, which a perf event does not survive. */
enum { QUEUED_SIGNALS_MAX = 100 };

/* Zeroed ones are ready, but for the first two. */
struct off_tick {
	bool may_open_files;
	uint64_t random;
	bool is_worth_preparing, is_prepared, has_perf, rate_needs_perf;
	uint64_t keeps_time_until;
};

/* After each round, with no lock held. */
void off_tick_prepare(struct off_tick *off_tick, struct thread *watcher);

/* Chooses the thread's source. True if it is time to try for a sample, should it be awake. */
bool off_tick_choose(struct off_tick *off_tick, struct thread *thread, uint64_t now);
/* It is awake, and its CPU clock has just read `cpu`. */
void off_tick_request(struct thread *thread, uint64_t cpu);
/* It was found in a new sleep outside clocked regions, in the system call of that number. */
void off_tick_note_sleep(struct thread *thread, long number, bool is_gated);

/* Puts the thread back on the ticks. */
void off_tick_release(struct thread *thread);

#endif
