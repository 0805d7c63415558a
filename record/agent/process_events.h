/* Logs what this process does to others, which they may be unable to record themselves. */
#ifndef ACCPROF_AGENT_PROCESS_EVENTS_H
#define ACCPROF_AGENT_PROCESS_EVENTS_H

#include <sys/types.h>

#include "record/agent/agent.h"

/* `name` may be NULL. Safe after vfork, and leaves errno alone. */
void process_event(enum spool_process_event_kind kind, pid_t pid, uint64_t time, uint64_t value,
                   const char *name);

/* For the stubs of sleeps.h: a function that calls this wait function and logs, or NULL. */
void *process_events_wrapper(const char *name);

/* syscall(SYS_fork). Returns as system_call() does. */
long children_fork_by_number(long number);

#endif
