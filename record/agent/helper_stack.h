/*
 * The stack of one of the agent's threads. glibc's default follows `ulimit -s`, and so may be
 * gigabytes. It also puts a copy of all thread-local data at the top of each stack, and with
 * threadprivate arrays that may be megabytes which these threads never touch.
 */
#ifndef ACCPROF_AGENT_HELPER_STACK_H
#define ACCPROF_AGENT_HELPER_STACK_H

#include <pthread.h>
#include <stdbool.h>

struct helper_stack {
	char *memory; /* NULL if there is none */
	size_t size;
	size_t hole, hole_size; /* the part that was given back */
};

/* With `usable` bytes below the thread-local data. */
bool helper_stack_allocate(struct helper_stack *stack, size_t usable);
/* Once the thread exists: gives back its copy of the program's large thread-local data. */
void helper_stack_trim(struct helper_stack *stack, pthread_t thread);
void helper_stack_free(struct helper_stack *stack);

/*
 * How much of any thread's stack lies above its handle, as seen of the agent's own threads. On
 * AArch64 glibc keeps all static thread-local storage there.
 */
size_t helper_stack_above_handle(void);

#endif
