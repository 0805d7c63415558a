/*
 * The library that LD_PRELOAD names. It is an auxiliary filter for the agent: glibc's loader puts
 * the agent in front of it if it can, and goes on without it if not. musl's loader ignores the
 * request, where it would end a program into which the agent itself was preloaded.
 *
 * So this file must load anywhere. It is linked with no library, and calls only what every C
 * library has. Its one job is to tell of a process that the agent did not reach.
 */
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "record/agent/entry_points.h"
#include "record/common/environment.h"
#include "record/common/process_log.h"

/* NULL without the agent. */
#pragma weak accprof_openmp_start

/* The process that started this one may be unrecorded too, as a batch system's daemon is. */
static __attribute__((constructor)) void log_if_unrecorded(void)
{
	struct spool_process_event event;
	char host[HOST_NAME_MAX + 1], path[PATH_MAX];
	int saved_errno = errno;
	const char *spool;
	struct timespec now;

	if (accprof_openmp_start || !(spool = getenv(ENV_SPOOL)))
		return;
	clock_gettime(CLOCK_MONOTONIC, &now);
	event = (struct spool_process_event){ .kind = SPOOL_PROCESS_STARTED,
		                              .value = SPOOL_RUNS_WITHOUT_AGENT,
		                              .pid = getpid(),
		                              .time = now.tv_sec * UINT64_C(1000000000) +
		                                      now.tv_nsec };
	if (readlink("/proc/self/exe", event.name, sizeof(event.name) - 1) > 0 &&
	    !gethostname(host, sizeof(host)) &&
	    snprintf(path, sizeof(path), "%s/%s" SPOOL_LOG_SUFFIX, spool, host) < (int)sizeof(path))
		process_log_append(path, &event);
	errno = saved_errno;
}
