/*
 * Takes a signal with SVE's longest vectors, which need more room than a signal frame has. The
 * handler asks for an alternate stack, has none, and works long enough for a sample to come.
 */
#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "../sampling/clocks.h"

static volatile sig_atomic_t handled;

static void work(int number)
{
	BURN(0.05);
	handled = 1;
}

int main(void)
{
	long kept = 0;

	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = work, .sa_flags = SA_ONSTACK }, NULL);
#ifdef __ARM_FEATURE_SVE
	prctl(PR_SVE_SET_VL, 256);
	ualarm(20000, 0);
	/* A system call would discard the vectors, so it waits by spinning. */
	__asm__ volatile("ptrue p0.b; dup z20.b, #7\n"
	                 "1: ldr w9, %1; cbz w9, 1b\n"
	                 "cmpeq p1.b, p0/z, z20.b, #7; cntp %0, p0, p1.b"
	                 : "=r"(kept)
	                 : "Q"(handled)
	                 : "x9", "v20", "cc");
#endif
	printf("%ld bytes kept\n", kept);
	return 0;
}
