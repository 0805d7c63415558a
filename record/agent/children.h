/* Following the program's children, beyond the wrappers that need no declaration. */
#ifndef ACCPROF_AGENT_CHILDREN_H
#define ACCPROF_AGENT_CHILDREN_H

/* syscall(SYS_fork). Returns as system_call() does. */
long children_fork_by_number(long number);

#endif
