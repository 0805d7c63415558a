/* Usage: followed CASE [fixed]. Prints the seconds of a loop, before or after following advice. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define CASE __attribute__((noipa)) static void

enum { CELLS = 4096, MANY_CELLS = 1 << 16, LAUNCHES = 4000, ARRAYS = 8, ARRAY_BYTES = 32 << 20 };
enum { NO_QUEUE = -2 }; /* acc_async_sync */

int cudaHostRegister(void *start, size_t bytes, unsigned flags);
int cudaHostUnregister(void *start);

static double a[MANY_CELLS], b[CELLS];
static char *arrays[ARRAYS];

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec + 1e-9 * time.tv_nsec;
}

CASE launch_bound(bool fixed)
{
	for (int step = 0; !fixed && step < LAUNCHES; step++) {
#pragma acc parallel loop present(a)
		for (int i = 0; i < CELLS; i++)
			a[i] += step;
#pragma acc parallel loop present(b)
		for (int i = 0; i < CELLS; i++)
			b[i] += step;
	}
	for (int step = 0; fixed && step < LAUNCHES; step++) {
#pragma acc parallel loop present(a, b)
		for (int i = 0; i < CELLS; i++) {
			a[i] += step;
			b[i] += step;
		}
	}
}

CASE async_overhead(bool fixed)
{
	int queue = fixed ? NO_QUEUE : 1; /* NOLINT(*DeadStores): the directive reads it */

	for (int step = 0; step < LAUNCHES; step++) {
		double weight = 1.0 / (step + 2), shift = step, scale = 0.5 * step;

#pragma acc parallel loop present(a) async(queue)
		for (int i = 0; i < CELLS; i++)
			a[i] = a[i] * weight + shift + scale;
	}
#pragma acc wait
}

CASE host_work(double seconds)
{
	for (double end = now() + seconds; now() < end;)
		for (volatile int i = 0; i < 1000; i++)
			continue;
}

/* The kernel takes several times as long as the host's work. */
CASE async_waited_at_once(bool fixed)
{
	for (int step = 0; step < 100; step++) {
#pragma acc parallel loop present(a) async(1)
		for (int i = 0; i < CELLS; i++) {
			double x = a[i];

			for (int k = 0; k < 1000000; k++)
				x = x * 0.5 + 1;
			a[i] = x;
		}
		host_work(fixed ? 0.001 : 0);
#pragma acc wait(1)
		host_work(fixed ? 0 : 0.001);
	}
}

CASE upload(char *array, int times, bool pinned)
{
#pragma acc data create(array[:ARRAY_BYTES])
	{
		if (pinned && cudaHostRegister(array, ARRAY_BYTES, 0))
			abort();
		for (int step = 0; step < times; step++) {
			array[step]++;
#pragma acc update device(array[:ARRAY_BYTES])
		}
		if (pinned)
			cudaHostUnregister(array);
	}
}

CASE pageable_transfer(bool fixed)
{
	for (int i = 0; i < ARRAYS; i++)
		upload(arrays[i], 6, fixed);
}

CASE copied_once(bool fixed)
{
	for (int i = 0; i < ARRAYS; i++)
		upload(arrays[i], 1, fixed);
}

CASE add(double *to, const double *from, int count, bool fixed)
{
	if (fixed) {
#pragma acc parallel loop gang vector present(to[:count], from[:count])
		for (int i = 0; i < count; i++)
			to[i] += from[i];
		return;
	}
#pragma acc kernels loop independent present(to[:count], from[:count])
	for (int i = 0; i < count; i++)
		to[i] += from[i];
}

CASE serial_kernel(bool fixed)
{
	for (int step = 0; step < 50; step++)
		add(a, a + MANY_CELLS / 2, MANY_CELLS / 2, fixed);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(bool fixed);
	} cases[] = {
		{ "launch-bound", launch_bound },
		{ "async-overhead", async_overhead },
		{ "async-waited-at-once", async_waited_at_once },
		{ "pageable-transfer", pageable_transfer },
		{ "copied-once", copied_once },
		{ "serial-kernel", serial_kernel },
	};

	for (int i = 0; i < ARRAYS; i++)
		arrays[i] = memset(malloc(ARRAY_BYTES), 1, ARRAY_BYTES);
	for (size_t i = 0; argc > 1 && i < sizeof(cases) / sizeof(*cases); i++) {
		if (strcmp(argv[1], cases[i].name) != 0)
			continue;
#pragma acc data copy(a, b)
		{
			double start = now();

			cases[i].run(argc > 2);
			printf("%f\n", now() - start);
		}
		return 0;
	}
	fputs("usage: followed CASE [fixed]\n", stderr);
	return 2;
}
