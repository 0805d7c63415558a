#include "record/agent/exit.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "record/agent/dynamic_symbols.h"
#include "record/agent/real.h"
#include "record/agent/state.h"
#include "record/common/system_call.h"

#define GIVE_WAY (50 * AGENT_MILLISECOND)
#define BRIEF_WAIT (100 * AGENT_MILLISECOND)
#define PATIENT_WAIT (5 * AGENT_SECOND)

enum { FLUSH_SECONDS = 2, FINISHING_HANDLERS = 4 };

extern void *__dso_handle;

/* Each of these names its process, since a child inherits them. */
static _Atomic pid_t patient_process, exiting_process, failing_process;

static bool (*handlers_would_hang)(void);
static atomic_uint latecomers;
static _Atomic pid_t finishing_thread;
static atomic_int failure;
static __thread bool gives_way, has_waited;

void exit_be_patient(bool (*is_stuck)(void))
{
	handlers_would_hang = is_stuck;
	patient_process = getpid();
}

void exit_give_way(void)
{
	gives_way = true;
}

static void wait_for(uint64_t length)
{
	struct timespec deadline = agent_timespec(agent_now() + length);

	while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &deadline, NULL) == EINTR)
		continue;
}

static bool take_turn_patiently(int status)
{
	if (status && (gives_way || exiting_process == agent.pid)) {
		failure = status;
		failing_process = agent.pid;
	}
	if (gives_way)
		wait_for(GIVE_WAY);
	if (atomic_exchange(&exiting_process, agent.pid) != agent.pid)
		return true;
	wait_for(++latecomers * PATIENT_WAIT);
	return !handlers_would_hang();
}

/* Returns whether the thread may run the handlers. */
static bool take_turn(int status)
{
	unsigned place;

	if (has_waited || !agent_is_own_process())
		return true;
	has_waited = true;
	if (patient_process == agent.pid)
		return take_turn_patiently(status);
	place = ++latecomers;
	if (place > FINISHING_HANDLERS)
		wait_for((place - FINISHING_HANDLERS) * BRIEF_WAIT);
	return true;
}

/* The first thread to get here would have ended the process by now, so the others wait for that. */
static void finish_at_exit(int status, void *unused)
{
	pid_t first = 0, self = system_call(SYS_gettid);

	if (agent_is_own_process() &&
	    !atomic_compare_exchange_strong(&finishing_thread, &first, self) && first != self)
		wait_for(BRIEF_WAIT);
	agent_finish();
	if (!status && failing_process == getpid())
		REAL(exit)(failure);
}

void exit_start(void)
{
	for (int i = 0; i < FINISHING_HANDLERS; i++)
		on_exit(finish_at_exit, NULL);
	at_quick_exit(agent_finish);
}

static void *flush_output(void *unused)
{
	void (*flush_fortran)(const int *unit);

	fflush(NULL);
	flush_fortran = agent_real("_gfortran_flush_i4", NULL);
	if (flush_fortran)
		flush_fortran(NULL);
	return NULL;
}

/* On another thread, since one that exits in mid-output keeps that file locked. */
static void flush_if_possible(void)
{
	struct timespec deadline;
	pthread_t flusher;

	clock_gettime(CLOCK_REALTIME, &deadline);
	deadline.tv_sec += FLUSH_SECONDS;
	if (!REAL(pthread_create)(&flusher, NULL, flush_output, NULL))
		pthread_timedjoin_np(flusher, NULL, &deadline);
}

AGENT_EXPORT void exit(int status)
{
	if (take_turn(status))
		REAL(exit)(status);
	flush_if_possible();
	_exit(status);
}

/* Its status is not known here, so it cannot end the process itself. */
static void on_return_from_main(void *unused)
{
	take_turn(0);
}

/* A return from main bypasses the wrapper, but runs that thread's destructors first of all. */
static __attribute__((constructor)) void follow_main(void)
{
	int (*at_thread_exit)(void (*destructor)(void *), void *object, void *library) =
		system_function("__cxa_thread_atexit_impl"); /* from glibc 2.18 */

	if (at_thread_exit && system_call(SYS_gettid) == getpid())
		at_thread_exit(on_return_from_main, NULL, &__dso_handle);
}
