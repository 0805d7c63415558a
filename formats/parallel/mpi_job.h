/*
 * The processes of one command started by mpirun. MPI is loaded only on joining. Rank 0, the root,
 * collects and prints. A NULL job is one process on its own, so callers need no second path.
 * Any thread may call, one at a time. A fault in MPI itself ends the job.
 */
#ifndef ACCPROF_PARALLEL_MPI_JOB_H
#define ACCPROF_PARALLEL_MPI_JOB_H

#include <stdbool.h>
#include <stddef.h>

#include "formats/base/error.h"

struct mpi_job;

int mpi_job_join(struct mpi_job **out, struct error *error);
void mpi_job_leave(struct mpi_job *mpi);

unsigned mpi_job_rank(const struct mpi_job *mpi);
unsigned mpi_job_size(const struct mpi_job *mpi);

static inline bool mpi_job_is_root(const struct mpi_job *mpi)
{
	return !mpi_job_rank(mpi);
}

/* To the root, who receives from each process in the order sent, and frees the result. */
void mpi_job_send(struct mpi_job *mpi, const void *data, size_t size);
void *mpi_job_receive(struct mpi_job *mpi, unsigned peer, size_t *size);

/* Every process calls these two. The first copies the root's bytes to the others. */
void mpi_job_broadcast(struct mpi_job *mpi, void *data, size_t size);

/* Given each process's result, returns -1 and the first error to all if any process failed. */
int mpi_job_agree(struct mpi_job *mpi, int result, struct error *error);

#endif
