/*
 * The hooks of -pg. Compilers call them in a function's prologue, or before it with -mfentry, and
 * expect every register that can hold an argument to be left alone. Each goes on to the hook behind
 * it, so that gmon.out gets its call graph.
 */
#include <cpuid.h>

#include "record/agent/exports.h"
#include "record/sources/calls/counters.h"

/* SSE, AVX and the upper halves of AVX-512's first sixteen registers. */
#define VECTOR_STATE 0x46
/* Those parts of the standard XSAVE layout end before this. */
#define VECTOR_STATE_SIZE 2048

static __attribute__((used)) void *next_mcount, *next__mcount, *next___fentry__;

static __attribute__((noinline)) void count_new(uintptr_t address)
{
	if (!__atomic_load_n(&next___fentry__, __ATOMIC_ACQUIRE)) {
		next_mcount = exports_next("mcount");
		next__mcount = exports_next("_mcount");
		__atomic_store_n(&next___fentry__, exports_next("__fentry__"), __ATOMIC_RELEASE);
	}
	calls_count_new(address);
}

/* The first call of a function on a thread runs C library code, which may use any vector. */
static __attribute__((used, target("no-sse"))) void count(uintptr_t address)
{
	static int has_xsave = -1;
	_Alignas(64) uint64_t area[VECTOR_STATE_SIZE / sizeof(uint64_t)];
	volatile uint64_t *header = area + 64;

	if (calls_count_known(address))
		return;
	if (has_xsave < 0) {
		unsigned eax, ebx, ecx, edx;

		__cpuid(1, eax, ebx, ecx, edx);
		has_xsave = (ecx & bit_OSXSAVE) != 0;
	}
	if (!has_xsave) {
		__asm__ volatile("fxsave %0" : "=m"(area));
		count_new(address);
		__asm__ volatile("fxrstor %0" : : "m"(area));
		return;
	}
	for (int i = 0; i < 8; i++)
		header[i] = 0;
	__asm__ volatile("xsave %0" : "+m"(area) : "a"(VECTOR_STATE), "d"(0));
	count_new(address);
	__asm__ volatile("xrstor %0" : : "m"(area), "a"(VECTOR_STATE), "d"(0));
}

/* The stack is not always aligned in a prologue. r10 is the static chain of a nested function. */
__asm__(".pushsection .text\n"
        ".irp hook, mcount, _mcount, __fentry__\n"
        ".globl \\hook\n"
        ".type \\hook, @function\n"
        ".p2align 4\n"
        "\\hook:\n"
        "	.cfi_startproc\n"
        "	endbr64\n"
        "	call count_caller\n"
        "	jmp *next_\\hook(%rip)\n"
        "	.cfi_endproc\n"
        ".size \\hook, . - \\hook\n"
        ".endr\n"
        ".p2align 4\n"
        "count_caller:\n"
        "	.cfi_startproc\n"
        "	push %rbp\n"
        "	.cfi_def_cfa_offset 16\n"
        "	.cfi_offset %rbp, -16\n"
        "	mov %rsp, %rbp\n"
        "	.cfi_def_cfa_register %rbp\n"
        "	and $-16, %rsp\n"
        "	.irp register, rdi, rsi, rdx, rcx, r8, r9, rax, r10\n"
        "	push %\\register\n"
        "	.endr\n"
        "	mov 16(%rbp), %rdi\n"
        "	dec %rdi\n"
        "	call count\n"
        "	.irp register, r10, rax, r9, r8, rcx, rdx, rsi, rdi\n"
        "	pop %\\register\n"
        "	.endr\n"
        "	leave\n"
        "	.cfi_def_cfa %rsp, 8\n"
        "	.cfi_restore %rbp\n"
        "	ret\n"
        "	.cfi_endproc\n"
        ".popsection\n");
