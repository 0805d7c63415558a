/*
 * Samples are taken on an alternate stack, so that they need no room on the thread's own. The
 * program sees only the stack that it set itself. If that is too small for a sample, ours stays.
 *
 * On a thread for which the program has set none, a handler with SA_ONSTACK is due to run on the
 * thread's own stack. The kernel would start it on ours, so it is moved back there.
 */
#ifndef ACCPROF_AGENT_SIGNAL_STACK_H
#define ACCPROF_AGENT_SIGNAL_STACK_H

#include <signal.h>
#include <stddef.h>

#include "record/agent/agent.h"

enum { SIGNAL_STACK_SIZE = 64 * 1024 };

/* Both on the thread itself. */
void signal_stack_begin(void *memory);
void signal_stack_end(void);

/* For machine_signal_entry(): the program's handlers by signal, and how far their frame moved. */
extern AGENT_HIDDEN sighandler_t signal_stack_handlers[NSIG];
ptrdiff_t signal_stack_move_frame(char *frame, ucontext_t *context);

#endif
