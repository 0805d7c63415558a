/* Follows the program into its new threads. */
#include <errno.h>
#include <threads.h>

#include "record/agent/real.h"
#include "record/agent/strays.h"
#include "record/agent/thread.h"

static size_t stack_size(const pthread_attr_t *attributes)
{
	pthread_attr_t defaults;
	size_t size = 0;

	pthread_attr_init(&defaults);
	pthread_attr_getstacksize(attributes ?: &defaults, &size);
	pthread_attr_destroy(&defaults);
	return size;
}

/* NULL if the thread is to start unseen. It counts as alive from now, to bridge its start. */
static struct thread *prepare(const void *routine, void *argument, const pthread_attr_t *attributes)
{
	struct thread *creator = agent_enter(), *thread;

	if (!creator) {
		strays_ignore();
		return NULL;
	}
	thread = thread_new();
	if (thread) {
		creator->last_path = agent_path(creator);
		thread->inheritance =
			(struct inheritance){ creator->last_path, creator->forking,
			                      stack_size(attributes), routine, argument };
		threads_alive++;
	} else {
		agent_lose(SPOOL_LOSS_THREAD, 1);
	}
	agent_leave(creator);
	return thread;
}

static void abandon(struct thread *thread)
{
	thread_free(thread);
	thread_count_down();
}

static struct inheritance begin_created(struct thread *thread)
{
	struct inheritance inheritance = thread->inheritance;

	if (*agent_gate.attached && !agent_thread) {
		thread_begin(thread, inheritance.team ? SPOOL_THREAD_WORKER : SPOOL_THREAD_CREATED,
		             agent_now());
		thread_count_down();
	} else {
		abandon(thread);
	}
	errno = 0;
	return inheritance;
}

static void *run_posix(void *thread)
{
	struct inheritance given = begin_created(thread);

	return ((void *(*)(void *))given.start_routine)(given.argument);
}

static int run_iso(void *thread)
{
	struct inheritance given = begin_created(thread);

	return ((thrd_start_t)given.start_routine)(given.argument);
}

/* If a thread cannot be made, it may be our notes that took the room, so it is tried without. */
AGENT_EXPORT int pthread_create(pthread_t *handle, const pthread_attr_t *attributes,
                                void *(*routine)(void *), void *argument)
{
	struct thread *thread = prepare((const void *)routine, argument, attributes);
	int error;

	if (thread && !REAL(pthread_create)(handle, attributes, run_posix, thread))
		return 0;
	if (thread)
		abandon(thread);
	error = REAL(pthread_create)(handle, attributes, routine, argument);
	agent_lose(SPOOL_LOSS_THREAD, thread && !error);
	return error;
}

/* glibc's does not go through pthread_create. */
AGENT_EXPORT int thrd_create(thrd_t *handle, thrd_start_t routine, void *argument)
{
	struct thread *thread = prepare((const void *)routine, argument, NULL);
	int result;

	if (thread && REAL(thrd_create)(handle, run_iso, thread) == thrd_success)
		return thrd_success;
	if (thread)
		abandon(thread);
	result = REAL(thrd_create)(handle, routine, argument);
	agent_lose(SPOOL_LOSS_THREAD, thread && result == thrd_success);
	return result;
}
