#include "record/agent/perf_event.h"

#include <fcntl.h>
#include <linux/perf_event.h>

#include "record/agent/sample_signal.h"
#include "record/common/system_call.h"

/*
 * If the event's signal finds the user's queue of signals full, the kernel sends a fatal SIGIO
 * instead. Each thread's timer takes a place in that queue, which all of a user's jobs share.
 */
enum { LEAST_QUEUE = 1024 };

static int open_event(pid_t tid, uint64_t period)
{
	struct perf_event_attr wanted = { .size = sizeof(wanted),
		                          .type = PERF_TYPE_SOFTWARE,
		                          .config = PERF_COUNT_SW_TASK_CLOCK,
		                          .sample_period = period,
		                          .exclude_kernel = 1,
		                          .exclude_hv = 1 };

	if (system_limit(RLIMIT_SIGPENDING) < LEAST_QUEUE)
		return -1;
	return system_call(SYS_perf_event_open, &wanted, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

bool perf_event_is_allowed(void)
{
	int event = open_event(0, AGENT_SECOND);

	if (event >= 0)
		system_call(SYS_close, event);
	return event >= 0;
}

int perf_event_start(pid_t tid, uint64_t period)
{
	struct f_owner_ex owner = { F_OWNER_TID, tid };
	int event = open_event(tid, period);

	if (event < 0)
		return -1;
	/* Half of the descriptors are left for the watcher's files. */
	if ((uint64_t)event < system_limit(RLIMIT_NOFILE) / 2 &&
	    !system_call(SYS_fcntl, event, F_SETOWN_EX, &owner) &&
	    !system_call(SYS_fcntl, event, F_SETSIG, SAMPLE_SIGNAL) &&
	    !system_call(SYS_fcntl, event, F_SETFL, O_ASYNC))
		return event;
	system_call(SYS_close, event);
	return -1;
}

void perf_event_set_period(int event, uint64_t period)
{
	system_call(SYS_ioctl, event, PERF_EVENT_IOC_PERIOD, &period);
}
