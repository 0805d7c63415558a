/*
 * Samples of running threads. The signal comes from the thread's CPU clock, and from a perf event
 * on user-mode time for rates above the kernel's tick: neither can interrupt a system call.
 */
#ifndef ACCPROF_AGENT_SAMPLER_H
#define ACCPROF_AGENT_SAMPLER_H

#include <signal.h>

#include "record/agent/thread.h"

/* Both on the thread itself, inside the re-entrancy guard. */
void sampler_begin(struct thread *thread);
void sampler_end(struct thread *thread);
/* For the time of an exec, whose new image a pending tick would end. Likewise. */
void sampler_pause(struct thread *thread, bool paused);

/*
 * Around a call that a tick would interrupt, outside the guard. The timer is only set back, so that
 * a longjmp out of the call does not end the thread's samples.
 */
uint64_t sampler_postpone(void);
void sampler_catch_up(uint64_t remaining);

/* For the watcher, with the thread's CPU time. */
void sampler_check_delivery(struct thread *thread, uint64_t cpu);

/* Takes the sample. False if the signal was no tick. */
bool sampler_handle(const siginfo_t *info, const ucontext_t *context);

#endif
