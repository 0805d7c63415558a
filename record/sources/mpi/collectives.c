/*
 * Collective calls. A rank contributes the data that it hands in, counted once however many ranks
 * receive it, and with MPI_IN_PLACE the same as without. Arguments that MPI ignores on a rank may
 * hold anything, and are not looked at.
 */
#include "record/sources/mpi/communicators.h"
#include "record/sources/mpi/requests.h"
#include "record/sources/mpi/wrappers.h"

/* The letters that describe one side's buffer. */
struct side {
	char buffer, count, counts, type, types;
};

static const struct side sending = { 'b', 'n', 'N', 't', 'T' };
static const struct side receiving = { 'B', 'm', 'M', 'u', 'U' };

static bool is_in_place(const struct call *call, const struct side *side)
{
	return call_has(call, side->buffer) &&
	       *call_argument(call, side->buffer) == mpi.abi.in_place;
}

static int64_t block_count(const struct call *call, const struct side *side, int block)
{
	if (!call_has(call, side->counts))
		return call_count(call, side->count);
	if (call->kind->flags & CALL_LARGE)
		return ((const int64_t *)call_pointer(call, side->counts))[block];
	return ((const int *)call_pointer(call, side->counts))[block];
}

static uint64_t block_bytes(const struct call *call, const struct side *side, int block)
{
	mpi_word type =
		call_has(call, side->types)
			? mpi_abi_handle_at(&mpi.abi, call_pointer(call, side->types), block)
			: call_handle(call, side->type);

	return library_bytes(block_count(call, side, block), type);
}

static uint64_t total_bytes(const struct call *call, const struct side *side, int blocks)
{
	uint64_t total = 0;

	if (!call_has(call, side->counts))
		return blocks ? blocks * block_bytes(call, side, 0) : 0;
	if (call_has(call, side->types)) {
		for (int i = 0; i < blocks; i++)
			total += block_bytes(call, side, i);
		return total;
	}
	for (int i = 0; i < blocks; i++)
		total += block_count(call, side, i);
	return library_bytes(total, call_handle(call, side->type));
}

/* This rank's single block, which in place is its part of the other side's buffer. */
static uint64_t own_bytes(const struct call *call, const struct side *side, int rank)
{
	const struct side *other = side == &sending ? &receiving : &sending;

	return block_bytes(call, is_in_place(call, side) ? other : side, rank);
}

/* A Cartesian topology has two blocks a dimension, also for the neighbours beyond an edge. */
static uint64_t cartesian_bytes(const struct call *call, const struct side *side)
{
	mpi_word handle = call_handle(call, 'c');
	uint64_t total = 0;
	int dimensions = 0;

	mpi.Cartdim_get(handle, &dimensions);
	for (int dimension = 0; dimension < dimensions; dimension++) {
		int neighbours[2];

		mpi.Cart_shift(handle, dimension, 1, &neighbours[0], &neighbours[1]);
		for (int i = 0; i < 2; i++)
			if (neighbours[i] != mpi.abi.proc_null)
				total += block_bytes(call, side, 2 * dimension + i);
	}
	return total;
}

/* The blocks of all ranks that this one exchanges data with. */
static uint64_t peers_bytes(const struct call *call, const struct side *side,
                            const struct mpi_communicator *communicator)
{
	mpi_word handle = communicator->entry.handle;
	int topology = MPI_ABI_UNDEFINED, sources = 0, destinations = 0, weighted;

	if (!(call->kind->flags & CALL_NEIGHBOURS))
		return total_bytes(call, side, communicator->peers);
	mpi.Topo_test(handle, &topology);
	if (topology == mpi.abi.cart)
		return cartesian_bytes(call, side);
	if (topology == mpi.abi.graph) {
		mpi.Graph_neighbors_count(handle, communicator->rank, &sources);
		destinations = sources;
	} else if (topology == mpi.abi.dist_graph) {
		mpi.Dist_graph_neighbors_count(handle, &sources, &destinations, &weighted);
	}
	return total_bytes(call, side, side == &sending ? destinations : sources);
}

static void measure_rooted(const struct call *call, const struct mpi_communicator *communicator,
                           struct message *message)
{
	int root = call_int(call, 'd'), rank = communicator->rank;
	bool is_root = root == (communicator->inter ? mpi.abi.root : rank);
	/* On the root's side of an inter-communicator no rank has a block of its own. */
	bool has_block = root >= 0;

	if (has_block)
		message->peer = root;
	switch (message->operation) {
	case OPERATION_BCAST:
		message->bytes = is_root ? block_bytes(call, &sending, 0) : 0;
		message->bytes_received =
			has_block && !is_root ? block_bytes(call, &sending, 0) : 0;
		break;
	case OPERATION_REDUCE:
		message->bytes = has_block ? block_bytes(call, &sending, 0) : 0;
		message->bytes_received = is_root ? block_bytes(call, &sending, 0) : 0;
		break;
	case OPERATION_GATHER:
	case OPERATION_GATHERV:
		message->bytes = has_block ? own_bytes(call, &sending, rank) : 0;
		message->bytes_received = is_root ? peers_bytes(call, &receiving, communicator) : 0;
		break;
	default:
		message->bytes = is_root ? peers_bytes(call, &sending, communicator) : 0;
		message->bytes_received = has_block ? own_bytes(call, &receiving, rank) : 0;
	}
}

static void measure_rootless(const struct call *call, const struct mpi_communicator *communicator,
                             struct message *message)
{
	switch (message->operation) {
	case OPERATION_ALLGATHER:
	case OPERATION_ALLGATHERV:
		message->bytes = own_bytes(call, &sending, communicator->rank);
		message->bytes_received = peers_bytes(call, &receiving, communicator);
		break;
	case OPERATION_ALLTOALL:
	case OPERATION_ALLTOALLV:
	case OPERATION_ALLTOALLW:
		message->bytes_received = peers_bytes(call, &receiving, communicator);
		message->bytes = is_in_place(call, &sending)
		                         ? message->bytes_received
		                         : peers_bytes(call, &sending, communicator);
		break;
	case OPERATION_REDUCE_SCATTER:
	case OPERATION_REDUCE_SCATTER_BLOCK:
		message->bytes = total_bytes(call, &sending, communicator->size);
		message->bytes_received = block_bytes(call, &sending, communicator->rank);
		break;
	default:
		break; /* a barrier */
	}
}

/* The call comes as a copy, so that an inlined wrapper can keep its own in registers. */
static __attribute__((noinline)) struct message
measured(struct call call, const struct mpi_communicator *communicator, struct message message)
{
	(call_has(&call, 'd') ? measure_rooted : measure_rootless)(&call, communicator, &message);
	return message;
}

static FLATTENED void record_collective(struct call *call)
{
	const struct mpi_communicator *communicator =
		communicator_for_message(call_handle(call, 'c'));
	struct message message = { .operation = call->kind->operation, .peer = MESSAGE_NO_PEER };

	if (!communicator)
		return;
	message.communicator = communicator->id;
	if (message.operation == OPERATION_ALLREDUCE || message.operation == OPERATION_SCAN ||
	    message.operation == OPERATION_EXSCAN)
		message.bytes = message.bytes_received = block_bytes(call, &sending, 0);
	else
		message = measured(*call, communicator, message);

	if (call_has(call, 'r')) {
		message.kind = MESSAGE_ICOLLECTIVE_POSTED;
		request_follow(call, request_new(call, &message));
		return;
	}
	message.kind = MESSAGE_COLLECTIVE_BEGIN;
	call_emit(call, &message);
	message.kind = MESSAGE_COLLECTIVE_END;
	call_emit(call, &message);
}

const struct shape shape_collective = { .after = record_collective };

INLINED_WRAPPERS(Allreduce, shape_collective)
