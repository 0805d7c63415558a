/* The functions of machine.h, for x86-64. */
#include "record/agent/unwind/machine.h"

#include <string.h>

/* The shared tails of MACHINE_STUB. They are entered with r10 at its struct stub_target. */
__asm__(".pushsection .text\n"
        ".globl machine_numbered_stub, machine_sleep_stub, machine_plain_stub\n"
        ".hidden machine_numbered_stub, machine_sleep_stub, machine_plain_stub\n"
        ".type machine_numbered_stub, @function\n"
        "machine_numbered_stub:\n"
        ".cfi_startproc\n"
        "	cmp $512, %rdi\n"
        "	jae machine_sleep_stub\n"
        "	lea numbered_calls_followed(%rip), %r11\n"
        "	cmpb $0, (%r11, %rdi)\n"
        "	jne numbered_call_follow\n"
        "machine_sleep_stub:\n"
        "	mov sleep_call@gottpoff(%rip), %r11\n"
        "	mov %rbp, %fs:16(%r11)\n"
        "	mov %rsp, %fs:8(%r11)\n"
        "	addq $8, %fs:8(%r11)\n"
        "	push (%rsp)\n"
        ".cfi_adjust_cfa_offset 8\n"
        "	pop %fs:(%r11)\n"
        ".cfi_adjust_cfa_offset -8\n"
        "machine_plain_stub:\n"
        "	mov (%r10), %r11\n"
        "	test %r11, %r11\n"
        "	jz 1f\n"
        "	jmp *%r11\n"
        "1:	mov (%rsp), %r11\n"
        ".irp register, rax, rdi, rsi, rdx, rcx, r8, r9\n"
        "	push %\\register\n"
        ".cfi_adjust_cfa_offset 8\n"
        ".endr\n"
        "	sub $128, %rsp\n"
        ".cfi_adjust_cfa_offset 128\n"
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7\n"
        "	movups %xmm\\n, 16 * \\n(%rsp)\n"
        ".endr\n"
        "	mov %r10, %rdi\n"
        "	mov %r11, %rsi\n"
        "	call *8(%r10)\n"
        "	mov %rax, %r11\n"
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7\n"
        "	movups 16 * \\n(%rsp), %xmm\\n\n"
        ".endr\n"
        "	add $128, %rsp\n"
        ".cfi_adjust_cfa_offset -128\n"
        ".irp register, r9, r8, rcx, rdx, rsi, rdi, rax\n"
        "	pop %\\register\n"
        ".cfi_adjust_cfa_offset -8\n"
        ".endr\n"
        "	jmp *%r11\n"
        ".cfi_endproc\n"
        ".size machine_numbered_stub, . - machine_numbered_stub\n"
        ".popsection\n");

__asm__(".pushsection .text\n"
        ".globl machine_call\n"
        ".hidden machine_call\n"
        ".type machine_call, @function\n"
        "machine_call:\n"
        ".cfi_startproc\n"
        "	push %rbp\n"
        ".cfi_adjust_cfa_offset 8\n"
        ".cfi_offset %rbp, -16\n"
        "	mov %rsp, %rbp\n"
        ".cfi_def_cfa_register %rbp\n"
        "	mov %rdi, %r11\n"
        "	mov %rsi, %r10\n"
        "	cmp $6, %rdx\n"
        "	jbe 2f\n"
        "	test $1, %dl\n" /* the stack must end at a multiple of 16 */
        "	jz 1f\n"
        "	push %rax\n"
        "1:	push -8(%r10, %rdx, 8)\n"
        "	dec %rdx\n"
        "	cmp $6, %rdx\n"
        "	ja 1b\n"
        "2:	mov (%r10), %rdi\n"
        "	mov 8(%r10), %rsi\n"
        "	mov 16(%r10), %rdx\n"
        "	mov 24(%r10), %rcx\n"
        "	mov 32(%r10), %r8\n"
        "	mov 40(%r10), %r9\n"
        "	xor %eax, %eax\n"
        "	call *%r11\n"
        "	leave\n"
        ".cfi_def_cfa %rsp, 8\n"
        ".cfi_restore %rbp\n"
        "	ret\n"
        ".cfi_endproc\n"
        ".size machine_call, . - machine_call\n"
        ".popsection\n");

__asm__(".pushsection .text.machine_signal_entry, \"ax\", @progbits\n"
        ".globl machine_signal_entry, machine_sigaction_return\n"
        ".hidden machine_signal_entry, machine_sigaction_return\n"
        ".type machine_signal_entry, @function\n"
        "machine_signal_entry:\n"
        ".cfi_startproc\n"
        "	endbr64\n"
        ".irp register, rdi, rsi, rdx\n"
        "	push %\\register\n"
        ".cfi_adjust_cfa_offset 8\n"
        ".endr\n"
        "	lea 24(%rsp), %rdi\n"
        "	lea 8(%rdi), %rsi\n" /* where the kernel puts the context, which it always passes */
        "	xor %eax, %eax\n"
        "	cmp %rdx, %rsi\n"
        "	cmovne %rax, %rsi\n"
        "	call signal_stack_move_frame\n"
        ".irp register, rdx, rsi, rdi\n"
        "	pop %\\register\n"
        ".cfi_adjust_cfa_offset -8\n"
        ".endr\n"
        ".irp register, rdx, rsi, rsp\n"
        "	add %rax, %\\register\n"
        ".endr\n"
        "	mov %edi, %edi\n"
        "	lea signal_stack_handlers(%rip), %r11\n"
        "	xor %eax, %eax\n"
        "	jmp *(%r11, %rdi, 8)\n"
        ".cfi_endproc\n"
        ".size machine_signal_entry, . - machine_signal_entry\n"
        "	nop\n" /* unwinders look one byte before a return address */
        ".type machine_sigaction_return, @function\n"
        "machine_sigaction_return:\n"
        "	mov $15, %rax\n" /* rt_sigreturn */
        "	syscall\n"
        ".size machine_sigaction_return, . - machine_sigaction_return\n"
        ".popsection\n");

void machine_move_context(ucontext_t *context, ptrdiff_t distance)
{
	context->uc_mcontext.fpregs = (void *)((char *)context->uc_mcontext.fpregs + distance);
}

/* The C library supplies that code, and describes it. */
bool machine_is_signal_return(uintptr_t start, uintptr_t end, uintptr_t pc)
{
	return false;
}

static uintptr_t relative_target(const uint8_t *next_instruction)
{
	int32_t offset;

	memcpy(&offset, next_instruction - sizeof(offset), sizeof(offset));
	return (uintptr_t)next_instruction + offset;
}

/* The length of `call *operand`, opcode ff with 2 in the middle of the next byte, or 0. */
static size_t indirect_call_length(const uint8_t *code)
{
	unsigned mode = code[1] >> 6, base = code[1] & 7;

	if (code[0] != 0xff || (code[1] >> 3 & 7) != 2)
		return 0;
	if (mode == 3)
		return 2;
	return 2 + (base == 4) + (mode == 1 ? 1 : mode == 2 || base == 5 ? 4 : 0);
}

bool machine_call_before(uintptr_t address, uintptr_t function, uintptr_t *target)
{
	const uint8_t *next = (const uint8_t *)address;

	*target = 0;
	if (address - function >= 5 && next[-5] == 0xe8) {
		*target = relative_target(next);
		return true;
	}
	for (size_t length = 2; length <= 7 && length <= address - function; length++)
		if (indirect_call_length(next - length) == length)
			return true;
	return false;
}

uintptr_t machine_linkage_slot(uintptr_t start, uintptr_t end)
{
	const uint8_t *code = (const uint8_t *)start;

	if (end - start >= 11 && !memcmp(code, "\xf3\x0f\x1e\xfa", 4)) /* endbr64 */
		code += code[4] == 0xf2 ? 5 : 4;
	return end - start >= 6 && code[0] == 0xff && code[1] == 0x25 ? relative_target(code + 6)
	                                                              : 0;
}

bool machine_jumps_to(uintptr_t start, uintptr_t end, uintptr_t target)
{
	for (const uint8_t *code = (const uint8_t *)start; (uintptr_t)code + 2 <= end; code++) {
		bool is_long = *code == 0xe9 || (*code & 0xf0) == 0x80, is_short = *code == 0xeb;

		if (is_long && (uintptr_t)code + 5 <= end && relative_target(code + 5) == target)
			return true;
		if (is_short && (uintptr_t)code + 2 + (int8_t)code[1] == target)
			return true;
	}
	return false;
}

bool machine_constant_register(uint64_t number, int64_t *value)
{
	return false;
}
