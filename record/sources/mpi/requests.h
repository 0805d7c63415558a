/* Follows non-blocking operations from the call that posts them to the one that completes them. */
#ifndef ACCPROF_MPI_REQUESTS_H
#define ACCPROF_MPI_REQUESTS_H

#include <stdlib.h>

#include "formats/base/memory.h"
#include "record/sources/mpi/call.h"
#include "record/sources/mpi/handles.h"

struct request {
	struct handle_entry entry;
	/* Its kind is the posting's. Its `request` is 0 unless that posting is in the spool. */
	struct message message;
	const struct spare_ids *poster;
	bool persistent;
	bool is_exchange; /* from MPI_Isendrecv, whose status MPICH 4.0 leaves empty */
};

extern AGENT_HIDDEN struct handles open_requests;
extern AGENT_HIDDEN _Atomic uint64_t last_request_id;

/* Fills in a received message's envelope and size. False if the status holds none. */
static inline bool message_read_status(struct message *message, const void *status)
{
	int source = library_status_field(status, mpi.abi.source_offset);

	if (source < 0)
		return false;
	message->peer = source;
	message->tag = library_status_field(status, mpi.abi.tag_offset);
	message->bytes = library_status_bytes(status);
	return true;
}

/* Records a posting, and returns the id that it got, or 0. */
static inline uint64_t request_post(struct call *call, struct message posting)
{
	struct spare_ids *spare = call->spare_ids;

	if (!call->entered)
		return 0;
	posting.request = spare->count ? spare->ids[--spare->count] : ++last_request_id;
	call_emit(call, &posting);
	return posting.request;
}

/* Records the posting, unless the call is persistent. NULL if the message is lost. */
static inline struct request *request_new(struct call *call, const struct message *posting)
{
	struct request *request = malloc(sizeof(*request));

	if (!request) {
		agent_lose(SPOOL_LOSS_MPI_UNTRACKED, 1);
		return NULL;
	}
	request->message = *posting;
	request->poster = call->spare_ids;
	request->persistent = call->kind->flags & CALL_PERSISTENT;
	request->is_exchange = call_has(call, 'd') && call_has(call, 'o');
	if (!request->persistent)
		request->message.request = request_post(call, *posting);
	return request;
}

/* Follows it under the handle that the call returned. Accepts NULL. */
static inline void request_follow(const struct call *call, struct request *request)
{
	if (request)
		handles_add(&open_requests, call_pointed_handle(call, 'r'), &request->entry);
}

/* Records its completion. The status matters only for a receive. */
void request_complete(struct call *call, struct request *request, const void *status);

#endif
