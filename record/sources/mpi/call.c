/* A call's records, and the shapes that involve no message. */
#include "record/sources/mpi/call.h"

#include <stdio.h>

void call_leave_in_full(uint64_t time, bool has_bytes, uint64_t bytes)
{
	struct thread *thread = agent_enter();
	struct attributes results;

	if (!thread)
		return;
	results.present = 0;
	if (has_bytes)
		attribute_set(&results, ATTR_BYTES, bytes);
	agent_emit_leave(thread, time, &results);
	agent_leave(thread);
}

void call_emit_in_full(uint64_t time, struct message message)
{
	struct thread *thread = agent_enter();

	if (!thread)
		return;
	agent_emit_message(thread, time, &message);
	agent_leave(thread);
}

static void show_successful_poll(struct call *call)
{
	if (call->kind->flags & CALL_POLL && call_flag_is_set(call))
		call_enter(call);
}

const struct shape shape_timed = { .after = show_successful_poll };

static void attach(struct call *call)
{
	library_attach();
}

const struct shape shape_init = { .after = attach };

/* The launcher may kill every rank without a warning, so this is the last chance to say why. */
static void note_abort(struct call *call)
{
	char fact[96];

	snprintf(fact, sizeof(fact), "incomplete=rank %d called MPI_Abort with code %d", mpi.rank,
	         call_int(call, 'n'));
	agent_enter_and_note(SPOOL_NOTE_FACT, MEASURE_MPI, fact);
}

const struct shape shape_abort = { .before = note_abort };

/* A status knows about a read that ended early. */
static uint64_t accessed_bytes(const struct call *call)
{
	if (call_has(call, 's'))
		return library_status_bytes(call_pointer(call, 's'));
	if (call_has(call, 'd') && call_int(call, 'd') == mpi.abi.proc_null)
		return 0;
	return library_bytes(call_has(call, 'n') ? call_count(call, 'n') : 1,
	                     call_handle(call, 't'));
}

static void note_access(struct call *call)
{
	bool empty = call_has(call, 'n') && !call_count(call, 'n');

	call->has_bytes = true;
	call->bytes = empty ? 0 : accessed_bytes(call);
}

/* One-sided communication and file access. */
const struct shape shape_access = { .before = call_supply_status, .after = note_access };
