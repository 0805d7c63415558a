/* The program's communicators, named so that all their members agree without communicating. */
#ifndef ACCPROF_MPI_COMMUNICATORS_H
#define ACCPROF_MPI_COMMUNICATORS_H

#include "record/agent/agent.h"
#include "record/sources/mpi/handles.h"

struct mpi_communicator {
	struct handle_entry entry;
	uint32_t id; /* in the spool; 0 if it has members outside MPI_COMM_WORLD */
	uint64_t key;
	int rank, size;
	int peers; /* the size, or that of the other side */
	bool inter;
};

/* Defines the predefined communicators. */
void communicators_start(void);

extern AGENT_HIDDEN const struct mpi_communicator *world_communicator;

const struct mpi_communicator *communicator_look_up(mpi_word handle);

/* For a valid handle. If its messages cannot be recorded, counts one as lost and returns NULL. */
static inline const struct mpi_communicator *communicator_for_message(mpi_word handle)
{
	const struct mpi_communicator *world = world_communicator;

	return world && world->id && handle == world->entry.handle ? world
	                                                           : communicator_look_up(handle);
}

/* Likewise, but only its id, or 0. */
static inline uint32_t communicator_id(mpi_word handle)
{
	const struct mpi_communicator *found = communicator_for_message(handle);

	return found ? found->id : 0;
}

#endif
