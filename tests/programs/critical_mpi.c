/*
 * MPI programs whose critical path is known. The work sleeps, so that the ranks need no core each.
 * Whoever is on the path prints "ROUTINE SECONDS" by its own clock, and every rank "useful
 * SECONDS".
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { STEPS = 8, LARGE = 1 << 22 };

static int rank, ranks;
static double useful;

#define WORK(name)                                                                                 \
	static __attribute__((noinline)) void name(int milliseconds, int is_critical)              \
	{                                                                                          \
		double begin = MPI_Wtime();                                                        \
                                                                                                   \
		usleep(milliseconds * 1000);                                                       \
		useful += MPI_Wtime() - begin;                                                     \
		if (is_critical)                                                                   \
			printf(#name " %f\n", MPI_Wtime() - begin);                                \
	}

WORK(late)
WORK(early)
WORK(first_stage)
WORK(slow_stage)
WORK(last_stage)

/* Every rank has the same total, so no profile shows that `late` is all that matters. */
static void in_turn(void)
{
	for (int step = 0; step < STEPS; step++) {
		if (step % ranks == rank)
			late(120, 1);
		else
			early(40, 0);
		MPI_Barrier(MPI_COMM_WORLD);
	}
}

static void pipeline(void)
{
	for (int step = 0, item = 0; step < STEPS; step++) {
		if (rank)
			MPI_Recv(&item, 1, MPI_INT, rank - 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
		if (rank == 0)
			first_stage(60, step == 0);
		else if (rank == 1)
			slow_stage(120, 1);
		else
			last_stage(80, step == STEPS - 1);
		if (rank + 1 < ranks)
			MPI_Send(&item, 1, MPI_INT, rank + 1, 0, MPI_COMM_WORLD);
	}
}

static void complete(MPI_Request *request, int polls)
{
	for (int done = 0; polls && !done;)
		MPI_Test(request, &done, MPI_STATUS_IGNORE);
	MPI_Wait(request, MPI_STATUS_IGNORE);
}

/* Rank 1 is late for a message, and only then can rank 0 do the rest. */
static void hand_over(int to_late_rank, int polls)
{
	char *data = calloc(LARGE, 1);
	MPI_Request request;

	(rank ? late : early)(rank ? 500 : 100, rank);
	if (rank != to_late_rank)
		MPI_Isend(data, LARGE, MPI_CHAR, !rank, 0, MPI_COMM_WORLD, &request);
	else
		MPI_Irecv(data, LARGE, MPI_CHAR, !rank, 0, MPI_COMM_WORLD, &request);
	complete(&request, polls);
	if (!rank)
		last_stage(400, 1);
	free(data);
}

/* A large broadcast cannot leave its root until rank 1 is there. */
static void late_leaf(void)
{
	char *data = calloc(LARGE, 1);

	(rank ? late : early)(rank ? 500 : 100, rank);
	MPI_Bcast(data, LARGE, MPI_CHAR, 0, MPI_COMM_WORLD);
	if (!rank)
		last_stage(400, 1);
	free(data);
}

int main(int argc, char **argv)
{
	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &ranks);
	if (!strcmp(argv[1], "in-turn"))
		in_turn();
	else if (!strcmp(argv[1], "pipeline"))
		pipeline();
	else if (!strcmp(argv[1], "late-leaf"))
		late_leaf();
	else
		hand_over(!strcmp(argv[1], "late-receiver"), !strcmp(argv[1], "polling"));
	printf("useful %f\n", useful);
	return MPI_Finalize();
}
