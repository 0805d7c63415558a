#include "record/sources/mpi/requests.h"

#include "record/sources/mpi/wrappers.h"

/* Fills our own statuses, so that one the library leaves alone does not pass for a message. */
#define UNTOUCHED UINT64_C(0xfefefefefefefefe)

struct handles open_requests = HANDLES_INITIALIZER(open_requests);
_Atomic uint64_t last_request_id;
/* Until the program cancels something, no status needs to be asked about it. */
static atomic_bool any_cancelled;

static bool was_cancelled(const struct request *request, const void *status)
{
	int cancelled = 0;

	return any_cancelled && status && request->message.kind != MESSAGE_ICOLLECTIVE_POSTED &&
	       !mpi.Test_cancelled(status, &cancelled) && cancelled;
}

/* Turns a copy of the posting into the completion. False if there is none to record. */
static bool conclude(const struct request *request, const void *status, struct message *message)
{
	if (was_cancelled(request, status)) {
		message->kind = MESSAGE_CANCELLED;
	} else if (message->kind == MESSAGE_ISEND) {
		message->kind = MESSAGE_ISEND_COMPLETE;
	} else if (message->kind == MESSAGE_ICOLLECTIVE_POSTED) {
		message->kind = MESSAGE_ICOLLECTIVE_COMPLETE;
	} else if (status && message_read_status(message, status) &&
	           (message->bytes || !request->is_exchange)) {
		message->kind = MESSAGE_IRECEIVE;
	} else {
		agent_lose(SPOOL_LOSS_MPI_UNTRACKED, 1);
		return false;
	}
	return true;
}

void request_complete(struct call *call, struct request *request, const void *status)
{
	struct message message = request->message;
	struct spare_ids *spare = call->spare_ids;

	request->message.request = 0;
	if (!message.request || !conclude(request, status, &message))
		return;
	call_emit(call, &message);
	/* An id from another thread stays taken: readers join by it. */
	if (call->entered && request->poster == spare && spare->count < COUNT_OF(spare->ids))
		spare->ids[spare->count++] = message.request;
}

/* Copies the handles, and supplies the statuses that the program ignores. */
static FLATTENED void save_requests(struct call *call)
{
	int count = call_has(call, 'n') ? call_int(call, 'n') : 1;
	char letter = call_has(call, 'S') ? 'S' : 's';
	bool ignored =
		call_has(call, letter) && *call_argument(call, letter) == mpi.abi.status_ignore;
	size_t status_count = !ignored ? 0 : letter == 'S' ? count : 1, size;
	struct mpi_status *statuses = (struct mpi_status *)call->scratch;

	if (count <= 0 || !call_pointer(call, 'q'))
		return;
	size = status_count * sizeof(*statuses) + count * sizeof(mpi_word);
	if (size > CALL_SCRATCH_WORDS * sizeof(*call->scratch))
		statuses = call->allocated = malloc(size);
	if (!statuses) {
		agent_lose(SPOOL_LOSS_MPI_UNTRACKED, count);
		return;
	}
	call->requests = (mpi_word *)(statuses + status_count);
	/* One loop, which the compiler cannot turn into calls of memset and memcpy. */
	for (size_t i = 0; i < (size_t)count; i++) {
		call->requests[i] = mpi_abi_handle_at(&mpi.abi, call_pointer(call, 'q'), i);
		if (i < status_count)
			statuses[i] = (struct mpi_status){ { UNTOUCHED, UNTOUCHED, UNTOUCHED } };
	}
	if (ignored)
		*call_argument(call, letter) = (mpi_word)statuses;
	call->request_count = count;
	call->horizon = handles_horizon(&open_requests);
}

static mpi_word handle_after(const struct call *call, size_t index)
{
	return mpi_abi_handle_at(&mpi.abi, call_pointer(call, 'q'), index);
}

static struct request *take(const struct call *call, size_t index)
{
	if (index >= call->request_count)
		return NULL;
	return handles_take(&open_requests, call->requests[index], call->horizon);
}

/* Open MPI may give a persistent request a new handle as it starts it. */
static void start_all(struct call *call)
{
	for (size_t i = 0; i < call->request_count; i++) {
		struct request *request = take(call, i);

		if (request) {
			request->poster = call->spare_ids;
			request->message.request = request_post(call, request->message);
			handles_add(&open_requests, handle_after(call, i), &request->entry);
		}
	}
}

const struct shape shape_start = { .before = save_requests, .after = start_all };

static void complete_one(struct call *call, size_t index, size_t status_index)
{
	const char *statuses = call_pointer(call, call_has(call, 'S') ? 'S' : 's');
	struct request *request = take(call, index);

	if (!request)
		return;
	request_complete(call, request, statuses + status_index * mpi.abi.status_size);
	if (request->persistent)
		handles_add(&open_requests, handle_after(call, index), &request->entry);
	else
		free(request);
}

static FLATTENED void complete(struct call *call)
{
	if (!call->request_count || !call_flag_is_set(call))
		return;
	if (call_has(call, 'i')) {
		complete_one(call, *(const int *)call_pointer(call, 'i'), 0);
	} else if (call_has(call, 'I')) {
		const int *indices = call_pointer(call, 'I'), *count = call_pointer(call, 'k');

		for (int i = 0; i < *count; i++)
			complete_one(call, indices[i], i);
	} else {
		for (size_t i = 0; i < call->request_count; i++)
			complete_one(call, i, i);
	}
}

/* Forgets the requests whose handles the call freed, with no status to tell what they received. */
static FLATTENED void release(struct call *call)
{
	for (size_t i = 0; i < call->request_count; i++) {
		struct request *request;

		if (call->requests[i] == handle_after(call, i))
			continue;
		request = take(call, i);
		if (request)
			request_complete(call, request, NULL);
		free(request);
	}
}

const struct shape shape_complete = { save_requests, complete, .failed = release };
const struct shape shape_release = { .before = save_requests, .after = release };

INLINED_WRAPPERS(Wait, shape_complete)
INLINED_WRAPPERS(Waitall, shape_complete)

static void note_cancel(struct call *call)
{
	any_cancelled = true;
}

const struct shape shape_cancel = { .before = note_cancel };
