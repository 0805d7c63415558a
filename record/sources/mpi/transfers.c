/* Point-to-point calls. Nothing is recorded for MPI_PROC_NULL. */
#include <stdlib.h>

#include "record/sources/mpi/communicators.h"
#include "record/sources/mpi/requests.h"
#include "record/sources/mpi/wrappers.h"

/* Messages that a probe has matched and no call has received yet. */
static struct handles matches = HANDLES_INITIALIZER(matches);

/* Starts a message to or from the peer in that argument. False if there is none to record. */
static bool address(const struct call *call, char peer, struct message *message)
{
	if (!call_has(call, peer) || call_int(call, peer) == mpi.abi.proc_null)
		return false;
	*message = (struct message){ .communicator = communicator_id(call_handle(call, 'c')) };
	return message->communicator;
}

static void record_send(struct call *call, struct message *message)
{
	int64_t partitions = call_has(call, 'p') ? call_int(call, 'p') : 1;

	message->peer = call_int(call, 'd');
	message->tag = call_int(call, 'g');
	message->bytes = library_bytes(partitions * call_count(call, 'n'), call_handle(call, 't'));
	/* The one request of MPI_Isendrecv stands for its receive. */
	if (call_has(call, 'r') && !call_has(call, 'o')) {
		message->kind = MESSAGE_ISEND;
		request_follow(call, request_new(call, message));
	} else {
		message->kind = MESSAGE_SEND;
		call_emit(call, message);
	}
}

static void record_receive(struct call *call, struct message *message)
{
	if (call_has(call, 'r')) {
		message->kind = MESSAGE_IRECEIVE_POSTED;
		request_follow(call, request_new(call, message));
	} else if (message_read_status(message, call_pointer(call, 's'))) {
		message->kind = MESSAGE_RECEIVE;
		call_emit(call, message);
	}
}

static FLATTENED void transfer(struct call *call)
{
	struct message message;

	if (address(call, 'd', &message))
		record_send(call, &message);
	if (address(call, 'o', &message))
		record_receive(call, &message);
}

const struct shape shape_transfer = { .before = call_supply_status, .after = transfer };

INLINED_WRAPPERS(Send, shape_transfer)
INLINED_WRAPPERS(Recv, shape_transfer)
INLINED_WRAPPERS(Isend, shape_transfer)
INLINED_WRAPPERS(Irecv, shape_transfer)
INLINED_WRAPPERS(Sendrecv, shape_transfer)

/* The probe takes the message out of MPI's queue, so it is the probe that posts the receive. */
static void match(struct call *call)
{
	struct message message;
	struct request *request;

	if (!call_flag_is_set(call) || !address(call, 'o', &message))
		return;
	call_enter(call);
	message.kind = MESSAGE_IRECEIVE_POSTED;
	request = request_new(call, &message);
	if (request)
		handles_add(&matches, call_pointed_handle(call, 'h'), &request->entry);
}

const struct shape shape_match = { .after = match };

static void take_match(struct call *call)
{
	call_supply_status(call);
	if (call_pointer(call, 'h'))
		call->matched = handles_take(&matches, call_pointed_handle(call, 'h'), HANDLES_NOW);
}

static void end_match(struct call *call, const void *status)
{
	if (call->matched)
		request_complete(call, call->matched, status);
	free(call->matched);
}

static void receive_match(struct call *call)
{
	if (call_has(call, 'r'))
		request_follow(call, call->matched);
	else
		end_match(call, call_pointer(call, 's'));
}

static void drop_match(struct call *call)
{
	end_match(call, NULL);
}

const struct shape shape_matched = { take_match, receive_match, .failed = drop_match };
