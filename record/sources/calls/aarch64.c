/*
 * The hook of -pg. Compilers call it like any function, after the prologue, with the routine's own
 * return address. It goes on to the hook behind it, so that gmon.out gets its call graph. That one
 * knows the routine by where it returns to, and so is entered by a jump.
 */
#include "record/agent/exports.h"
#include "record/agent/unwind/machine.h"
#include "record/sources/calls/counters.h"

/* Returns the hook behind. */
static __attribute__((used)) void *count(uintptr_t address)
{
	static void *_Atomic next;

	if (!calls_count_known(address))
		calls_count_new(address);
	if (!next)
		next = exports_next("_mcount");
	return next;
}

__asm__(".pushsection .text\n"
        ".globl _mcount\n"
        ".type _mcount, %function\n"
        ".p2align 4\n"
        "_mcount:\n"
        ".cfi_startproc\n" AARCH64_LANDING "	stp x0, x30, [sp, #-16]!\n"
        ".cfi_def_cfa_offset 16\n"
        ".cfi_offset x30, -8\n"
        "	sub x0, x30, #1\n"
        "	bl count\n"
        "	mov x17, x0\n"
        "	ldp x0, x30, [sp], #16\n"
        ".cfi_def_cfa_offset 0\n"
        ".cfi_restore x30\n"
        "	br x17\n"
        ".cfi_endproc\n"
        ".size _mcount, . - _mcount\n"
        ".popsection\n");
