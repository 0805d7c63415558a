/*
 * How an exported MPI function makes and records its call.
 *
 * All arguments of these functions are integers or pointers, whatever the ABI. So one prototype
 * with the most arguments that any has serves all: the surplus is read and passed on, never used.
 *
 * Most wrappers go to mpi_intercept(), which looks the call up in the table. But whatever is done
 * before a send and after a receive adds to a message's latency. So for the commonest calls the
 * same code is compiled into the wrapper, where the call's row is a constant and the look-ups fall
 * away.
 */
#ifndef ACCPROF_MPI_WRAPPERS_H
#define ACCPROF_MPI_WRAPPERS_H

#include <stdlib.h>

#include "record/sources/mpi/interception.h"

#define PARAMETERS                                                                                 \
	mpi_word a0, mpi_word a1, mpi_word a2, mpi_word a3, mpi_word a4, mpi_word a5, mpi_word a6, \
		mpi_word a7, mpi_word a8, mpi_word a9, mpi_word a10, mpi_word a11, mpi_word a12
#define ARGUMENTS a0, a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12

enum {
#define X(name) SHAPE_##name,
	SHAPES(X)
#undef X
};

/* Here, so that the compiler sees the rows. Only wrappers.c needs them at run time. */
static const struct call_kind call_kinds[] = {
#define CALL(name, shape, role, operation, flags, signature)                                       \
	{ "PMPI_" #name, signature, SHAPE_##shape, ACTION_##role, OPERATION_##operation, flags },
	MPI_CALLS
#undef CALL
};

/* Most calls have at most seven arguments, and are spared the copying of the others. */
AGENT_INLINE int invoke(void *real, const struct call_kind *kind, const mpi_word *a)
{
	typedef int short_function(mpi_word, mpi_word, mpi_word, mpi_word, mpi_word, mpi_word,
	                           mpi_word);
	typedef int long_function(PARAMETERS);

	if (!kind->signature[7])
		return ((short_function *)real)(a[0], a[1], a[2], a[3], a[4], a[5], a[6]);
	return ((long_function *)real)(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9],
	                               a[10], a[11], a[12]);
}

/* For `positions` see struct call. */
AGENT_INLINE int invoke_recorded(struct thread *thread, enum call_id id, const struct shape *shape,
                                 const uint8_t *positions, void *real, mpi_word *arguments,
                                 const void *caller)
{
	uint64_t scratch[CALL_SCRATCH_WORDS];
	struct call call = { .kind = &call_kinds[id],
		             .positions = positions,
		             .arguments = arguments,
		             .thread = thread,
		             .clock = &mpi_thread_of(thread)->clock,
		             .spare_ids = &mpi_thread_of(thread)->spare_ids,
		             .caller = caller,
		             .region = mpi_bindings[id].region,
		             .scratch = scratch };
	int result;

	if (!(call.kind->flags & CALL_POLL))
		call_enter(&call);
	if (shape->before)
		shape->before(&call);
	result = invoke(real, call.kind, arguments);
	if (call.entered)
		call.end = quick_clock_now(call.clock);
	if (!result && shape->after)
		shape->after(&call);
	else if (result && shape->failed)
		shape->failed(&call);
	call_leave(&call);
	if (call.allocated)
		free(call.allocated);
	return result;
}

/* mpi_intercept() is left the first call of each kind, and any that comes inside another. */
AGENT_INLINE int intercept_inline(enum call_id id, enum spelling spelling,
                                  const struct shape *shape, PARAMETERS)
{
	void *real = mpi_bindings[id].real[spelling];
	struct thread *thread = agent_thread;
	int result;

	END_CALL_ON_UNWIND();
	if (__builtin_expect(!thread || !real || !mpi_bindings[id].region ||
	                             mpi.state != LIBRARY_ATTACHED ||
	                             mpi_thread_of(thread)->outermost,
	                     0))
		return mpi_intercept(id, spelling, (mpi_word[]){ ARGUMENTS }, CALLER);
	mpi_thread_of(thread)->outermost = CALLER.stack;
	result = invoke_recorded(thread, id, shape, NULL, real, (mpi_word[]){ ARGUMENTS },
	                         CALLER.code);
	mpi_thread_of(thread)->outermost = 0;
	return result;
}

/* Has all that a function calls compiled into it. The hooks of an inlined wrapper need it too. */
#define FLATTENED __attribute__((flatten))

#define INLINED_WRAPPER(symbol, id, spelling, shape)                                               \
	AGENT_EXPORT FLATTENED int wrap_##symbol(PARAMETERS)                                       \
	{                                                                                          \
		return intercept_inline(id, spelling, &(shape), ARGUMENTS);                        \
	}                                                                                          \
	EXPORT_WRAPPER(symbol)

/* Exports MPI_NAME and PMPI_NAME for one of MPI_INLINED_CALLS, in the file that has its shape. */
#define INLINED_WRAPPERS(name, shape)                                                              \
	INLINED_WRAPPER(MPI_##name, CALL_ID_##name, SPELLING_MPI, shape)                           \
	INLINED_WRAPPER(PMPI_##name, CALL_ID_##name, SPELLING_PMPI, shape)

#endif
