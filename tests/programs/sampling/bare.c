/* Spends its time in assembly that has no unwind information, as BLAS kernels do. */
#include <stdlib.h>

#include "clocks.h"

void kernel(long count);

#ifdef __aarch64__
__asm__(".text\n"
        ".type kernel, %function\n"
        "kernel:\n"
        "	sub sp, sp, #8192\n"
        "	str x29, [sp]\n"
        "	mov x29, x0\n"
        "1:	subs x29, x29, #1\n"
        "	b.ne 1b\n"
        "	ldr x29, [sp]\n"
        "	add sp, sp, #8192\n"
        "	ret\n"
        ".size kernel, . - kernel\n");
#else
__asm__(".text\n"
        ".type kernel, @function\n"
        "kernel:\n"
        "	push %rbp\n"
        "	sub $8192, %rsp\n"
        "	mov %rdi, %rbp\n"
        "1:	dec %rbp\n"
        "	jnz 1b\n"
        "	add $8192, %rsp\n"
        "	pop %rbp\n"
        "	ret\n"
        ".size kernel, . - kernel\n");
#endif

/* Leaves old return addresses where the kernel's frame will be. */
ROUTINE static int litter(int depth)
{
	volatile int frame = depth;

	return (depth ? litter(depth - 1) : 0) + frame;
}

ROUTINE static int caller(int size)
{
	volatile char automatic[size];

	automatic[0] = (char)litter(400);
	for (double end = CPU() + 0.5; CPU() < end;)
		kernel(50000000);
	return automatic[0];
}

int main(int argc, char **argv)
{
	TIMED("caller", caller(argc * 100));
	return 0;
}
