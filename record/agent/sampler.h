/*
 * Samples of running threads. The signal comes from the thread's CPU clock, which cannot interrupt
 * a system call, unless off_tick.h gives the thread another source.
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

/* For the watcher, which holds the thread's gate: signals the thread now. */
void sampler_signal(const struct thread *thread);
/* Takes the sample that fell due during a call of `function`. Outside the guard. */
void sampler_sample_call(const void *function);

/* Takes the sample. False if the signal was none of ours. */
bool sampler_handle(const siginfo_t *info, const ucontext_t *context);

#endif
