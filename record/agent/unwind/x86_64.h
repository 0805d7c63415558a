/* The constants and inline functions of machine.h, for x86-64. */
#ifndef ACCPROF_AGENT_X86_64_H
#define ACCPROF_AGENT_X86_64_H

/*
 * The anchor is rbx, in which the loader's lazy binding and code from Intel's compilers keep the
 * stack pointer while they realign it.
 */
enum { MACHINE_ANCHOR = 3, MACHINE_FP = 6, MACHINE_SP = 7, MACHINE_RETURN_COLUMN = 16 };

enum { MACHINE_HAS_LINK = false, MACHINE_MARKS_FAULTS = true };
enum { MACHINE_RED_ZONE = 128, MACHINE_FP_ALIGNMENT = 16, MACHINE_CODE_ALIGNMENT = 1 };
enum { MACHINE_PAGE_MIN = 4096, MACHINE_PAGE_MAX = 4096 };

#define MACHINE_SIGNAL_SLOT(name) __builtin_offsetof(ucontext_t, uc_mcontext.gregs[REG_##name])
#define MACHINE_SIGNAL_PC MACHINE_SIGNAL_SLOT(RIP)
#define MACHINE_SIGNAL_SP MACHINE_SIGNAL_SLOT(RSP)
#define MACHINE_SIGNAL_FP MACHINE_SIGNAL_SLOT(RBP)
#define MACHINE_SIGNAL_ANCHOR MACHINE_SIGNAL_SLOT(RBX)
#define MACHINE_SIGNAL_LINK 0 /* there is none */

enum { MACHINE_SIGNAL_ALIGNMENT = 64 };
enum { MACHINE_SIGNAL_STACK_ACCEPTED = 2048, MACHINE_SIGNAL_STACK_SAFE = 16384 };

#define MACHINE_OBSOLETE_VERSION "GLIBC_2.2.5"
#define MACHINE_CONDITION_VERSION "GLIBC_2.3.2"

#define MACHINE_VDSO_CLOCK "__vdso_clock_gettime"

#define MACHINE_STUB(name, kind)                                                                   \
	__asm__(".pushsection .text\n.globl " #name "\n.type " #name ", @function\n" #name ":\n"   \
	        ".cfi_startproc\n"                                                                 \
	        "lea stub_target_" #name "(%rip), %r10\n"                                          \
	        "jmp machine_" #kind "_stub\n"                                                     \
	        ".cfi_endproc\n.size " #name ", . - " #name "\n.popsection\n")

static inline __attribute__((always_inline)) struct registers machine_here(void)
{
	struct registers here;

	__asm__ volatile("mov %%rbp, %2; mov %%rsp, %1; lea 0(%%rip), %0"
	                 : "=r"(here.pc), "=r"(here.sp), "=r"(here.fp));
	return here;
}

static inline bool machine_relocates_address(uint32_t type)
{
	return type == R_X86_64_GLOB_DAT || type == R_X86_64_64;
}

static inline uint64_t machine_ticks(void)
{
	return __builtin_ia32_rdtsc();
}

static inline uint64_t machine_ticks_of_reading(void)
{
	return 512;
}

static inline void machine_touch(uint64_t *word)
{
	__asm__ volatile("orq $0, %0" : "+m"(*word) : : "cc", "memory");
}

static inline uintptr_t machine_strip(uintptr_t return_address)
{
	return return_address;
}

static inline struct registers machine_interrupted(const ucontext_t *context)
{
	const greg_t *saved = context->uc_mcontext.gregs;

	return (struct registers){ saved[REG_RIP], saved[REG_RSP], saved[REG_RBP] };
}

static inline uintptr_t machine_interrupted_anchor(const ucontext_t *context)
{
	return context->uc_mcontext.gregs[REG_RBX];
}

static inline uintptr_t machine_interrupted_link(const ucontext_t *context)
{
	return 0;
}

/* `syscall` leaves its return address in rcx. */
static inline bool machine_comes_from_call(const ucontext_t *context)
{
	return context->uc_mcontext.gregs[REG_RCX] == context->uc_mcontext.gregs[REG_RIP];
}

static inline long machine_call_result(const ucontext_t *context)
{
	return context->uc_mcontext.gregs[REG_RAX];
}

static inline bool machine_comes_from_fault(const ucontext_t *context)
{
	const greg_t resume_flag = 1 << 16;

	return context->uc_mcontext.gregs[REG_EFL] & resume_flag;
}

/* An entry pushes one word, 11 bytes into its 16. */
static inline int32_t machine_plt_frame_size(uintptr_t pc)
{
	return (pc & 15) >= 11 ? 16 : 8;
}

#endif
