/*
 * Compiled twice, once with -DHELPER. The helper takes a quarter of the first rank's CPU time, and
 * three quarters of any other's.
 */
#include <stdlib.h>
#include <time.h>

#define QUARTER_NS 60000000L

void helper(int quarters);

static inline __attribute__((always_inline)) void spin(int quarters)
{
	struct timespec start, now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
	do {
		for (volatile int i = 0; i < 100000; i++)
			continue;
		clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	} while ((now.tv_sec - start.tv_sec) * 1000000000L + now.tv_nsec - start.tv_nsec <
	         quarters * QUARTER_NS);
}

#ifdef HELPER
__attribute__((noinline)) static void helper_loop(int quarters)
{
	spin(quarters);
}

void helper(int quarters)
{
	helper_loop(quarters);
}
#else
int main(void)
{
	const char *rank = getenv("OMPI_COMM_WORLD_RANK");
	int quarters = rank && *rank != '0' ? 3 : 1;

	helper(quarters);
	spin(4 - quarters);
	return 0;
}
#endif
