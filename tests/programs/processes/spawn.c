/* A manager spawns two workers twice. Each computes for 0.2 s, and one sends the other 8 bytes. */
#include <mpi.h>

#include "../sampling/clocks.h"

ROUTINE static void worker(void)
{
	double value = 0;
	int rank;

	BURN(0.2);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	if (rank)
		MPI_Recv(&value, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
	else
		MPI_Send(&value, 1, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
	char *commands[] = { argv[0], argv[0] };
	MPI_Info infos[] = { MPI_INFO_NULL, MPI_INFO_NULL };
	MPI_Comm others;

	MPI_Init(&argc, &argv);
	MPI_Comm_get_parent(&others);
	if (others == MPI_COMM_NULL) {
		MPI_Comm_spawn(argv[0], MPI_ARGV_NULL, 2, MPI_INFO_NULL, 0, MPI_COMM_SELF, &others,
		               MPI_ERRCODES_IGNORE);
		MPI_Comm_disconnect(&others);
		MPI_Comm_spawn_multiple(2, commands, MPI_ARGVS_NULL, (int[]){ 1, 1 }, infos, 0,
		                        MPI_COMM_SELF, &others, MPI_ERRCODES_IGNORE);
	} else {
		worker();
	}
	MPI_Comm_disconnect(&others);
	return MPI_Finalize();
}
