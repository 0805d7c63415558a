/*
 * component MS [COUPLER_MS]: one part of a coupled model. It sleeps MS in a routine that -DSTEP
 * names, and COUPLER_MS in one that all parts share. An argument a,b,c gives each rank its own.
 */
#include <stdlib.h>
#include <string.h>
#include <time.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

static struct timespec duration(const char *list, int rank)
{
	long ms;

	for (; rank && strchr(list, ','); rank--)
		list = strchr(list, ',') + 1;
	ms = strtol(list, NULL, 10);
	return (struct timespec){ ms / 1000, ms % 1000 * 1000000 };
}

#ifndef STEP
#define STEP step
#endif

__attribute__((noipa)) void STEP(struct timespec time)
{
	while (nanosleep(&time, &time))
		;
}

__attribute__((noipa)) void couple(struct timespec time)
{
	while (nanosleep(&time, &time) < 0)
		;
}

int main(int argc, char **argv)
{
	struct timespec own;
	int rank = 0;

#ifdef WITH_MPI
	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Barrier(MPI_COMM_WORLD);
#endif
	own = duration(argv[1], rank);
	if (own.tv_sec || own.tv_nsec)
		STEP(own);
	if (argc > 2)
		couple(duration(argv[2], rank));
#ifdef WITH_MPI
	MPI_Barrier(MPI_COMM_WORLD);
	MPI_Finalize();
#endif
	return 0;
}
