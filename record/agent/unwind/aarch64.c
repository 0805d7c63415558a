/* The functions of machine.h, for AArch64. x9 to x17 carry no argument, so stubs may use them. */
#include "record/agent/unwind/machine.h"

#include <sys/prctl.h>

#include "record/common/system_call.h"

#define MOVE_SIGRETURN UINT32_C(0xd2801168) /* mov x8, #139 */

/* The shared tails of MACHINE_STUB. They are entered with x16 at its struct stub_target. */
__asm__(".pushsection .text\n"
        ".p2align 2\n"
        ".globl machine_numbered_stub, machine_sleep_stub, machine_plain_stub\n"
        ".hidden machine_numbered_stub, machine_sleep_stub, machine_plain_stub\n"
        ".type machine_numbered_stub, %function\n"
        "machine_numbered_stub:\n"
        ".cfi_startproc\n"
        "	cmp x0, #512\n"
        "	b.hs machine_sleep_stub\n"
        "	adrp x9, numbered_calls_followed\n"
        "	add x9, x9, :lo12:numbered_calls_followed\n"
        "	ldrb w9, [x9, x0]\n"
        "	cbz w9, machine_sleep_stub\n"
        "	b numbered_call_follow\n"
        "machine_sleep_stub:\n"
        "	adrp x9, :gottprel:sleep_call\n"
        "	ldr x9, [x9, #:gottprel_lo12:sleep_call]\n"
        "	mrs x10, tpidr_el0\n"
        "	add x9, x9, x10\n"
        "	mov x10, sp\n"
        "	str x29, [x9, #16]\n"
        "	stp x30, x10, [x9]\n"
        "machine_plain_stub:\n"
        "	ldar x17, [x16]\n" /* a wrapper then sees what `resolve` stored for it */
        "	cbz x17, 1f\n"
        "	br x17\n"
        "1:	stp x29, x30, [sp, #-224]!\n"
        ".cfi_def_cfa_offset 224\n"
        ".cfi_offset x29, -224\n"
        ".cfi_offset x30, -216\n"
        "	mov x29, sp\n"
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7\n"
        "	str q\\n, [sp, #16 + 16 * \\n]\n"
        ".endr\n"
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8\n"
        "	str x\\n, [sp, #144 + 8 * \\n]\n"
        ".endr\n"
        "	mov x0, x16\n"
        "	mov x1, x30\n"
        "	ldr x17, [x16, #8]\n"
        "	blr x17\n"
        "	mov x17, x0\n"
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7\n"
        "	ldr q\\n, [sp, #16 + 16 * \\n]\n"
        ".endr\n"
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8\n"
        "	ldr x\\n, [sp, #144 + 8 * \\n]\n"
        ".endr\n"
        "	ldp x29, x30, [sp], #224\n"
        ".cfi_def_cfa_offset 0\n"
        ".cfi_restore x29\n"
        ".cfi_restore x30\n"
        "	br x17\n"
        ".cfi_endproc\n"
        ".size machine_numbered_stub, . - machine_numbered_stub\n"
        ".popsection\n");

__asm__(".pushsection .text\n"
        ".p2align 2\n"
        ".globl machine_call\n"
        ".hidden machine_call\n"
        ".type machine_call, %function\n"
        "machine_call:\n"
        ".cfi_startproc\n"
        "	stp x29, x30, [sp, #-16]!\n"
        ".cfi_def_cfa_offset 16\n"
        ".cfi_offset x29, -16\n"
        ".cfi_offset x30, -8\n"
        "	mov x29, sp\n"
        ".cfi_def_cfa_register x29\n"
        "	mov x17, x0\n"
        "	mov x9, x1\n"
        "	subs x2, x2, #8\n" /* the words that go on the stack */
        "	b.ls 2f\n"
        "	sub x10, x29, x2, lsl #3\n"
        "	and sp, x10, #-16\n"
        "	add x10, x9, #64\n"
        "1:	subs x2, x2, #1\n"
        "	ldr x11, [x10, x2, lsl #3]\n"
        "	str x11, [sp, x2, lsl #3]\n"
        "	b.ne 1b\n"
        "2:	ldp x0, x1, [x9]\n"
        "	ldp x2, x3, [x9, #16]\n"
        "	ldp x4, x5, [x9, #32]\n"
        "	ldp x6, x7, [x9, #48]\n"
        "	blr x17\n"
        "	mov sp, x29\n"
        "	ldp x29, x30, [sp], #16\n"
        ".cfi_def_cfa sp, 0\n"
        ".cfi_restore x29\n"
        ".cfi_restore x30\n"
        "	ret\n"
        ".cfi_endproc\n"
        ".size machine_call, . - machine_call\n"
        ".popsection\n");

/* The kernel passes the context only under SA_SIGINFO, so its frames are known by their return. */
static __attribute__((used)) ucontext_t *context_in(siginfo_t *frame, uintptr_t link)
{
	return *(const uint32_t *)link == MOVE_SIGRETURN &&
	                       machine_is_signal_return(link, link + 8, link)
	               ? (ucontext_t *)(frame + 1)
	               : NULL;
}

/* x29 points into a signal frame too: at a copy of the interrupted x29 and x30. */
__asm__(".pushsection .text.machine_signal_entry, \"ax\", %progbits\n"
        ".p2align 2\n"
        ".globl machine_signal_entry, machine_sigaction_return\n"
        ".hidden machine_signal_entry, machine_sigaction_return\n"
        ".type machine_signal_entry, %function\n"
        "machine_signal_entry:\n"
        ".cfi_startproc\n" AARCH64_LANDING "	stp x0, x1, [sp, #-32]!\n"
        ".cfi_def_cfa_offset 32\n"
        "	stp x2, x30, [sp, #16]\n"
        ".cfi_offset x30, -8\n"
        "	add x0, sp, #32\n"
        "	mov x1, x30\n"
        "	bl context_in\n"
        "	mov x1, x0\n"
        "	add x0, sp, #32\n"
        "	bl signal_stack_move_frame\n"
        "	mov x9, x0\n"
        "	ldp x2, x30, [sp, #16]\n"
        ".cfi_restore x30\n"
        "	ldp x0, x1, [sp], #32\n"
        ".cfi_def_cfa_offset 0\n"
        ".irp register, x1, x2, x29, sp\n"
        "	add \\register, \\register, x9\n"
        ".endr\n"
        "	adrp x16, signal_stack_handlers\n"
        "	add x16, x16, :lo12:signal_stack_handlers\n"
        "	ldr x17, [x16, w0, uxtw #3]\n"
        "	br x17\n"
        ".cfi_endproc\n"
        ".size machine_signal_entry, . - machine_signal_entry\n"
        "	nop\n" /* unwinders look just before a return address */
        ".type machine_sigaction_return, %function\n"
        "machine_sigaction_return:\n"
        "	mov x8, #139\n" /* rt_sigreturn */
        "	svc #0\n"
        ".size machine_sigaction_return, . - machine_sigaction_return\n"
        ".popsection\n");

/* After the registers come records. One points to the further ones that long vectors need. */
void machine_move_context(ucontext_t *context, ptrdiff_t distance)
{
	enum { POINTS_TO_MORE = 0x45585401 /* EXTRA_MAGIC */ };
	struct __attribute__((may_alias)) {
		uint32_t magic, size;
		uint64_t more;
	} *record = (void *)context->uc_mcontext.__reserved;

	for (; record->magic; record = (void *)((char *)record + record->size))
		if (record->magic == POINTS_TO_MORE)
			record->more += distance;
}

/* `pc` may be at either instruction, or be a return address less one. */
bool machine_is_signal_return(uintptr_t start, uintptr_t end, uintptr_t pc)
{
	uintptr_t next = (pc + 3) & ~(uintptr_t)3;

	for (uintptr_t at = pc == next ? pc - 4 : next; at <= next; at += 4)
		if (at >= start && at + 8 <= end && ((const uint32_t *)at)[0] == MOVE_SIGRETURN &&
		    ((const uint32_t *)at)[1] == AARCH64_SYSTEM_CALL)
			return true;
	return false;
}

bool machine_call_before(uintptr_t address, uintptr_t function, uintptr_t *target)
{
	uint32_t code;

	if (address % 4 || address - function < 4)
		return false;
	code = ((const uint32_t *)address)[-1];
	*target = aarch64_is_call(code) ? aarch64_target(code, address - 4) : 0;
	return *target || aarch64_is_indirect_call(code);
}

uintptr_t machine_linkage_slot(uintptr_t start, uintptr_t end)
{
	if (start % 4 || end - start < AARCH64_LINKAGE_LENGTH * sizeof(uint32_t))
		return 0;
	return aarch64_linkage_slot((const uint32_t *)start, start);
}

bool machine_jumps_to(uintptr_t start, uintptr_t end, uintptr_t target)
{
	for (const uint32_t *code = (const uint32_t *)start; (uintptr_t)(code + 1) <= end; code++)
		if (aarch64_is_jump(*code) && aarch64_target(*code, (uintptr_t)code) == target)
			return true;
	return false;
}

/* A frame that holds SVE's vectors is measured in their length, which VG gives in words. */
bool machine_constant_register(uint64_t number, int64_t *value)
{
	enum { VG = 46 };
	long length = number == VG ? system_call(SYS_prctl, PR_SVE_GET_VL) : -1;

	*value = (length & PR_SVE_VL_LEN_MASK) / 8;
	return length > 0;
}
