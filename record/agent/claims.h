/*
 * Which of a thread's signals are samples, and how much CPU time each stands for. Every instant
 * must be open to one source and no more:
 *
 *   the thread's source   its own code   a gated call      elsewhere in the kernel
 *   SOURCE_TICKS          tick           tick              tick
 *   SOURCE_PERF           perf event     watcher's request tick
 *   SOURCE_WATCHER        request        request           request
 *
 * Signal-safe. The caller holds the account's lock.
 */
#ifndef ACCPROF_AGENT_CLAIMS_H
#define ACCPROF_AGENT_CLAIMS_H

#include "record/agent/thread.h"

enum sample_cause { CAUSE_TICK, CAUSE_PERF, CAUSE_REQUEST };

/* Sets look->claim, unless the tick's own spacing is to count. Only a tick needs the context. */
bool claims_admit(struct thread *thread, enum sample_cause cause, const ucontext_t *context,
                  struct look *look);

#endif
