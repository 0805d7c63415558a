/*
 * A set-up, 24 steps and an end, which print "PHASE SECONDS" by the program's own clock. The
 * argument chooses what a step looks like.
 */
#include <stdio.h>
#include <string.h>
#include <time.h>

enum { STEPS = 24, SIZE = 1000 };

static double field[SIZE];

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec + time.tv_nsec * 1e-9;
}

#define WORK(name)                                                                                 \
	static __attribute__((noinline)) void name(double seconds)                                 \
	{                                                                                          \
		for (double end = now() + seconds; now() < end;)                                   \
			for (volatile int i = 0; i < 10000; i++)                                   \
				;                                                                  \
	}

WORK(prepare)
WORK(dynamics)
WORK(physics)
WORK(conclude)

static __attribute__((noinline)) void sweep(void)
{
#pragma acc parallel loop copy(field)
	for (int i = 0; i < SIZE; i++)
		field[i] += i;
	dynamics(0.002);
}

static __attribute__((noinline)) void diagnose(void)
{
#pragma acc parallel loop copy(field)
	for (int i = 0; i < SIZE; i++)
		field[i] /= 2;
}

static __attribute__((noinline)) void solve(void)
{
#pragma acc parallel loop copy(field)
	for (int i = 0; i < SIZE; i++)
		field[i] = 0;
	for (volatile int iteration = 0; iteration < 7; iteration++)
		sweep();
}

static __attribute__((noinline)) void split(int step)
{
	if (step % 2) {
		sweep();
		physics(0.02);
	} else {
		physics(0.02);
		diagnose();
	}
}

int main(int argc, char **argv)
{
	int on_host = !strcmp(argv[1], "host"), is_split = !strcmp(argv[1], "split");
	double begin = now();

	prepare(0.3);
	printf("set-up %f\n", now() - begin);
	begin = now();
	for (volatile int step = 0; step < STEPS; step++) { /* the time loop */
		if (is_split) {
			split(step);
			continue;
		}
		physics(0.025);
		if (on_host)
			dynamics(0.025);
		else
			solve();
		if (!on_host && step % 4 == 3)
			diagnose();
	}
	printf("main-loop %f\n", now() - begin);
	begin = now();
	conclude(0.2);
	printf("end %f\n", now() - begin);
	return 0;
}
