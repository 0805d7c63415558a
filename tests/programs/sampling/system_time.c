/* system_time STEPS SIZE: routines that spend their time in the kernel, in turn with one that does
 * not. */
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "clocks.h"

enum { PAGE = 4096 };

static long size;
static volatile double sum;

ROUTINE void faults(void)
{
	volatile char *pages =
		mmap(NULL, size * PAGE, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	for (long i = 0; i < size; i++)
		pages[i * PAGE] = 1;
	sum += munmap((void *)pages, size * PAGE);
}

ROUTINE void asks(void)
{
	struct stat status;

	for (long i = 0; i < size; i++)
		sum += stat("/proc/self/status", &status);
}

ROUTINE void computes(void)
{
	for (long i = 0; i < size * 500; i++)
		sum += 1;
}

int main(int argc, char **argv)
{
	size = atol(argv[2]);
	for (int step = atoi(argv[1]); step > 0; step--) {
		TIMED("faults", faults());
		TIMED("computes", computes());
		TIMED("asks", asks());
	}
	return 0;
}
