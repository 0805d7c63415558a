/* The fast path for MPI_Send and MPI_Recv. */
#include "record/sources/mpi/communicators.h"
#include "record/sources/mpi/fast_path.h"
#include "record/sources/mpi/requests.h"

AGENT_INLINE int send(enum call_id id, enum spelling spelling, TRANSFER_PARAMETERS)
{
	int (*real)(TRANSFER_PARAMETERS) = mpi_bindings[id].real[spelling], result;
	struct message message = { .kind = MESSAGE_SEND, .peer = peer, .tag = tag };
	uint64_t began, ended;
	struct thread *thread = fast_begin(id, real, &began);

	if (!thread)
		return mpi_slow_path(id, spelling, CALLER, TRANSFER_ARGUMENTS, 0);
	result = real(TRANSFER_ARGUMENTS);
	ended = quick_clock_now(&mpi_thread_of(thread)->clock);
	if (!result && peer != mpi.abi.proc_null)
		message.communicator = communicator_id(mpi_abi_handle(&mpi.abi, handle));
	if (message.communicator)
		message.bytes = library_bytes(count, mpi_abi_handle(&mpi.abi, type));
	fast_end(thread, ended, message, began);
	return result;
}

AGENT_INLINE int receive(enum call_id id, enum spelling spelling, TRANSFER_PARAMETERS, void *status)
{
	int (*real)(TRANSFER_PARAMETERS, void *) = mpi_bindings[id].real[spelling], result;
	struct message message = { .kind = MESSAGE_RECEIVE };
	struct mpi_status own_status;
	uint64_t time;
	struct thread *thread = fast_begin(id, real, &time);

	if (!thread)
		return mpi_slow_path(id, spelling, CALLER, TRANSFER_ARGUMENTS, (mpi_word)status);
	if ((mpi_word)status == mpi.abi.status_ignore)
		status = &own_status;
	result = real(TRANSFER_ARGUMENTS, status);
	time = quick_clock_now(&mpi_thread_of(thread)->clock);
	if (!result && peer != mpi.abi.proc_null && message_read_status(&message, status))
		message.communicator = communicator_id(mpi_abi_handle(&mpi.abi, handle));
	fast_end(thread, time, message, time);
	return result;
}

FAST_WRAPPERS(Send, send, (TRANSFER_PARAMETERS), TRANSFER_ARGUMENTS)
FAST_WRAPPERS(Recv, receive, (TRANSFER_PARAMETERS, void *status), TRANSFER_ARGUMENTS, status)
