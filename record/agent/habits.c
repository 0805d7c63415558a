/* What off_tick.c learns from a program's calls: whether it keeps time, or queues signals. */
#include <sys/time.h>
#include <unistd.h>

#include "record/agent/call_gate.h"
#include "record/agent/off_tick.h"
#include "record/agent/real.h"
#include "record/agent/watcher.h"

/* A clock of CPU time is read in the kernel, where only the gate lets a sample find the thread. */
#define READ_IN_KERNEL(function, ...)                                                              \
	({                                                                                         \
		struct thread *thread_ = gate_mark((const void *)REAL(function));                  \
		__auto_type result_ = REAL(function)(__VA_ARGS__);                                 \
		gate_count_time_requests(agent_thread, 1);                                         \
		gate_leave(thread_, 0);                                                            \
		result_;                                                                           \
	})

AGENT_EXPORT int clock_gettime(clockid_t clock, struct timespec *now)
{
	if (clock < 0 || clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID)
		return READ_IN_KERNEL(clock_gettime, clock, now);
	gate_count_time_requests(agent_thread, 1);
	return REAL(clock_gettime)(clock, now);
}

#if __GLIBC_PREREQ(2, 31)
typedef void time_zone;
#else
typedef struct timezone time_zone;
#endif

AGENT_EXPORT int gettimeofday(struct timeval *now, time_zone *zone)
{
	gate_count_time_requests(agent_thread, 1);
	return REAL(gettimeofday)(now, zone);
}

AGENT_EXPORT int timespec_get(struct timespec *now, int base)
{
	gate_count_time_requests(agent_thread, 1);
	return REAL(timespec_get)(now, base);
}

AGENT_EXPORT clock_t clock(void)
{
	return READ_IN_KERNEL(clock);
}

AGENT_EXPORT int getrusage(__rusage_who_t who, struct rusage *usage)
{
	return READ_IN_KERNEL(getrusage, who, usage);
}

AGENT_EXPORT int setitimer(__itimer_which_t which, const struct itimerval *schedule,
                           struct itimerval *before)
{
	int result = REAL(setitimer)(which, schedule, before);

	if (!result && schedule && timerisset(&schedule->it_interval))
		agent.has_interval_timer = true;
	return result;
}

AGENT_EXPORT useconds_t ualarm(useconds_t first, useconds_t interval)
{
	if (interval)
		agent.has_interval_timer = true;
	return REAL(ualarm)(first, interval);
}

static void count_queued_signal(void)
{
	if (++agent.queued_signals == QUEUED_SIGNALS_MAX)
		helper_wake(&watcher_helper);
}

AGENT_EXPORT int sigqueue(pid_t target, int number, const union sigval value)
{
	count_queued_signal();
	return REAL(sigqueue)(target, number, value);
}

AGENT_EXPORT int pthread_sigqueue(pthread_t target, int number, const union sigval value)
{
	count_queued_signal();
	return REAL(pthread_sigqueue)(target, number, value);
}
