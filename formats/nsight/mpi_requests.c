/* Follows each process's requests, and turns its rows into the messages of a trace. */
#include "formats/base/order.h"
#include "formats/nsight/mpi.h"

/* A peer or a root takes 21 bits, beside the kind and the operation. */
enum { PEER_MASK = (1 << 21) - 1 };

/* The last value is a collective's bytes received, and otherwise the tag. */
void mpi_row_add(struct nsight_mpi *mpi, const struct mpi_row *row)
{
	const struct message *message = &row->message;
	uint32_t what = MIN(message->peer, PEER_MASK) << 11 | message->operation << 5 |
	                row->is_doubtful << 4 | row->is_persistent << 3 | row->kind;

	if (!message->communicator && row->kind < ROW_START &&
	    import_rank(message->peer) != TRACE_NONE)
		mpi->ranks_named = MAX(mpi->ranks_named, message->peer + 1);
	sort_queue_add(
		&mpi->rows,
		&(struct sort_record){
			{ row->process, row->begin ^ TIME_SIGN, map_key(mpi->serial++, what),
	                  row->end },
			{ map_key(row->thread, message->communicator), row->handle, message->bytes,
	                  row->kind == ROW_COLLECTIVE ? message->bytes_received : message->tag } });
}

static struct mpi_row row_of_record(const struct sort_record *record)
{
	uint32_t what = record->key[2], peer = what >> 11;
	struct mpi_row row = { .process = record->key[0],
		               .thread = record->value[0] >> 32,
		               .begin = (int64_t)(record->key[1] ^ TIME_SIGN),
		               .end = (int64_t)record->key[3],
		               .kind = what & 7,
		               .is_persistent = what & 8,
		               .is_doubtful = what & 16,
		               .handle = record->value[1],
		               .message = { .operation = what >> 5 & 0x3f,
		                            .communicator = (uint32_t)record->value[0],
		                            .peer = peer == PEER_MASK ? MESSAGE_NO_PEER : peer,
		                            .bytes = record->value[2] } };

	if (row.kind == ROW_COLLECTIVE)
		row.message.bytes_received = record->value[3];
	else
		row.message.tag = record->value[3];
	return row;
}

struct request {
	struct mpi_row row; /* with the times of the call that started it */
	bool is_active;
};

struct follower {
	struct nsight_mpi *mpi;
	struct importer *importer;
	struct map request_ids; /* by process and handle */
	VEC(struct request) requests;
};

static void emit(struct follower *follower, const struct mpi_row *call, int64_t time,
                 struct message message, enum message_kind kind)
{
	message.kind = kind;
	import_message(follower->importer, call->thread, time, &message);
}

static void run_blocking(struct follower *follower, const struct mpi_row *row)
{
	if (row->kind == ROW_SEND) {
		if (!pairing_add_send(follower->mpi, follower->importer, row))
			emit(follower, row, row->begin, row->message, MESSAGE_SEND);
	} else if (row->kind == ROW_RECEIVE) {
		pairing_add_receive(follower->mpi, follower->importer, row, row->thread, row->end);
	} else {
		emit(follower, row, row->begin, row->message, MESSAGE_COLLECTIVE_BEGIN);
		emit(follower, row, row->end, row->message, MESSAGE_COLLECTIVE_END);
	}
}

static void start(struct follower *follower, struct request *request, const struct mpi_row *call)
{
	static const uint8_t kinds[] = { [ROW_SEND] = MESSAGE_ISEND,
		                         [ROW_RECEIVE] = MESSAGE_IRECEIVE_POSTED,
		                         [ROW_COLLECTIVE] = MESSAGE_ICOLLECTIVE_POSTED };

	request->is_active = true;
	request->row.begin = call->begin;
	request->row.message.request = (uint32_t)(follower->mpi->serial++ % UINT32_MAX + 1);
	emit(follower, call, call->begin, request->row.message, kinds[request->row.kind]);
	if (request->row.kind == ROW_SEND)
		pairing_add_send(follower->mpi, follower->importer, &request->row);
}

static void complete(struct follower *follower, struct request *request, const struct mpi_row *call)
{
	const struct mpi_row *row = &request->row;

	request->is_active = false;
	if (row->kind == ROW_RECEIVE)
		pairing_add_receive(follower->mpi, follower->importer, row, call->thread,
		                    call->end);
	else
		emit(follower, call, call->end, row->message,
		     row->kind == ROW_SEND ? MESSAGE_ISEND_COMPLETE : MESSAGE_ICOLLECTIVE_COMPLETE);
}

static void follow(struct follower *follower, const struct mpi_row *row)
{
	struct request *request;
	uint32_t index;

	if (!row->handle) {
		if (row->kind < ROW_START)
			run_blocking(follower, row);
		return;
	}
	index = map_index(&follower->request_ids, map_hash(row->handle) + row->process,
	                  &follower->requests, (struct request){ 0 });
	request = &follower->requests.items[index];
	if (row->kind < ROW_START)
		*request = (struct request){ .row = *row };
	if (row->kind < ROW_START ? !row->is_persistent
	                          : row->kind == ROW_START && request->row.is_persistent)
		start(follower, request, row);
	else if (row->kind == ROW_COMPLETE && request->is_active)
		complete(follower, request, row);
}

static int by_communicator(const void *left, const void *right)
{
	const struct communicator_member *a = left, *b = right;

	return ORDER(a->communicator, b->communicator) ?: ORDER(a->local, b->local);
}

/* A communicator of which some member's file is missing gets no members, and so no peers. */
static void define_communicators(struct nsight_mpi *mpi, struct trace *trace, uint32_t ranks)
{
	vec_sort(&mpi->members, by_communicator);
	vec_extend(&trace->communicators, mpi->sizes.count);
	vec_each (member, &mpi->members) {
		struct communicator *communicator =
			&trace->communicators.items[member->communicator];

		if (member->communicator && member->local == communicator->members.count &&
		    member->world != TRACE_NONE)
			vec_push(&communicator->members, member->world);
	}
	for (uint32_t i = 0; i < mpi->sizes.count; i++) {
		struct communicator *communicator = &trace->communicators.items[i];

		communicator->name = i ? pool_format(&trace->strings, "Communicator %u", i)
		                       : trace_text(trace, "MPI_COMM_WORLD");
		communicator->key = i;
		if (communicator->members.count != mpi->sizes.items[i])
			communicator->members.count = 0;
	}
	for (uint32_t rank = 0; rank < MAX(ranks, mpi->sizes.items[0]); rank++)
		vec_push(&trace->communicators.items[0].members, rank);
}

int nsight_mpi_end(struct nsight_mpi *mpi, struct importer *importer, struct error *error)
{
	struct follower follower = { .mpi = mpi, .importer = importer };
	const struct sort_record *record = sort_queue_next(&mpi->rows);
	int status;

	if (record)
		define_communicators(mpi, importer_trace(importer), mpi->ranks_named);
	else
		importer_trace(importer)->lacks |= LACKS_MESSAGES;
	import_set_clock(importer, 0);
	for (; record; record = sort_queue_next(&mpi->rows)) {
		struct mpi_row row = row_of_record(record);

		follow(&follower, &row);
	}
	pairing_run(mpi, importer);
	status = sort_queue_close(&mpi->rows, error);
	status |= sort_queue_close(&mpi->ends, error);
	vec_free(&mpi->sizes);
	vec_free(&mpi->members);
	map_free(&mpi->communicator_ids);
	map_free(&mpi->present_ranks);
	map_free(&follower.request_ids);
	vec_free(&follower.requests);
	return status;
}
