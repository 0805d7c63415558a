/*
 * Whatever is done before a send and after a receive adds to a message's latency. So the commonest
 * calls are recorded in line, once mpi_intercept() has seen the first of their kind.
 */
#ifndef ACCPROF_MPI_FAST_PATH_H
#define ACCPROF_MPI_FAST_PATH_H

#include "record/agent/quick.h"
#include "record/sources/mpi/interception.h"

/* What sends and receives start with. */
#define TRANSFER_PARAMETERS                                                                        \
	mpi_word buffer, int count, mpi_word type, int peer, int tag, mpi_word handle
#define TRANSFER_ARGUMENTS buffer, count, type, peer, tag, handle

/* mpi_intercept() for up to seven arguments. It keeps their array out of the caller's frame. */
int mpi_slow_path(enum call_id id, enum spelling spelling, struct caller caller, mpi_word a0,
                  mpi_word a1, mpi_word a2, mpi_word a3, mpi_word a4, mpi_word a5, mpi_word a6);

/* Enters the call's region, or returns NULL if the call must take the slow path. */
AGENT_INLINE struct thread *fast_begin(enum call_id id, const void *real, uint64_t *time)
{
	struct thread *thread = agent_thread;
	uint32_t region = mpi_bindings[id].region, path;
	bool entered;

	END_CALL_ON_UNWIND();
	if (!thread || !real || !region || mpi.state != LIBRARY_ATTACHED || !agent_recording() ||
	    mpi_thread_of(thread)->outermost || !agent_enter())
		return NULL;
	path = quick_path(thread);
	*time = quick_clock_now(&mpi_thread_of(thread)->clock);
	entered = quick_enter(thread, *time, REGION_MPI_CALL, region, path);
	if (entered)
		mpi_thread_of(thread)->outermost = CALLER.stack;
	agent_leave(thread);
	return entered ? thread : NULL;
}

/* Leaves the region, after the message if that has a communicator. */
AGENT_INLINE void fast_end(struct thread *thread, uint64_t time, struct message message,
                           uint64_t message_time)
{
	mpi_thread_of(thread)->outermost = 0;
	if (!agent_enter())
		return;
	if (message.communicator)
		quick_message(thread, message_time, message);
	quick_leave(thread, time);
	agent_leave(thread);
}

/* Exports MPI_NAME and PMPI_NAME, which call `function` with their id, spelling and the rest. */
#define FAST_WRAPPERS(name, function, parameters, ...)                                             \
	AGENT_EXPORT int wrap_MPI_##name parameters                                                \
	{                                                                                          \
		return function(CALL_ID_##name, SPELLING_MPI, __VA_ARGS__);                        \
	}                                                                                          \
	AGENT_EXPORT int wrap_PMPI_##name parameters                                               \
	{                                                                                          \
		return function(CALL_ID_##name, SPELLING_PMPI, __VA_ARGS__);                       \
	}                                                                                          \
	EXPORT_WRAPPER(MPI_##name)                                                                 \
	EXPORT_WRAPPER(PMPI_##name)

#endif
