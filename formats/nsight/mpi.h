/*
 * Nsight Systems' MPI tables. They give a peer within its communicator, whose members only all the
 * ranks' files together tell. For MPI_Irecv they give what was asked for and not what came, so that
 * is found from the sender's file.
 */
#ifndef ACCPROF_NSIGHT_MPI_H
#define ACCPROF_NSIGHT_MPI_H

#include "formats/parallel/sorter.h"
#include "formats/sqlite/cupti_tables.h"

struct communicator_member {
	uint32_t communicator, local, world;
};

/* A zeroed one is empty. */
struct nsight_mpi {
	struct sort_queue rows; /* by process and time */
	struct sort_queue ends; /* of messages, by receiver, communicator and time */
	VEC(uint32_t) sizes;    /* by communicator; the first is MPI_COMM_WORLD */
	struct map communicator_ids;
	VEC(struct communicator_member) members;
	struct map present_ranks;
	uint64_t serial;
	uint32_t ranks_named; /* one more than the highest peer in the world */
};

/* Imports one file's calls, and keeps their messages. Its times count from `start`. */
void nsight_mpi_read(struct nsight_mpi *mpi, struct cupti_file *file, int64_t start);

/* Imports the messages of all files, and frees the rest. */
int nsight_mpi_end(struct nsight_mpi *mpi, struct importer *importer, struct error *error);

/* For the three files that do this. */

/* Is turned over in keys, so that negative times sort first. */
#define TIME_SIGN (UINT64_C(1) << 63)

enum mpi_row_kind {
	ROW_SEND,
	ROW_RECEIVE,
	ROW_COLLECTIVE,
	ROW_START,    /* of a persistent request */
	ROW_COMPLETE, /* of any request */
};

struct mpi_row {
	uint32_t process, thread;
	int64_t begin, end;
	uint8_t kind;
	bool is_persistent;
	bool is_doubtful; /* it happened only if the other rank has its other end */
	uint64_t handle;  /* of its request, or 0 */
	/* A negative peer or tag, as MPI's wildcards are, is MESSAGE_NO_PEER. */
	struct message message;
};

void mpi_row_add(struct nsight_mpi *mpi, const struct mpi_row *row);

/* Returns whether the send is doubtful, so that it is for pairing_run to import it. */
bool pairing_add_send(struct nsight_mpi *mpi, struct importer *importer, const struct mpi_row *row);

/* `row` holds the times of the call that posted it. It ended on `thread` at `completed`. */
void pairing_add_receive(struct nsight_mpi *mpi, struct importer *importer,
                         const struct mpi_row *row, uint32_t thread, int64_t completed);

/* Imports each receive and each doubtful send, with what their other ends tell. */
void pairing_run(struct nsight_mpi *mpi, struct importer *importer);

#endif
