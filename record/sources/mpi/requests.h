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

/* Fills our own statuses, so that one the library leaves alone does not pass for a message. */
#define STATUS_UNTOUCHED 0xfe

extern AGENT_HIDDEN struct handles open_requests;
extern AGENT_HIDDEN _Atomic uint64_t last_request_id;

/* Records the posting, unless the call is persistent. NULL if the message is lost. */
struct request *request_new(struct call *call, const struct message *posting);
/* Follows it under the handle that the call returned. Accepts NULL. */
void request_follow(const struct call *call, struct request *request);
/* Records its completion. The status matters only for a receive. */
void request_complete(struct call *call, struct request *request, const void *status);

bool request_was_cancelled(const struct request *request, const void *status);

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

/* The steps of the above, in line for the fast path. This one counts a loss if it returns NULL. */
AGENT_INLINE struct request *request_allocate(struct message posting)
{
	struct request *request = malloc(sizeof(*request));

	if (!request) {
		agent_lose(SPOOL_LOSS_MPI_UNTRACKED, 1);
		return NULL;
	}
	request->message = posting;
	request->persistent = request->is_exchange = false;
	return request;
}

AGENT_INLINE uint64_t request_give_id(struct request *request, struct spare_ids *spare)
{
	request->poster = spare;
	return request->message.request =
	               spare->count ? spare->ids[--spare->count] : ++last_request_id;
}

/* Ends the request's posting. False if there is no completion to record. */
AGENT_INLINE bool request_conclude(struct request *request, const void *status,
                                   struct message *completion)
{
	*completion = request->message;
	if (!completion->request)
		return false;
	request->message.request = 0;
	if (request_was_cancelled(request, status)) {
		completion->kind = MESSAGE_CANCELLED;
	} else if (completion->kind == MESSAGE_ISEND) {
		completion->kind = MESSAGE_ISEND_COMPLETE;
	} else if (completion->kind == MESSAGE_ICOLLECTIVE_POSTED) {
		completion->kind = MESSAGE_ICOLLECTIVE_COMPLETE;
	} else if (status && message_read_status(completion, status) &&
	           (completion->bytes || !request->is_exchange)) {
		completion->kind = MESSAGE_IRECEIVE;
	} else {
		agent_lose(SPOOL_LOSS_MPI_UNTRACKED, 1);
		return false;
	}
	return true;
}

/* After a recorded completion. An id from another thread stays taken: readers join by it. */
AGENT_INLINE void request_spare_id(const struct request *request, uint64_t id,
                                   struct spare_ids *spare)
{
	if (request->poster == spare && spare->count < COUNT_OF(spare->ids))
		spare->ids[spare->count++] = id;
}

#endif
