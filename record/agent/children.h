/* Follows the program's children, and logs what they may be unable to record themselves. */
#ifndef ACCPROF_AGENT_CHILDREN_H
#define ACCPROF_AGENT_CHILDREN_H

#include <sys/types.h>

#include "record/agent/agent.h"

/* `name` may be NULL. Safe after vfork, and leaves errno alone. */
void process_event(enum spool_process_event_kind kind, pid_t pid, uint64_t time, uint64_t value,
                   const char *name);

/* For the stubs of sleeps.h: a function that calls this wait function and logs, or NULL. */
void *process_events_wrapper(const char *name);

/* syscall(SYS_fork). Returns as system_call() does. */
long children_fork_by_number(long number);

/* Puts the agent's variables back for a program that is started without them, as by `env -i`. */
void child_environment_start(void);

/* The pointers' worth of room that child_environment() needs: 1 if nothing is missing. */
size_t child_environment_room(char *const *given);
/* Returns `given` or a completed copy in `room`. Allocates nothing, so it is safe after vfork. */
char *const *child_environment(char *const *given, char **room);

#endif
