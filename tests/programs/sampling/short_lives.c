/*
 * short_lives HOW COUNT MICROSECONDS: so many threads or processes, each of which spends a third of
 * that time in first() and the rest in second(). HOW is
 *
 *   threads     four at a time
 *   naps        the same, and each sleeps as long again in nap()
 *   teams       libgomp's, which it ends and makes anew as the team's size changes
 *   processes   forked, one at a time
 *   once        this process alone, for a script to repeat
 */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "clocks.h"

enum { FIRST, SECOND, NAP, ROUTINES, AT_A_TIME = 4 };

static _Atomic long *nanoseconds; /* shared with the children */
static long rounds;
static int naps;

#define WORK(count)                                                                                \
	for (volatile long i = 0; i < (count); i++)                                                \
	continue

ROUTINE void first(void)
{
	WORK(rounds);
}

ROUTINE void second(void)
{
	WORK(2 * rounds + 1);
}

ROUTINE int nap(void)
{
	return usleep(naps) + 1;
}

#define CLOCKED(routine, clock, statement)                                                         \
	do {                                                                                       \
		double before = clock;                                                             \
		statement;                                                                         \
		nanoseconds[routine] += (long)(((clock)-before) * 1e9);                            \
	} while (0)

ROUTINE void *live(void *unused)
{
	CLOCKED(FIRST, CPU(), first());
	if (naps)
		CLOCKED(NAP, WALL(), nap());
	CLOCKED(SECOND, CPU(), second());
	return NULL;
}

static void run_threads(void)
{
	pthread_t threads[AT_A_TIME];

	for (int i = 0; i < AT_A_TIME; i++)
		pthread_create(&threads[i], NULL, live, NULL);
	for (int i = 0; i < AT_A_TIME; i++)
		pthread_join(threads[i], NULL);
}

static void run_teams(void)
{
#pragma omp parallel num_threads(2 + AT_A_TIME)
	live(NULL);
#pragma omp parallel num_threads(2)
	live(NULL);
}

static void run_processes(void)
{
	for (int i = 0; i < AT_A_TIME; i++) {
		if (fork() == 0)
			exit(live(NULL) != NULL);
		wait(NULL);
	}
}

int main(int argc, char **argv)
{
	nanoseconds = mmap(NULL, sizeof(long[ROUTINES]), PROT_READ | PROT_WRITE,
	                   MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	rounds = atol(argv[3]) * 1000 / 3; /* of a nanosecond, more or less */
	naps = strcmp(argv[1], "naps") ? 0 : atoi(argv[3]);
	if (!strcmp(argv[1], "once"))
		live(NULL);
	else
		for (int made = 0; made < atoi(argv[2]); made += AT_A_TIME)
			(!strcmp(argv[1], "teams")       ? run_teams
			 : !strcmp(argv[1], "processes") ? run_processes
			                                 : run_threads)();
	printf("first 0 %.6f\nsecond 0 %.6f\nnap %.6f 0\n", nanoseconds[FIRST] * 1e-9,
	       nanoseconds[SECOND] * 1e-9, nanoseconds[NAP] * 1e-9);
	return 0;
}
