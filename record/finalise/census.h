/* The processes that left spools, and which of them are the program rather than its plumbing. */
#ifndef ACCPROF_FINALISE_CENSUS_H
#define ACCPROF_FINALISE_CENSUS_H

#include "formats/model/trace.h"
#include "formats/spool/reader.h"

struct spooled {
	char *path;
	struct spool_header header;
	bool live; /* its process is still running */
	bool kept; /* it goes into the trace */
};

struct census {
	/* The kept ones first, by rank, and each program before its workers. */
	VEC(struct spooled) processes;
	size_t kept;
	VEC(char *) problems; /* why a spool could not be read */
};

/*
 * Reads the headers in a spool folder: all, or with `rank` other than SPOOL_NO_RANK those of one
 * rank of the launcher. Both ways keep the same processes of that rank. With `ended` the job is
 * known to be over, and only a lock shows that a process has outlived it.
 */
int census_take(const char *folder, uint32_t rank, bool ended, struct census *census,
                struct error *error);
void census_free(struct census *census);

/* MPI's rank, or else the launcher's, or else TRACE_NONE. */
static inline uint32_t spooled_rank(const struct spooled *process)
{
	const struct spool_header *header = &process->header;

	return header->mpi_rank != SPOOL_NO_RANK ? header->mpi_rank : header->rank;
}

/* How many ranks the job had, or 0. */
uint32_t census_ranks(const struct census *census);

/* Whether the spool was written on this machine, since it last started. */
bool is_this_boot(const struct spool_header *header);

#endif
