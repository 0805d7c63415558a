/*
 * The commands' only source of threads. A task gets a thread to itself, so tasks may wait for each
 * other, and it is the caller who limits how many run. Threads are reused, and end with the
 * process.
 */
#ifndef ACCPROF_PARALLEL_THREAD_POOL_H
#define ACCPROF_PARALLEL_THREAD_POOL_H

#include <semaphore.h>

struct task {
	void (*run)(void *argument);
	void *argument;
	struct pool_thread *thread; /* NULL, except between a successful start and the finish */
};

/* Returns 0, or an errno if the system allows no further thread. */
int task_start(struct task *task);

/* Waits for the task's end. A task that has no thread, for whatever reason, is run by this call. */
void task_finish(struct task *task);

/* sem_wait, which a signal does not cut short. */
void semaphore_wait(sem_t *semaphore);

#endif
