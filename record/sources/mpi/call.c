/* A call's records, and the shapes that involve no message. */
#include "record/sources/mpi/call.h"

#include <stdio.h>

#include "record/agent/quick.h"

void call_supply_status(struct call *call)
{
	if (call_has(call, 's') && *call_argument(call, 's') == mpi.abi.status_ignore)
		*call_argument(call, 's') = (mpi_word)call->scratch;
}

void call_enter(struct call *call)
{
	uint32_t path;

	if (call->entered || !agent_recording() || !agent_enter())
		return;
	path = quick_path_for(call->thread, call->caller);
	call->begin = call->end = quick_clock_now(call->clock);
	if (call->kind->flags & CALL_POLL)
		agent_end_polling(call->thread, call->begin, path);
	call->entered = quick_enter(call->thread, call->begin, REGION_MPI_CALL, call->region, path);
	agent_leave(call->thread);
}

void call_leave(struct call *call)
{
	if (!call->entered || !agent_enter())
		return;
	if (call->results.present)
		agent_emit_leave(call->thread, call->end, &call->results);
	else
		quick_leave(call->thread, call->end);
	agent_leave(call->thread);
}

static bool is_posting(enum message_kind kind)
{
	return kind == MESSAGE_SEND || kind == MESSAGE_ISEND || kind == MESSAGE_IRECEIVE_POSTED ||
	       kind == MESSAGE_COLLECTIVE_BEGIN || kind == MESSAGE_ICOLLECTIVE_POSTED;
}

void call_emit(struct call *call, const struct message *message)
{
	if (call->kind->flags & CALL_POLL)
		call_enter(call);
	if (!call->entered || !agent_enter())
		return;
	quick_message(call->thread, is_posting(message->kind) ? call->begin : call->end, *message);
	agent_leave(call->thread);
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

	attribute_set(&call->results, ATTR_BYTES, empty ? 0 : accessed_bytes(call));
}

/* One-sided communication and file access. */
const struct shape shape_access = { .before = call_supply_status, .after = note_access };
