/* Alternates a millisecond of work with a millisecond of sleep, both below the sampling period. */
#include <unistd.h>

#include "clocks.h"

ROUTINE static void work(void)
{
	BURN(0.001);
}

ROUTINE static int nap(void)
{
	return usleep(1000) + 1;
}

int main(void)
{
	for (int i = 0; i < 1000; i++) {
		TIMED("work", work());
		TIMED("nap", nap());
	}
	return 0;
}
