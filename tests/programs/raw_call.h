/*
 * RAW_CALL(NUMBER, A, B, C, D): a system call by the instruction itself, which no function of the C
 * library sees. A macro, since an inlined function would keep its own row.
 */
#ifndef ACCPROF_TESTS_RAW_CALL_H
#define ACCPROF_TESTS_RAW_CALL_H

#include <sys/syscall.h>

#ifdef __aarch64__
#define RAW_CALL(number, a, b, c, d)                                                               \
	({                                                                                         \
		register long x0_ __asm__("x0") = (long)(a), x1_ __asm__("x1") = (long)(b);        \
		register long x2_ __asm__("x2") = (long)(c), x3_ __asm__("x3") = (long)(d);        \
		register long x8_ __asm__("x8") = (number);                                        \
		__asm__ volatile("svc #0"                                                          \
		                 : "+r"(x0_)                                                       \
		                 : "r"(x1_), "r"(x2_), "r"(x3_), "r"(x8_)                          \
		                 : "memory");                                                      \
		x0_;                                                                               \
	})
#else
#define RAW_CALL(number, a, b, c, d)                                                               \
	({                                                                                         \
		register long r10_ __asm__("r10") = (long)(d);                                     \
		long rax_ = (number);                                                              \
		__asm__ volatile("syscall"                                                         \
		                 : "+a"(rax_)                                                      \
		                 : "D"((long)(a)), "S"((long)(b)), "d"((long)(c)), "r"(r10_)       \
		                 : "rcx", "r11", "memory");                                        \
		rax_;                                                                              \
	})
#endif

#endif
