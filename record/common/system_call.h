/*
 * System calls without the C library. Its functions set errno, some are cancellation points, and
 * other libraries hook them: UCX and libfabric take a lock in mmap, munmap and madvise.
 */
#ifndef ACCPROF_COMMON_SYSTEM_CALL_H
#define ACCPROF_COMMON_SYSTEM_CALL_H

#include <fcntl.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#if defined(__x86_64__)
static inline long machine_system_call(long number, long a, long b, long c, long d, long e, long f)
{
	register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;

	__asm__ volatile("syscall"
	                 : "+a"(number)
	                 : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
	                 : "rcx", "r11", "memory");
	return number;
}
#elif defined(__aarch64__)
static inline long machine_system_call(long number, long a, long b, long c, long d, long e, long f)
{
	register long x0 __asm__("x0") = a, x1 __asm__("x1") = b, x2 __asm__("x2") = c;
	register long x3 __asm__("x3") = d, x4 __asm__("x4") = e, x5 __asm__("x5") = f;
	register long x8 __asm__("x8") = number;

	__asm__ volatile("svc #0"
	                 : "+r"(x0)
	                 : "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5), "r"(x8)
	                 : "memory");
	return x0;
}
#endif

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

/* Reads a short file and ends it with a NUL. Returns its length, or as system_call() does. */
static inline long system_read_text(const char *path, char *text, size_t size)
{
	long file = system_call(SYS_openat, AT_FDCWD, path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	long length = file < 0 ? file : system_call(SYS_read, file, text, size - 1);

	text[length < 0 ? 0 : length] = '\0';
	if (file >= 0)
		system_call(SYS_close, file);
	return length;
}

#endif
