/*
 * Pairs sends with receives as MPI does: a send goes to the first posted receive that accepts it,
 * and a receive takes the first waiting send. Blocking receives already know their message, and
 * take part so that no other takes it.
 */
#include <string.h>

#include "formats/nsight/mpi.h"

/* Where more wait than this, their partners' files are missing. */
enum { WAITING_MAX = 1 << 12 };

/* Nanoseconds by which two files' clocks may differ, if their hosts keep good time. */
enum { CLOCK_ERROR = 1000000 };

/* One end of a message. A receive's `message` is what it asked for. */
struct end {
	uint32_t sender; /* a world rank, or MESSAGE_NO_PEER for any */
	uint32_t thread;
	int64_t posted, completed;
	bool is_doubtful;
	struct message message;
};

typedef VEC(struct end) waiting_ends;

struct pairing {
	struct importer *importer;
	const struct communicator *communicator;
	waiting_ends sends, receives;
};

static uint32_t own_rank(struct importer *importer, const struct mpi_row *row)
{
	return import_process_at(importer, row->process)->rank;
}

/* Without the other rank's file, a doubt cannot be settled, and the row is taken at its word. */
static bool stays_doubtful(const struct nsight_mpi *mpi, const struct mpi_row *row, uint32_t other)
{
	return row->is_doubtful && map_get(&mpi->present_ranks, other) != MAP_ABSENT;
}

static void add_end(struct nsight_mpi *mpi, const struct mpi_row *row, uint32_t receiver,
                    struct end end)
{
	const struct message *message = &row->message;

	sort_queue_add(
		&mpi->ends,
		&(struct sort_record){
			{ map_key(receiver, message->communicator), row->begin ^ TIME_SIGN,
	                  mpi->serial++ << 1 | (row->kind == ROW_RECEIVE), end.completed },
			{ map_key(end.sender, end.thread), map_key(message->peer, message->tag),
	                  message->bytes, map_key(end.is_doubtful, message->request) } });
}

static struct end end_of_record(const struct sort_record *record)
{
	return (struct end){ .sender = record->value[0] >> 32,
		             .thread = (uint32_t)record->value[0],
		             .posted = (int64_t)(record->key[1] ^ TIME_SIGN),
		             .completed = (int64_t)record->key[3],
		             .is_doubtful = record->value[3] >> 32,
		             .message = { .kind = MESSAGE_SEND,
		                          .communicator = (uint32_t)record->key[0],
		                          .peer = record->value[1] >> 32,
		                          .tag = (uint32_t)record->value[1],
		                          .bytes = record->value[2],
		                          .request = (uint32_t)record->value[3] } };
}

bool pairing_add_send(struct nsight_mpi *mpi, struct importer *importer, const struct mpi_row *row)
{
	uint32_t own = own_rank(importer, row);
	uint32_t receiver = trace_peer_rank(importer_trace(importer), &row->message, own);
	struct end send = { .sender = own,
		            .thread = row->thread,
		            .is_doubtful = stays_doubtful(mpi, row, receiver) };

	if (receiver == TRACE_NONE || own == TRACE_NONE)
		return false;
	add_end(mpi, row, receiver, send);
	return send.is_doubtful;
}

void pairing_add_receive(struct nsight_mpi *mpi, struct importer *importer,
                         const struct mpi_row *row, uint32_t thread, int64_t completed)
{
	uint32_t own = own_rank(importer, row);
	uint32_t sender = trace_peer_rank(importer_trace(importer), &row->message, own);

	add_end(mpi, row, own,
	        (struct end){ .sender = sender,
	                      .thread = thread,
	                      .completed = completed,
	                      .is_doubtful = stays_doubtful(mpi, row, sender) });
}

static uint32_t local_rank(const struct communicator *communicator, uint32_t world)
{
	if (world < communicator->members.count && communicator->members.items[world] == world)
		return world;
	vec_each (member, &communicator->members)
		if (*member == world)
			return member - communicator->members.items;
	return MESSAGE_NO_PEER;
}

/* Without its send, a non-blocking receive has only the size of its buffer, which is not shown. */
static void deliver(struct pairing *pairing, const struct end *receive, const struct end *send)
{
	struct message message = receive->message;

	if (!send && receive->is_doubtful)
		return;
	if (send && send->is_doubtful)
		import_message(pairing->importer, send->thread, send->posted, &send->message);
	message.kind = message.request ? MESSAGE_IRECEIVE : MESSAGE_RECEIVE;
	if (send) {
		if (message.peer == MESSAGE_NO_PEER)
			message.peer = local_rank(pairing->communicator, send->sender);
		message.tag = send->message.tag;
		message.bytes = send->message.bytes;
	} else if (message.request) {
		message.bytes = 0;
		importer_trace(pairing->importer)->lacks |= LACKS_RECEIVED_SIZES;
	}
	import_message(pairing->importer, receive->thread, receive->completed, &message);
}

static bool accepts(const struct end *receive, const struct end *send)
{
	return (receive->message.peer == MESSAGE_NO_PEER || receive->sender == send->sender) &&
	       (receive->message.tag == MESSAGE_NO_PEER ||
	        receive->message.tag == send->message.tag);
}

/* A doubtful receive that was over before a send began, and has no message, did not happen. */
static bool is_disproved(const struct end *receive, const struct end *send)
{
	return receive->is_doubtful && send->posted > receive->completed &&
	       (uint64_t)send->posted - receive->completed > CLOCK_ERROR;
}

static void remove_ends(waiting_ends *ends, size_t first, size_t count)
{
	ends->count -= count;
	memmove(ends->items + first, ends->items + first + count,
	        (ends->count - first) * sizeof(*ends->items));
}

static void give_up_receives(struct pairing *pairing, size_t count)
{
	for (size_t i = 0; i < count; i++)
		deliver(pairing, &pairing->receives.items[i], NULL);
	if (count)
		remove_ends(&pairing->receives, 0, count);
}

static void take_send(struct pairing *pairing, const struct end *send)
{
	for (size_t i = 0; i < pairing->receives.count;) {
		const struct end *receive = &pairing->receives.items[i];

		if (is_disproved(receive, send)) {
			remove_ends(&pairing->receives, i, 1);
		} else if (accepts(receive, send)) {
			deliver(pairing, receive, send);
			remove_ends(&pairing->receives, i, 1);
			return;
		} else {
			i++;
		}
	}
	if (pairing->sends.count == WAITING_MAX)
		remove_ends(&pairing->sends, 0, WAITING_MAX / 2);
	vec_push(&pairing->sends, *send);
}

static void take_receive(struct pairing *pairing, const struct end *receive)
{
	vec_each (send, &pairing->sends) {
		if (accepts(receive, send)) {
			deliver(pairing, receive, send);
			remove_ends(&pairing->sends, send - pairing->sends.items, 1);
			return;
		}
	}
	if (pairing->receives.count == WAITING_MAX)
		give_up_receives(pairing, WAITING_MAX / 2);
	vec_push(&pairing->receives, *receive);
}

void pairing_run(struct nsight_mpi *mpi, struct importer *importer)
{
	struct pairing pairing = { .importer = importer };
	const struct sort_record *record = sort_queue_next(&mpi->ends);

	while (record) {
		uint64_t key = record->key[0];

		pairing.communicator =
			&importer_trace(importer)->communicators.items[(uint32_t)key];
		for (; record && record->key[0] == key; record = sort_queue_next(&mpi->ends)) {
			struct end end = end_of_record(record);

			(record->key[2] & 1 ? take_receive : take_send)(&pairing, &end);
		}
		give_up_receives(&pairing, pairing.receives.count);
		pairing.sends.count = 0;
	}
	vec_free(&pairing.sends);
	vec_free(&pairing.receives);
}
