#include "record/agent/sleeps.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>
#include <sys/utsname.h>

#include "record/agent/children.h"
#include "record/agent/sampler.h"

/* clang-format off */
#define RESTARTED_FUNCTIONS(X) \
	X(accept) X(accept4) X(connect) X(fdatasync) X(fgets) X(flock) X(fread) X(fsync) X(pclose) \
	X(pread) X(pread64) X(pthread_barrier_wait) X(pthread_cond_timedwait) X(pthread_cond_wait) \
	X(pthread_join) X(pthread_mutex_lock) X(pthread_rwlock_rdlock) X(pthread_rwlock_wrlock) \
	X(pwrite) X(pwrite64) X(read) X(readv) X(recv) X(recvfrom) X(recvmsg) X(sem_wait) X(send) \
	X(sendmsg) X(sendto) X(sigwait) X(wait) X(wait4) X(waitid) X(waitpid) X(write) X(writev)

/* These fail with EINTR after any handler, even one with SA_RESTART. */
#define INTERRUPTED_FUNCTIONS(X) \
	X(clock_nanosleep) X(epoll_pwait) X(epoll_wait) X(msgrcv) X(nanosleep) X(pause) X(poll) \
	X(ppoll) X(pselect) X(select) X(sem_timedwait) X(semop) X(sigsuspend) X(sigtimedwait) \
	X(sigwaitinfo) X(sleep) X(usleep)
/* clang-format on */

/* From here on a CPU timer's signal waits for the return to user mode, on x86-64 and on Arm. */
#define FIRST_PATIENT_KERNEL "5.16"

#define SIX_WORDS long a, long b, long c, long d, long e, long f

__thread struct registers sleep_call;

struct sleep_target {
	struct stub_target target;
	const char *name;
	long (*shielded)(SIX_WORDS); /* calls `real` with no tick due; NULL if none is needed */
	long (*real)(SIX_WORDS);
};

static bool ticks_interrupt_calls(void)
{
	struct utsname system;

	return !uname(&system) && strverscmp(system.release, FIRST_PATIENT_KERNEL) < 0;
}

/* Another library's function of the same name may take other arguments. */
static bool is_in_c_library(const void *function)
{
	Dl_info info;

	return dladdr(function, &info) &&
	       (strstr(info.dli_fname, "/libc.so") || strstr(info.dli_fname, "/libpthread.so"));
}

static void *resolve(struct stub_target *target, const void *caller)
{
	struct sleep_target *sleep = (struct sleep_target *)target;
	int saved_errno = errno;
	void *function = agent_real(sleep->name, NULL);

	/* Before glibc 2.36, RTLD_NEXT finds the obsolete condition variables first. */
	if (!strncmp(sleep->name, "pthread_cond_", strlen("pthread_cond_")) &&
	    function == dlvsym(RTLD_NEXT, sleep->name, MACHINE_OBSOLETE_VERSION))
		function = dlvsym(RTLD_NEXT, sleep->name, MACHINE_CONDITION_VERSION);
	sleep->real = function;
	if (sleep->shielded && ticks_interrupt_calls() && is_in_c_library(function))
		function = sleep->shielded;
	else if (process_events_wrapper(sleep->name) && is_in_c_library(function))
		function = process_events_wrapper(sleep->name);
	errno = saved_errno;
	target->function = function;
	return function;
}

static long call_shielded(const struct sleep_target *sleep, SIX_WORDS)
{
	uint64_t remaining = sampler_postpone();
	long result = sleep->real(a, b, c, d, e, f);

	sampler_catch_up(remaining);
	return result;
}

#define STUB(name, kind, shielded)                                                                 \
	__attribute__((used)) struct sleep_target stub_target_##name = {                           \
		{ NULL, resolve }, #name, shielded, NULL                                           \
	};                                                                                         \
	MACHINE_STUB(name, kind);

#define X(name) STUB(name, sleep, NULL)
RESTARTED_FUNCTIONS(X)
#undef X

#define X(name)                                                                                    \
	static long shield_##name(SIX_WORDS);                                                      \
	STUB(name, sleep, shield_##name)                                                           \
	static long shield_##name(SIX_WORDS)                                                       \
	{                                                                                          \
		return call_shielded(&stub_target_##name, a, b, c, d, e, f);                       \
	}
INTERRUPTED_FUNCTIONS(X)
#undef X

STUB(syscall, numbered, NULL)

void sleeps_start(void)
{
#define X(name) resolve(&stub_target_##name.target, NULL);
	RESTARTED_FUNCTIONS(X)
	INTERRUPTED_FUNCTIONS(X)
	X(syscall)
#undef X
}
