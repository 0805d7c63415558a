/*
 * System calls without the C library. Its functions set errno, some are cancellation points, and
 * other libraries hook them: UCX and libfabric take a lock in mmap, munmap and madvise.
 */
#ifndef ACCPROF_AGENT_SYSTEM_CALL_H
#define ACCPROF_AGENT_SYSTEM_CALL_H

#include <sys/resource.h>
#include <sys/syscall.h>

#include "record/agent/unwind/machine.h"

/* system_call(SYS_close, file): returns the result, or minus the error's number. Signal-safe. */
#define system_call(...) SYSTEM_CALL_OF_SIX(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define SYSTEM_CALL_OF_SIX(number, a, b, c, d, e, f, ...)                                          \
	machine_system_call(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e),         \
	                    (long)(f))

/* The soft limit, as `ulimit` shows it. */
static inline uint64_t system_limit(int resource)
{
	struct rlimit limit = { RLIM_INFINITY, RLIM_INFINITY };

	system_call(SYS_prlimit64, 0, resource, NULL, &limit);
	return limit.rlim_cur;
}

#endif
