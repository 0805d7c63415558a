/*
 * mpi_pingpong blocking|nonblocking|allreduce
 *
 * Prints the nanoseconds that a preloaded tool adds to an 8-byte message, one way, to an
 * exchange of two, or to a sum of one number. Batches take turns with and without the tool, since
 * latency changes threefold with where the ranks happen to run.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A batch is long enough to include the growth of a tool's buffers. */
enum { BATCHES = 7, ROUND_TRIPS = 50000 };

struct functions {
	__typeof__(MPI_Send) *send;
	__typeof__(MPI_Recv) *receive;
	__typeof__(MPI_Isend) *start_send;
	__typeof__(MPI_Irecv) *start_receive;
	__typeof__(MPI_Waitall) *wait;
	__typeof__(MPI_Allreduce) *reduce;
};

static void send_in_turns(int rank, const struct functions *with)
{
	double value = 0;

	for (int i = 0; i < ROUND_TRIPS; i++) {
		if (!rank)
			with->send(&value, 1, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD);
		with->receive(&value, 1, MPI_DOUBLE, !rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
		if (rank)
			with->send(&value, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
	}
}

/* As a halo is exchanged: both ways at once. */
static void exchange(int rank, const struct functions *with)
{
	double out = 0, in;
	MPI_Request requests[2];

	for (int i = 0; i < 2 * ROUND_TRIPS; i++) {
		with->start_receive(&in, 1, MPI_DOUBLE, !rank, 0, MPI_COMM_WORLD, &requests[0]);
		with->start_send(&out, 1, MPI_DOUBLE, !rank, 0, MPI_COMM_WORLD, &requests[1]);
		with->wait(2, requests, MPI_STATUSES_IGNORE);
	}
}

static void reduce(int rank, const struct functions *with)
{
	double own = rank, sum;

	for (int i = 0; i < 2 * ROUND_TRIPS; i++)
		with->reduce(&own, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

static double latency(const char *style, int rank, const struct functions *with)
{
	double start = MPI_Wtime();

	if (strcmp(style, "blocking") == 0)
		send_in_turns(rank, with);
	else if (strcmp(style, "allreduce") == 0)
		reduce(rank, with);
	else
		exchange(rank, with);
	return (MPI_Wtime() - start) / (2 * ROUND_TRIPS) * 1e9;
}

/* The library's own handle finds nothing that was preloaded. */
static struct functions library_functions(void)
{
	Dl_info found;
	void *library;

	if (!dladdr(dlsym(RTLD_DEFAULT, "PMPI_Get_version"), &found) ||
	    !(library = dlopen(found.dli_fname, RTLD_LAZY | RTLD_NOLOAD)))
		exit(1);
	return (struct functions){
		dlsym(library, "PMPI_Send"),    dlsym(library, "PMPI_Recv"),
		dlsym(library, "PMPI_Isend"),   dlsym(library, "PMPI_Irecv"),
		dlsym(library, "PMPI_Waitall"), dlsym(library, "PMPI_Allreduce")
	};
}

static int compare(const void *left, const void *right)
{
	double a = *(const double *)left, b = *(const double *)right;

	return (a > b) - (a < b);
}

int main(int argc, char **argv)
{
	struct functions with_tool = { MPI_Send,  MPI_Recv,    MPI_Isend,
		                       MPI_Irecv, MPI_Waitall, MPI_Allreduce };
	struct functions without = library_functions();
	double added[BATCHES];
	const char *style = argc > 1 ? argv[1] : "blocking";
	int rank;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	for (int i = 0; i < BATCHES; i++) {
		added[i] = latency(style, rank, &with_tool);
		added[i] -= latency(style, rank, &without);
	}
	qsort(added, BATCHES, sizeof(*added), compare);
	if (!rank)
		printf("added %.1f\n", added[BATCHES / 2]);
	MPI_Finalize();
	return 0;
}
