/*
 * Two ranks repeat MPI_Send and MPI_Recv over many chunks of spool, changing one thing at a time:
 * the caller at the same depth, the size, the tag, the type, the communicator and the peer.
 * They do the same with MPI_Sendrecv and MPI_Allreduce.
 */
#include <mpi.h>
#include <stdio.h>

#define ROUTINE __attribute__((noipa))

enum { ROUNDS = 12000 };

static int rank, wrong;
static char buffer[64];

/* A macro, since even an inlined function would get the messages for itself. */
#define PASS(sender, count, type, tag, comm)                                                       \
	(wrong += rank == (sender) ? MPI_Send(buffer, count, type, 1, tag, comm)                   \
	                           : MPI_Recv(buffer, 8, type, MPI_ANY_SOURCE, MPI_ANY_TAG, comm,  \
	                                      MPI_STATUS_IGNORE))

ROUTINE static void first(int round)
{
	PASS(0, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
}

ROUTINE static void second(int round)
{
	PASS(0, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
}

ROUTINE static void varied(int round)
{
	PASS(0, round % 4, round % 3 ? MPI_CHAR : MPI_INT, round % 5, MPI_COMM_WORLD);
}

ROUTINE static void backwards(MPI_Comm reversed)
{
	PASS(1, 3, MPI_CHAR, 0, reversed);
}

ROUTINE static void together(int round, MPI_Comm comm)
{
	char sum[8];

	wrong += MPI_Allreduce(buffer, sum, round % 4, MPI_BYTE, MPI_BOR, comm);
	wrong += MPI_Sendrecv(buffer, round % 3, MPI_CHAR, !rank, 0, sum, 8, MPI_CHAR, !rank, 0,
	                      MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

ROUTINE static void in_vain(void)
{
	MPI_Status status = { .MPI_SOURCE = 7 };

	MPI_Send(buffer, 1, MPI_CHAR, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
	MPI_Recv(buffer, 1, MPI_CHAR, MPI_PROC_NULL, 0, MPI_COMM_WORLD, &status);
	wrong += status.MPI_SOURCE != MPI_PROC_NULL;
	wrong += MPI_Send(buffer, 1, MPI_CHAR, 99, 0, MPI_COMM_WORLD) == MPI_SUCCESS;
	wrong += MPI_Recv(buffer, 1, MPI_CHAR, 99, 0, MPI_COMM_WORLD, &status) == MPI_SUCCESS;
}

int main(int argc, char **argv)
{
	void (*const volatile routines[])(int) = { first, second, second, varied };
	MPI_Comm reversed;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
	MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
	for (int round = 0; round < ROUNDS; round++)
		for (int i = 0; i < 4; i++)
			routines[i](round);
	for (int round = 0; round < ROUNDS; round++)
		backwards(reversed);
	for (int round = 0; round < 120; round++)
		together(round, round % 5 ? MPI_COMM_WORLD : reversed);
	for (int round = 0; round < 10; round++)
		in_vain();
	if (wrong)
		printf("%d wrong results on rank %d\n", wrong, rank);
	MPI_Finalize();
	return 0;
}
