/* The fast path for MPI_Isend, MPI_Irecv, MPI_Wait and MPI_Waitall. */
#include "record/sources/mpi/communicators.h"
#include "record/sources/mpi/fast_path.h"
#include "record/sources/mpi/requests.h"

/* For more, the slow path costs little beside them. */
enum { WAITED_MAX = 16 };

/* Gives the posting its id. False if it is lost. */
AGENT_INLINE bool follow(struct thread *thread, struct message *posting, const void *handle)
{
	struct request *request = request_allocate(*posting);

	if (!request)
		return false;
	posting->request = request_give_id(request, &mpi_thread_of(thread)->spare_ids);
	handles_add(&open_requests, mpi_abi_handle_at(&mpi.abi, handle, 0), &request->entry);
	return true;
}

AGENT_INLINE int post(enum call_id id, enum spelling spelling, TRANSFER_PARAMETERS, void *request)
{
	int (*real)(TRANSFER_PARAMETERS, void *) = mpi_bindings[id].real[spelling], result;
	struct message message = { .kind = MESSAGE_IRECEIVE_POSTED };
	uint64_t began, ended;
	struct thread *thread = fast_begin(id, real, &began);

	if (!thread)
		return mpi_slow_path(id, spelling, CALLER, TRANSFER_ARGUMENTS, (mpi_word)request);
	result = real(TRANSFER_ARGUMENTS, request);
	ended = quick_clock_now(&mpi_thread_of(thread)->clock);
	if (id == CALL_ID_Isend)
		message = (struct message){ .kind = MESSAGE_ISEND, .peer = peer, .tag = tag };
	if (!result && peer != mpi.abi.proc_null)
		message.communicator = communicator_id(mpi_abi_handle(&mpi.abi, handle));
	if (message.communicator && id == CALL_ID_Isend)
		message.bytes = library_bytes(count, mpi_abi_handle(&mpi.abi, type));
	if (message.communicator && !follow(thread, &message, request))
		message.communicator = 0;
	fast_end(thread, ended, message, began);
	return result;
}

/* `status` is NULL after a failure, which ends a request only if it freed the handle. */
AGENT_INLINE void complete(struct thread *thread, uint64_t time, struct request *request,
                           const void *status, mpi_word handle_after)
{
	struct message message;

	if (request_conclude(request, status, &message) && agent_enter()) {
		quick_message(thread, time, message);
		agent_leave(thread);
		request_spare_id(request, message.request, &mpi_thread_of(thread)->spare_ids);
	}
	if (request->persistent && status)
		handles_add(&open_requests, handle_after, &request->entry);
	else
		free(request);
}

AGENT_INLINE int wait_for(enum call_id id, enum spelling spelling, int count, void *handles,
                          char *statuses)
{
	void *real = mpi_bindings[id].real[spelling];
	struct mpi_status own_statuses[WAITED_MAX];
	mpi_word before[WAITED_MAX];
	uint64_t time, horizon;
	struct thread *thread =
		count > 0 && count <= WAITED_MAX && handles ? fast_begin(id, real, &time) : NULL;
	int result;

	if (!thread && id == CALL_ID_Wait)
		return mpi_slow_path(id, spelling, CALLER, (mpi_word)handles, (mpi_word)statuses, 0,
		                     0, 0, 0, 0);
	if (!thread)
		return mpi_slow_path(id, spelling, CALLER, count, (mpi_word)handles,
		                     (mpi_word)statuses, 0, 0, 0, 0);
	for (int i = 0; i < count; i++) {
		before[i] = mpi_abi_handle_at(&mpi.abi, handles, i);
		memset(&own_statuses[i], STATUS_UNTOUCHED, sizeof(*own_statuses));
	}
	if ((mpi_word)statuses == mpi.abi.status_ignore)
		statuses = (char *)own_statuses;
	horizon = handles_horizon(&open_requests);
	result = id == CALL_ID_Wait
	                 ? ((int (*)(void *, void *))real)(handles, statuses)
	                 : ((int (*)(int, void *, void *))real)(count, handles, statuses);
	time = quick_clock_now(&mpi_thread_of(thread)->clock);
	for (int i = 0; i < count; i++) {
		mpi_word after = mpi_abi_handle_at(&mpi.abi, handles, i);
		struct request *request = NULL;

		if (!result || after != before[i])
			request = handles_take(&open_requests, before[i], horizon);
		if (request)
			complete(thread, time, request,
			         result ? NULL : statuses + i * mpi.abi.status_size, after);
	}
	fast_end(thread, time, (struct message){ 0 }, 0);
	return result;
}

FAST_WRAPPERS(Isend, post, (TRANSFER_PARAMETERS, void *request), TRANSFER_ARGUMENTS, request)
FAST_WRAPPERS(Irecv, post, (TRANSFER_PARAMETERS, void *request), TRANSFER_ARGUMENTS, request)
FAST_WRAPPERS(Wait, wait_for, (void *handle, void *status), 1, handle, status)
FAST_WRAPPERS(Waitall, wait_for, (int count, void *handles, void *statuses), count, handles,
              statuses)
