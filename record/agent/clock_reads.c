/* Counts a program's readings of the clock, which tell off_tick.c that it keeps time. */
#include <sys/time.h>
#include <sys/times.h>

#include "record/agent/call_gate.h"
#include "record/agent/real.h"

/* A clock of CPU time is read in the kernel, where only the gate lets a sample find the thread. */
#define READ_IN_KERNEL(function, ...)                                                              \
	({                                                                                         \
		struct thread *thread_ = gate_enter();                                             \
		__auto_type result_ = REAL(function)(__VA_ARGS__);                                 \
		gate_count_time_requests(thread_, 1);                                              \
		gate_leave(thread_, (const void *)REAL(function));                                 \
		result_;                                                                           \
	})

AGENT_EXPORT int clock_gettime(clockid_t clock, struct timespec *now)
{
	if (clock < 0 || clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID)
		return READ_IN_KERNEL(clock_gettime, clock, now);
	gate_count_time_requests(agent_thread, 1);
	return REAL(clock_gettime)(clock, now);
}

AGENT_EXPORT int gettimeofday(struct timeval *now, void *zone)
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
