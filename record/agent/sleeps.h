/*
 * The kernel tells a sleeping thread's pc and sp, but not its frame pointer, which callers with
 * automatic arrays need. Stubs in front of libc's blocking functions note it. They also hold the
 * thread's call gate, and on old kernels keep the sampler's timer from interrupting the call.
 */
#ifndef ACCPROF_AGENT_SLEEPS_H
#define ACCPROF_AGENT_SLEEPS_H

#include "record/agent/unwind/machine.h"

/* The caller of the thread's latest blocking call, which may have returned since. */
extern __thread struct registers sleep_call;

/* Looks all targets up, so that no stub needs the loader in a signal handler. */
void sleeps_start(void);
/* False if another library stands in front of one of the functions, which then holds no gate. */
bool sleeps_are_gated(void);

#endif
