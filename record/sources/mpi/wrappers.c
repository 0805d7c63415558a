/*
 * The exported MPI functions. Each exists as MPI_X and as PMPI_X, since the Fortran bindings call
 * either, and only the outermost call on a thread is recorded.
 */
#include "record/sources/mpi/wrappers.h"

static const struct shape *const shapes[] = {
#define X(name) &shape_##name,
	SHAPES(X)
#undef X
};

struct binding mpi_bindings[CALL_ID_COUNT];

static void start(bool forked)
{
	if (!forked)
		absence_start();
	else if (mpi.state == LIBRARY_ATTACHED)
		mpi.state = LIBRARY_DECLINED;
}

AGENT_SOURCE(mpi_source) = {
	.thread_state_size = sizeof(struct mpi_thread),
	.start = start,
	.stop = absence_stop,
};

const struct source *const mpi_wrappers = &mpi_source;

static void bind_call(struct binding *binding, const struct call_kind *kind)
{
	struct thread *thread = agent_enter();
	struct spool_region region = { .role = REGION_MPI_CALL, .action = kind->role };

	for (int i = 0; kind->signature[i]; i++)
		binding->positions[kind->signature[i] % CALL_LETTERS] = i + 1;
	if (!thread)
		return;
	region.name = agent_name(thread, kind->profiling_name + SPELLING_MPI);
	binding->region = agent_region(thread, region);
	agent_leave(thread);
}

static int record(struct thread *thread, enum call_id id, void *real, mpi_word *arguments,
                  const void *caller)
{
	if (!mpi_bindings[id].region)
		bind_call(&mpi_bindings[id], &call_kinds[id]);
	return invoke_recorded(thread, id, shapes[call_kinds[id].shape], mpi_bindings[id].positions,
	                       real, arguments, caller);
}

/* A poll is timed by samples, and those that fall in our own code are MPI's time too. */
static int record_poll(struct thread *thread, enum call_id id, void *real, mpi_word *arguments,
                       const void *caller)
{
	struct mpi_thread *state = mpi_thread_of(thread);
	struct stand_in stand_in;
	int result;

	stand_in_begin(&stand_in, (uintptr_t)real);
	state->outside_poll = stand_in.outer;
	state->polling = true;
	result = record(thread, id, real, arguments, caller);
	state->polling = false;
	stand_in_end(&stand_in);
	return result;
}

/* Also picks up a library whose MPI_Init went unseen. */
static bool is_recordable(enum call_id id, const void *caller)
{
	if (mpi.state == LIBRARY_ATTACHED)
		return true;
	if (mpi.state == LIBRARY_DECLINED)
		return false;
	library_identify(caller);
	library_attach();
	return mpi.state == LIBRARY_ATTACHED ||
	       (mpi.state == LIBRARY_KNOWN && call_kinds[id].shape == SHAPE_init);
}

static struct thread *current_thread(void)
{
	struct thread *thread = agent_thread;

	if (!thread && (thread = agent_enter()))
		agent_leave(thread);
	return thread;
}

/* Ends a call that an error handler left by an exception or a longjmp. */
static void abandon_call(void)
{
	struct thread *thread = agent_enter();

	if (!thread)
		return;
	if (mpi_thread_of(thread)->outermost && agent_is_clocked(thread))
		agent_emit_leave(thread, quick_clock_now(&mpi_thread_of(thread)->clock), NULL);
	if (mpi_thread_of(thread)->polling)
		stand_in_end(&(struct stand_in){ .outer = mpi_thread_of(thread)->outside_poll });
	mpi_thread_of(thread)->polling = false;
	mpi_thread_of(thread)->outermost = 0;
	agent_leave(thread);
}

_Unwind_Reason_Code mpi_on_unwind(int version, _Unwind_Action actions)
{
	if (actions & _UA_CLEANUP_PHASE)
		abandon_call();
	return _URC_CONTINUE_UNWIND;
}

/* A call that lies deeper than the outermost one may also come after a longjmp out of that. */
static bool is_nested(struct thread *thread, struct caller caller)
{
	uintptr_t outermost = mpi_thread_of(thread)->outermost;
	bool nested = caller.stack < outermost;

	if (nested && agent_enter()) {
		nested = !agent_frame_is_gone(thread, outermost);
		agent_leave(thread);
	}
	return nested;
}

__attribute__((noinline)) int mpi_intercept(enum call_id id, enum spelling spelling,
                                            mpi_word *arguments, struct caller caller)
{
	void *real = mpi_bindings[id].real[spelling];
	struct thread *thread = current_thread();
	int result;

	END_CALL_ON_UNWIND();
	if (!real) {
		const char *name = call_kinds[id].profiling_name + spelling;

		real = agent_require(agent_real(name, caller.code), name);
		mpi_bindings[id].real[spelling] = real;
	}
	if (!thread || is_nested(thread, caller))
		return invoke(real, &call_kinds[id], arguments);
	if (mpi_thread_of(thread)->outermost)
		abandon_call();
	mpi_thread_of(thread)->outermost = caller.stack;
	if (!is_recordable(id, caller.code))
		result = invoke(real, &call_kinds[id], arguments);
	else if (call_kinds[id].flags & CALL_POLL)
		result = record_poll(thread, id, real, arguments, caller.code);
	else
		result = record(thread, id, real, arguments, caller.code);
	mpi_thread_of(thread)->outermost = 0;
	return result;
}

#define WRAPPER(symbol, id, spelling)                                                              \
	AGENT_EXPORT int wrap_##symbol(PARAMETERS)                                                 \
	{                                                                                          \
		return mpi_intercept(id, spelling, (mpi_word[]){ ARGUMENTS }, CALLER);             \
	}                                                                                          \
	EXPORT_WRAPPER(symbol)

#define CALL(name, ...)                                                                            \
	WRAPPER(MPI_##name, CALL_ID_##name, SPELLING_MPI)                                          \
	WRAPPER(PMPI_##name, CALL_ID_##name, SPELLING_PMPI)
MPI_OTHER_CALLS
