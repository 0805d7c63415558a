#include "record/agent/exit.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "record/agent/real.h"
#include "record/agent/state.h"

#define GIVE_WAY (50 * AGENT_MILLISECOND)
#define BRIEF_WAIT (100 * AGENT_MILLISECOND)
#define PATIENT_WAIT (5 * AGENT_SECOND)

enum { FLUSH_SECONDS = 2 };

extern void *__dso_handle;
int __cxa_thread_atexit_impl(void (*destructor)(void *), void *object, void *library);

/* Each of these names its process, since a child inherits them. */
static _Atomic pid_t patient_process, exiting_process, failing_process;

static bool (*handlers_would_hang)(void);
static atomic_uint latecomers;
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

/* Returns whether the thread may run the handlers. */
static bool take_turn(int status)
{
	bool patient = patient_process == agent.pid;

	if (has_waited || !agent_is_own_process())
		return true;
	has_waited = true;
	if (status && (gives_way || exiting_process == agent.pid)) {
		failure = status;
		failing_process = agent.pid;
	}
	if (gives_way)
		wait_for(GIVE_WAY);
	if (atomic_exchange(&exiting_process, agent.pid) != agent.pid)
		return true;
	wait_for(++latecomers * (patient ? PATIENT_WAIT : BRIEF_WAIT));
	return !patient || !handlers_would_hang();
}

void exit_keep_failure(int status)
{
	if (!status && failing_process == getpid())
		REAL(exit)(failure);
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
	if (gettid() == getpid())
		__cxa_thread_atexit_impl(on_return_from_main, NULL, &__dso_handle);
}
