#include "record/agent/exit.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "record/agent/real.h"
#include "record/agent/state.h"

#define PATIENCE (5 * AGENT_SECOND)
#define GIVE_WAY (200 * AGENT_MILLISECOND)

extern void *__dso_handle;
int __cxa_thread_atexit_impl(void (*destructor)(void *), void *object, void *library);

static _Atomic pid_t orderly_process;
static __thread bool gives_way;

void exit_one_by_one(void)
{
	orderly_process = getpid();
}

void exit_give_way(void)
{
	gives_way = true;
}

static void wait_for(uint64_t length)
{
	for (uint64_t deadline = agent_now() + length; agent_now() < deadline;)
		nanosleep(&(struct timespec){ .tv_nsec = 10 * AGENT_MILLISECOND }, NULL);
}

/* Returns false if it waited for another thread to end the process, in vain. */
static bool take_turn(void)
{
	static _Atomic pid_t exiting_process; /* a child inherits its parent's */
	static __thread bool has_turn;

	if (has_turn || !agent_is_own_process())
		return true;
	if (gives_way)
		wait_for(GIVE_WAY);
	has_turn = atomic_exchange(&exiting_process, agent.pid) != agent.pid;
	if (has_turn)
		return true;
	if (orderly_process == agent.pid)
		wait_for(PATIENCE);
	agent_finish();
	return orderly_process != agent.pid;
}

/* The other thread may be waiting for this one inside the driver, and CUPTI's handlers for it. */
static __attribute__((noreturn)) void end_without_handlers(int status)
{
	void (*flush_fortran)(const int *unit) = agent_real("_gfortran_flush_i4", NULL);

	if (flush_fortran)
		flush_fortran(NULL);
	fcloseall();
	_exit(status);
}

AGENT_EXPORT void exit(int status)
{
	if (!take_turn())
		end_without_handlers(status);
	REAL(exit)(status);
	__builtin_unreachable();
}

/* Its status is not known here, so it can only go on once its patience is spent. */
static void on_return_from_main(void *unused)
{
	take_turn();
}

/* A return from main bypasses the wrapper, but runs that thread's destructors first of all. */
static __attribute__((constructor)) void follow_main(void)
{
	if (gettid() == getpid())
		__cxa_thread_atexit_impl(on_return_from_main, NULL, &__dso_handle);
}
