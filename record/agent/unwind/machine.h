/*
 * What the agent's core knows about the processor, but for common/system_call.h. Each architecture
 * has a header with its constants and inline functions, and a C file with the others.
 *
 *   MACHINE_SP, _FP, _ANCHOR   DWARF's numbers of the registers that a walk follows
 *   MACHINE_RETURN_COLUMN      and of the return address
 *   MACHINE_HAS_LINK           whether a call leaves its return address in a link register
 *   MACHINE_MARKS_FAULTS       whether a signal's context shows that it follows a page fault
 *   MACHINE_*_ALIGNMENT        of a frame pointer, an instruction and a signal frame
 *   MACHINE_RED_ZONE           bytes below the stack pointer that a function may use
 *   MACHINE_SIGNAL_PC, ...     where a signal frame keeps the interrupted registers, counted from
 *                              the stack pointer of the code that a handler returns to
 *   MACHINE_SIGNAL_STACK_*     what the kernel accepts as a signal stack, and what holds a sample
 *                              on top of a handler of the program's
 *   MACHINE_PAGE_MIN, _MAX     the kernel chooses between these; see memory_page_size()
 *   MACHINE_*_VERSION          the two symbol versions of pthread_cond_wait
 */
#ifndef ACCPROF_AGENT_MACHINE_H
#define ACCPROF_AGENT_MACHINE_H

#include <elf.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <ucontext.h>

enum { MACHINE_STACK_ALIGNMENT = 16 };

struct registers {
	uintptr_t pc, sp, fp;
};

/* Where a stub goes. While `function` is NULL, `resolve` says. */
struct stub_target {
	void *_Atomic function;
	void *(*resolve)(struct stub_target *target, const void *caller);
};

/*
 * MACHINE_STUB(name, kind) exports `name` as a stub that jumps on, by the struct stub_target at
 * `stub_target_NAME`. It has no frame and changes no argument, so it fits any prototype. Its `kind`
 * is `plain`, or `sleep` to note its caller's registers in sleep_call, or `numbered`, which is like
 * `sleep` but for the numbers in numbered_calls_followed.
 */

/* The calling function's registers, at a place where its return address is on the stack. */
static inline struct registers machine_here(void);

/* Whether the relocation stores a symbol's address, other than for a call. */
static inline bool machine_relocates_address(uint32_t type);

/* The processor's time counter, in units of its own. */
static inline uint64_t machine_ticks(void);
/* A reading of the clock that took more of them than this was interrupted. */
static inline uint64_t machine_ticks_of_reading(void);

/*
 * Writes a word without changing it, ahead of a look into a sparse table. A fresh page that is read
 * first faults again when written, and that second fault can interrupt every core of the process.
 */
static inline void machine_touch(uint64_t *word);

/* A saved return address, without the signature that pointer authentication puts into it. */
static inline uintptr_t machine_strip(uintptr_t return_address);

/* The registers that a signal interrupted. The last two are 0 where there is no such register. */
static inline struct registers machine_interrupted(const ucontext_t *context);
static inline uintptr_t machine_interrupted_anchor(const ucontext_t *context);
static inline uintptr_t machine_interrupted_link(const ucontext_t *context);

/* Whether a signal was taken on the way back from a system call, and what that returned. */
static inline bool machine_comes_from_call(const ucontext_t *context);
static inline long machine_call_result(const ucontext_t *context);
/* The same for a page fault. Without MACHINE_MARKS_FAULTS, true means only that it may have been.
 */
static inline bool machine_comes_from_fault(const ucontext_t *context);

/* Makes a signal frame ready for being moved by that many bytes. */
void machine_move_context(ucontext_t *context, ptrdiff_t distance);
/*
 * A handler that calls signal_stack_move_frame(), and jumps to the program's in the moved frame.
 * It passes no context if it was called as a plain function, and not by the kernel.
 */
void machine_signal_entry(int number);
/* Where a handler returns to. Debuggers know such code by the "sigaction" in its name. */
void machine_sigaction_return(void);

/* Calls a function, which may be variadic, with `count` words. The array has at least eight. */
void machine_call(const void *function, const uintptr_t *words, size_t count);

/* What follows reads code, from `start` or `function` up to `end` at most. */

/* Whether the code at `pc` is where a handler returns to, though no unwind table says so. */
bool machine_is_signal_return(uintptr_t start, uintptr_t end, uintptr_t pc);
/* Whether a call ends at `address`. `target` is where it goes, or 0 if through a pointer. */
bool machine_call_before(uintptr_t address, uintptr_t function, uintptr_t *target);
/* The address of the pointer through which a linkage table entry jumps, or 0 if it is none. */
uintptr_t machine_linkage_slot(uintptr_t start, uintptr_t end);
/* Whether the code has a jump to `target`, as for a tail call. */
bool machine_jumps_to(uintptr_t start, uintptr_t end, uintptr_t target);

/* For unwind tables: the size of a linkage table entry's frame, where an expression gives it. */
static inline int32_t machine_plt_frame_size(uintptr_t pc);
/* Likewise the value of a register that never changes, by DWARF's number. False for any other. */
bool machine_constant_register(uint64_t number, int64_t *value);

#if defined(__x86_64__)
#include "record/agent/unwind/x86_64.h"
#elif defined(__aarch64__)
#include "record/agent/unwind/aarch64.h"
#else
#error "The agent supports x86-64 and AArch64; see record/agent/unwind/machine.h."
#endif

#endif
