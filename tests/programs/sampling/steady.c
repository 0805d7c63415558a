/*
 * steady STEPS [timed]: OpenMP threads that compute and meet at a barrier every millisecond or so.
 * With `timed` it reads the clock often enough to count as keeping time.
 */
#include <stdlib.h>

#include "clocks.h"

ROUTINE static double iterate(double x)
{
	for (int i = 0; i < 400000; i++)
		x = x * 0.999999 + 1e-6;
	return x;
}

int main(int argc, char **argv)
{
	long steps = strtol(argv[1], NULL, 10);
	double sum = 0, start = WALL();

	for (long step = 0; step < steps; step++) {
#pragma omp parallel reduction(+ : sum)
		sum += iterate((double)step);
		for (int i = 0; argc > 2 && i < 8; i++)
			sum += WALL();
	}
	printf("seconds %.6f\n", WALL() - start);
	return sum < 0;
}
