/*
 * The constants and inline functions of machine.h, for AArch64. The instructions of pointer
 * authentication and BTI are written as the hints that they are, which any assembler takes and
 * which do nothing on a processor without them.
 */
#ifndef ACCPROF_AGENT_AARCH64_H
#define ACCPROF_AGENT_AARCH64_H

#include "record/common/aarch64_code.h"

/* The anchor is x19. A function with a realigned stack and an automatic array may use it so. */
enum { MACHINE_ANCHOR = 19, MACHINE_FP = 29, MACHINE_RETURN_COLUMN = 30, MACHINE_SP = 31 };

enum { MACHINE_HAS_LINK = true, MACHINE_MARKS_FAULTS = false };
enum { MACHINE_RED_ZONE = 0, MACHINE_FP_ALIGNMENT = 8, MACHINE_CODE_ALIGNMENT = 4 };
enum { MACHINE_PAGE_MIN = 4096, MACHINE_PAGE_MAX = 65536 };

#define MACHINE_SIGNAL_SLOT(name) (sizeof(siginfo_t) + offsetof(ucontext_t, uc_mcontext.name))
#define MACHINE_SIGNAL_PC MACHINE_SIGNAL_SLOT(pc)
#define MACHINE_SIGNAL_SP MACHINE_SIGNAL_SLOT(sp)
#define MACHINE_SIGNAL_FP MACHINE_SIGNAL_SLOT(regs[MACHINE_FP])
#define MACHINE_SIGNAL_ANCHOR MACHINE_SIGNAL_SLOT(regs[MACHINE_ANCHOR])
#define MACHINE_SIGNAL_LINK MACHINE_SIGNAL_SLOT(regs[MACHINE_RETURN_COLUMN])

/* A signal frame takes 4.6 kB, and up to twice that with SVE's longest vectors. */
enum { MACHINE_SIGNAL_ALIGNMENT = 16 };
enum { MACHINE_SIGNAL_STACK_ACCEPTED = 5120, MACHINE_SIGNAL_STACK_SAFE = 32768 };

/* There has only ever been one. */
#define MACHINE_OBSOLETE_VERSION "GLIBC_2.17"
#define MACHINE_CONDITION_VERSION "GLIBC_2.17"

#define MACHINE_VDSO_CLOCK "__kernel_clock_gettime"

/* `bti c`: where a call through a pointer may land, or a jump through x16 or x17. */
#define AARCH64_LANDING "hint #34\n"

#define MACHINE_STUB(name, kind)                                                                   \
	__asm__(".pushsection .text\n.p2align 2\n.globl " #name "\n"                               \
	        ".type " #name ", %function\n" #name ":\n"                                         \
	        ".cfi_startproc\n" AARCH64_LANDING "adrp x16, stub_target_" #name "\n"             \
	        "add x16, x16, :lo12:stub_target_" #name "\n"                                      \
	        "b machine_" #kind "_stub\n"                                                       \
	        ".cfi_endproc\n.size " #name ", . - " #name "\n.popsection\n")

/* That it claims to spoil the link register makes the compiler save that first. */
static inline __attribute__((always_inline)) struct registers machine_here(void)
{
	struct registers here;

	__asm__ volatile("mov %2, x29; mov %1, sp; adr %0, ."
	                 : "=r"(here.pc), "=r"(here.sp), "=r"(here.fp)
	                 :
	                 : "x30");
	return here;
}

static inline bool machine_relocates_address(uint32_t type)
{
	return type == R_AARCH64_GLOB_DAT || type == R_AARCH64_ABS64;
}

/* Without the barrier the counter may be read long before the instructions that precede it. */
static inline uint64_t machine_ticks(void)
{
	uint64_t ticks;

	__asm__ volatile("isb; mrs %0, cntvct_el0" : "=r"(ticks));
	return ticks;
}

/* Half a microsecond. The counter runs at anything from 24 MHz to 1 GHz. */
static inline uint64_t machine_ticks_of_reading(void)
{
	uint64_t frequency;

	__asm__("mrs %0, cntfrq_el0" : "=r"(frequency));
	return frequency / 2000000;
}

/* Here the hardware tells the other cores of a new page, without interrupting them. */
static inline void machine_touch(uint64_t *word)
{
}

static inline uintptr_t machine_strip(uintptr_t return_address)
{
	register uintptr_t link __asm__("x30") = return_address;

	__asm__("hint #7" : "+r"(link)); /* xpaclri */
	return link;
}

static inline struct registers machine_interrupted(const ucontext_t *context)
{
	const mcontext_t *saved = &context->uc_mcontext;

	return (struct registers){ saved->pc, saved->sp, saved->regs[MACHINE_FP] };
}

static inline uintptr_t machine_interrupted_anchor(const ucontext_t *context)
{
	return context->uc_mcontext.regs[MACHINE_ANCHOR];
}

static inline uintptr_t machine_interrupted_link(const ucontext_t *context)
{
	return context->uc_mcontext.regs[MACHINE_RETURN_COLUMN];
}

/* No register shows it, so the code must. Only the pc's own page is sure to be there. */
static inline bool machine_comes_from_call(const ucontext_t *context)
{
	uintptr_t pc = context->uc_mcontext.pc;

	return pc % MACHINE_PAGE_MIN && ((const uint32_t *)pc)[-1] == AARCH64_SYSTEM_CALL;
}

static inline long machine_call_result(const ucontext_t *context)
{
	return (long)context->uc_mcontext.regs[0];
}

static inline bool machine_comes_from_fault(const ucontext_t *context)
{
	return aarch64_accesses_memory(*(const uint32_t *)context->uc_mcontext.pc);
}

static inline int32_t machine_plt_frame_size(uintptr_t pc)
{
	return 0;
}

#endif
