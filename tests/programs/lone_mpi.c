/*
 * A library with MPICH's ABI for simulating a large job one rank at a time. It takes its place from
 * PMI_RANK and PMI_SIZE, and every call returns at once. With -DHOSTS it is a library to preload
 * instead, which names a host for each 64 ranks.
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { RANKS_PER_HOST = 64 };

static int number(const char *variable)
{
	return (int)strtol(getenv(variable) ?: "0", NULL, 10);
}

#ifdef HOSTS
int gethostname(char *name, size_t size)
{
	snprintf(name, size, "node%d", number("PMI_RANK") / RANKS_PER_HOST);
	return 0;
}

/* The ranks run one after another, so none should wait. */
int usleep(useconds_t length)
{
	return 0;
}
#else
static int is_initialised;

#define FUNCTION(name, parameters, ...)                                                            \
	int PMPI_##name parameters                                                                 \
	{                                                                                          \
		__VA_ARGS__;                                                                       \
		return MPI_SUCCESS;                                                                \
	}                                                                                          \
	extern __typeof__(PMPI_##name) MPI_##name __attribute__((alias("PMPI_" #name)));

/* clang-format off */
FUNCTION(Get_library_version, (char *text, int *length), *length = sprintf(text, "MPICH, simulated"))
FUNCTION(Init, (int *count, char ***words), is_initialised = 1)
FUNCTION(Initialized, (int *flag), *flag = is_initialised)
FUNCTION(Finalize, (void))
FUNCTION(Barrier, (MPI_Comm all))
FUNCTION(Sendrecv, (const void *out, int out_count, MPI_Datatype out_type, int to, int out_tag, void *in,
                    int in_count, MPI_Datatype in_type, int from, int in_tag, MPI_Comm all, MPI_Status *status),
         if (status != MPI_STATUS_IGNORE) *status = (MPI_Status){ .MPI_SOURCE = from, .MPI_TAG = in_tag })
FUNCTION(Comm_rank, (MPI_Comm all, int *rank), *rank = number("PMI_RANK"))
FUNCTION(Comm_size, (MPI_Comm all, int *size), *size = number("PMI_SIZE"))
FUNCTION(Comm_test_inter, (MPI_Comm all, int *flag), *flag = 0)
FUNCTION(Comm_group, (MPI_Comm all, MPI_Group *group), *group = 1)
FUNCTION(Group_size, (MPI_Group group, int *size), *size = number("PMI_SIZE"))
FUNCTION(Group_free, (MPI_Group *group))
FUNCTION(Type_size_x, (MPI_Datatype type, MPI_Count *size), *size = sizeof(int))
FUNCTION(Get_count, (const MPI_Status *status, MPI_Datatype type, int *count), *count = sizeof(int))
FUNCTION(Test_cancelled, (const MPI_Status *status, int *flag), *flag = 0)

/* The agent looks these up, but has no occasion to call them. */
FUNCTION(Comm_remote_group, (MPI_Comm all, MPI_Group *group))
FUNCTION(Group_translate_ranks, (MPI_Group a, int count, const int *from, MPI_Group b, int *to))
FUNCTION(Get_elements_x, (const MPI_Status *status, MPI_Datatype type, MPI_Count *count))
FUNCTION(Topo_test, (MPI_Comm all, int *kind))
FUNCTION(Cartdim_get, (MPI_Comm all, int *count))
FUNCTION(Cart_shift, (MPI_Comm all, int direction, int step, int *from, int *to))
FUNCTION(Graph_neighbors_count, (MPI_Comm all, int rank, int *count))
FUNCTION(Dist_graph_neighbors_count, (MPI_Comm all, int *in, int *out, int *weighted))
/* clang-format on */
#endif
