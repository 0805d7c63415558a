#include "record/agent/sleeps.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>
#include <sys/utsname.h>

#include "record/agent/call_gate.h"
#include "record/agent/children.h"
#include "record/agent/dynamic_symbols.h"

/* clang-format off */
/* A signal whose handler has SA_RESTART does not change what these do. */
#define RESTARTED_FUNCTIONS(X) \
	X(fdatasync) X(fgets) X(flock) X(fread) X(fsync) X(pclose) X(pthread_barrier_wait) \
	X(pthread_join) X(pthread_mutex_lock) X(pthread_rwlock_rdlock) X(pthread_rwlock_wrlock) \
	X(sigwait) X(wait) X(wait4) X(waitid) X(waitpid)

/*
 * It can make these do only a part of their work, or fail on a socket with a timeout. The waits for
 * other threads are here because a program may keep time by them.
 */
#define GATED_FUNCTIONS(X) \
	X(__pread64_chk) X(__pread_chk) X(__read_chk) X(__recv_chk) X(__recvfrom_chk) X(accept) \
	X(accept4) X(connect) X(copy_file_range) X(fallocate) X(fallocate64) X(getrandom) X(ioctl) \
	X(posix_fallocate) X(posix_fallocate64) X(pread) X(pread64) X(preadv) X(preadv2) \
	X(preadv64) X(preadv64v2) X(pthread_cond_clockwait) X(pthread_cond_timedwait) \
	X(pthread_cond_wait) X(pwrite) X(pwrite64) X(pwritev) X(pwritev2) X(pwritev64) \
	X(pwritev64v2) X(read) X(readv) X(recv) X(recvfrom) X(recvmmsg) X(recvmsg) X(sem_wait) \
	X(send) X(sendfile) X(sendfile64) X(sendmmsg) X(sendmsg) X(sendto) X(splice) X(tee) \
	X(vmsplice) X(write) X(writev)

/* These fail with EINTR after any handler. */
#define INTERRUPTED_FUNCTIONS(X) \
	X(__poll_chk) X(__ppoll_chk) X(aio_suspend) X(aio_suspend64) X(clock_nanosleep) \
	X(epoll_pwait) X(epoll_pwait2) X(epoll_wait) X(msgrcv) X(msgsnd) X(nanosleep) X(pause) \
	X(poll) X(ppoll) X(pselect) X(select) X(sem_clockwait) X(sem_timedwait) X(semop) \
	X(semtimedop) X(sigsuspend) X(sigtimedwait) X(sigwaitinfo) X(sleep) X(thrd_sleep) X(usleep)
/* clang-format on */

/* From here on a CPU timer's signal waits for the return to user mode, on x86-64 and on Arm. */
#define FIRST_PATIENT_KERNEL "5.16"

/* As many as syscall() takes. A function that takes fewer is not troubled by the rest. */
#define SEVEN_WORDS long a, long b, long c, long d, long e, long f, long g

__thread struct registers sleep_call;

struct sleep_target {
	struct stub_target target;
	const char *name;
	long (*gated)(SEVEN_WORDS); /* calls `real`; NULL if that needs no gate */
	long (*real)(SEVEN_WORDS);
};

static bool ticks_interrupt_calls, has_ungated;

/* Another library's function of the same name may take other arguments. */
static bool is_in_c_library(const char *name, const void *function)
{
	Dl_info info;

	return function == system_function(name) ||
	       (dladdr(function, &info) &&
	        (strstr(info.dli_fname, "/libc.so") || strstr(info.dli_fname, "/libpthread.so") ||
	         strstr(info.dli_fname, "/librt.so")));
}

static void *resolve(struct stub_target *target, const void *caller)
{
	struct sleep_target *sleep = (struct sleep_target *)target;
	int saved_errno = errno;
	void *function = agent_real(sleep->name, NULL);
	void *wrapper = sleep->gated ?: process_events_wrapper(sleep->name);

	/* Before glibc 2.36, RTLD_NEXT finds the obsolete condition variables first. */
	if (function && !strncmp(sleep->name, "pthread_cond_", strlen("pthread_cond_")) &&
	    function == dlvsym(RTLD_NEXT, sleep->name, MACHINE_OBSOLETE_VERSION))
		function = dlvsym(RTLD_NEXT, sleep->name, MACHINE_CONDITION_VERSION);
	sleep->real = function;
	if (function && wrapper && is_in_c_library(sleep->name, function))
		function = wrapper;
	else if (function && sleep->gated)
		has_ungated = true;
	errno = saved_errno;
	target->function = function;
	return function;
}

static inline long call_gated(const struct sleep_target *sleep, SEVEN_WORDS)
{
	struct thread *thread = gate_enter((const void *)sleep->real);
	long result = sleep->real(a, b, c, d, e, f, g);

	gate_leave(thread, result);
	return result;
}

static long call_shielded(const struct sleep_target *sleep, SEVEN_WORDS)
{
	uint64_t remaining = ticks_interrupt_calls ? sampler_postpone() : 0;
	long result;

	gate_count_time_requests(agent_thread, TIME_REQUESTS_OF_A_SLEEP);
	result = call_gated(sleep, a, b, c, d, e, f, g);
	if (ticks_interrupt_calls)
		sampler_catch_up(remaining);
	return result;
}

#define STUB(name, kind, gated)                                                                    \
	__attribute__((used)) struct sleep_target stub_target_##name = {                           \
		{ NULL, resolve }, #name, gated, NULL                                              \
	};                                                                                         \
	MACHINE_STUB(name, kind);

#define GATED_STUB(name, kind, call)                                                               \
	static long gated_##name(SEVEN_WORDS);                                                     \
	STUB(name, kind, gated_##name)                                                             \
	static long gated_##name(SEVEN_WORDS)                                                      \
	{                                                                                          \
		return call(&stub_target_##name, a, b, c, d, e, f, g);                             \
	}

#define X(name) STUB(name, sleep, NULL)
RESTARTED_FUNCTIONS(X)
#undef X

#define X(name) GATED_STUB(name, sleep, call_gated)
GATED_FUNCTIONS(X)
#undef X

#define X(name) GATED_STUB(name, sleep, call_shielded)
INTERRUPTED_FUNCTIONS(X)
#undef X

GATED_STUB(syscall, numbered, call_gated)

void sleeps_start(void)
{
	struct utsname system;

	agent.in_c_library = system_function("gnu_get_libc_version");
	ticks_interrupt_calls =
		!uname(&system) && strverscmp(system.release, FIRST_PATIENT_KERNEL) < 0;
#define X(name) resolve(&stub_target_##name.target, NULL);
	RESTARTED_FUNCTIONS(X)
	GATED_FUNCTIONS(X)
	INTERRUPTED_FUNCTIONS(X)
	X(syscall)
#undef X
}

bool sleeps_are_gated(void)
{
	return !has_ungated;
}
