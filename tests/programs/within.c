/*
 * Two phases that share their callees, in visits of the given microseconds, on two OpenMP threads.
 * Prints what each routine took in each phase, summed over threads, by the program's own clock.
 */
#include <nvtx3/nvToolsExt.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define ROUTINE __attribute__((noipa))

enum { HEAT, WIND, TEAM, ROUTINES };

static double visit, seconds[2][ROUTINES];

static inline __attribute__((always_inline, no_instrument_function)) double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static inline __attribute__((always_inline, no_instrument_function)) double spin(double length)
{
	double start = now(), end;

	while ((end = now()) - start < length)
		continue;
	return end - start;
}

static ROUTINE void heat(int phase, double length)
{
	seconds[phase][HEAT] += spin(length);
}

static ROUTINE void wind(int phase, double length)
{
	seconds[phase][WIND] += spin(length);
}

static ROUTINE void team(int phase, double length)
{
	double sum = 0;

#pragma omp parallel num_threads(2) reduction(+ : sum)
	sum += spin(length);
	seconds[phase][TEAM] += sum;
}

static ROUTINE void outside(double length)
{
	spin(length);
}

static ROUTINE void solve(double length)
{
	heat(0, length * 0.5);
	wind(0, length * 0.2);
	team(0, length * 0.3);
}

int main(int argc, char **argv)
{
	visit = strtod(argv[argc - 1], NULL) / 1e6;
	for (double start = now(); now() - start < 2;) {
		double length = visit * (0.5 + drand48());

		nvtxRangePushA("the solver");
		solve(length);
		nvtxRangePop();
		outside(length * 0.4);
		heat(1, length * 0.2);
		team(1, length * 0.4);
	}
	printf("heat %f\nwind %f\nteam %f\n", seconds[0][HEAT], seconds[0][WIND], seconds[0][TEAM]);
	return 0;
}
