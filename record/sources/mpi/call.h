/* One intercepted MPI call, as the code that interprets it sees it. */
#ifndef ACCPROF_MPI_CALL_H
#define ACCPROF_MPI_CALL_H

#include "record/agent/quick.h"
#include "record/sources/mpi/library.h"

#define CALL_ARGUMENTS_MAX 13
#define CALL_LETTERS 64
#define CALL_SCRATCH_WORDS 64

enum call_flag {
	CALL_LARGE = 1,      /* counts are MPI_Count */
	CALL_PERSISTENT = 2, /* sets a request up for MPI_Start */
	CALL_NEIGHBOURS = 4,
	/* Repeated until it succeeds: only that is recorded, as an instant. Samples time it. */
	CALL_POLL = 8,
};

/* In OTF2_CollectiveOp's numbering. */
enum operation {
	OPERATION_BARRIER,
	OPERATION_BCAST,
	OPERATION_GATHER,
	OPERATION_GATHERV,
	OPERATION_SCATTER,
	OPERATION_SCATTERV,
	OPERATION_ALLGATHER,
	OPERATION_ALLGATHERV,
	OPERATION_ALLTOALL,
	OPERATION_ALLTOALLV,
	OPERATION_ALLTOALLW,
	OPERATION_ALLREDUCE,
	OPERATION_REDUCE,
	OPERATION_REDUCE_SCATTER,
	OPERATION_SCAN,
	OPERATION_EXSCAN,
	OPERATION_REDUCE_SCATTER_BLOCK,
	OPERATION_NONE,
};

/* A row of table.h. It holds no pointers, so that loading the agent need not touch it. */
struct call_kind {
	char profiling_name[36]; /* "PMPI_Send"; the usual name starts one letter later */
	char signature[CALL_ARGUMENTS_MAX + 1];
	uint8_t shape, role, operation, flags;
};

struct request;

/*
 * Ids of requests that this thread posted and then completed. Using them again makes a loop's
 * records repeat, so that they can be written as repeats.
 */
struct spare_ids {
	size_t count;
	uint64_t ids[256];
};

struct call {
	const struct call_kind *kind;
	const uint8_t
		*positions; /* by letter: its argument, from 1. NULL if `kind` is a constant */
	mpi_word *arguments;
	struct thread *thread;
	struct quick_clock *clock;
	struct spare_ids *spare_ids;
	const void *caller;
	uint32_t region;
	bool entered;
	uint64_t begin, end;
	bool has_bytes;
	uint64_t bytes; /* for the leave */

	/* What a shape keeps from before the call, which overwrites handles. */
	struct request *matched;
	uint64_t horizon;
	size_t request_count;
	mpi_word *requests;
	void *spawn, *allocated;
	uint64_t *scratch; /* CALL_SCRATCH_WORDS; apart, so that the rest can stay in registers */
};

/*
 * How a family of calls is recorded; each hook may be NULL. `after` runs if the call succeeded and
 * `failed` if not. Most of the work is left to `after`: by then MPI has checked the arguments, and
 * the message is on its way.
 */
struct shape {
	void (*before)(struct call *call);
	void (*after)(struct call *call);
	void (*failed)(struct call *call);
};

#define SHAPES(X)                                                                                  \
	X(timed)                                                                                   \
	X(init)                                                                                    \
	X(abort)                                                                                   \
	X(access)                                                                                  \
	X(transfer)                                                                                \
	X(match)                                                                                   \
	X(matched)                                                                                 \
	X(start)                                                                                   \
	X(complete)                                                                                \
	X(cancel)                                                                                  \
	X(release)                                                                                 \
	X(collective)                                                                              \
	X(construct)                                                                               \
	X(spawn)                                                                                   \
	X(destroy)

#define X(name) extern AGENT_HIDDEN const struct shape shape_##name;
SHAPES(X)
#undef X

static inline const char *call_name(const struct call *call)
{
	return call->kind->profiling_name + 1;
}

/* Of the argument with that letter, from 1; 0 if there is none. */
static inline int call_position(const struct call *call, char letter)
{
	int position = 0;

	if (call->positions)
		return call->positions[letter % CALL_LETTERS];
#pragma GCC unroll 13
	for (int i = 0; i < CALL_ARGUMENTS_MAX; i++)
		position = call->kind->signature[i] == letter ? i + 1 : position;
	return position;
}

static inline bool call_has(const struct call *call, char letter)
{
	return call_position(call, letter);
}

/* The argument with that letter in the signature, which must have one. */
static inline mpi_word *call_argument(const struct call *call, char letter)
{
	return &call->arguments[call_position(call, letter) - 1];
}

static inline int call_int(const struct call *call, char letter)
{
	return (int)*call_argument(call, letter);
}

static inline int64_t call_count(const struct call *call, char letter)
{
	return call->kind->flags & CALL_LARGE ? (int64_t)*call_argument(call, letter)
	                                      : call_int(call, letter);
}

static inline void *call_pointer(const struct call *call, char letter)
{
	return (void *)*call_argument(call, letter);
}

static inline mpi_word call_handle(const struct call *call, char letter)
{
	return mpi_abi_handle(&mpi.abi, *call_argument(call, letter));
}

static inline mpi_word call_pointed_handle(const struct call *call, char letter)
{
	return mpi_abi_handle_at(&mpi.abi, call_pointer(call, letter), 0);
}

/* False for a poll that found nothing. */
static inline bool call_flag_is_set(const struct call *call)
{
	return !call_has(call, 'f') || *(const int *)call_pointer(call, 'f');
}

/* Gives the call a status to fill in, if it takes one and the program ignores it. */
static inline void call_supply_status(struct call *call)
{
	if (call_has(call, 's') && *call_argument(call, 's') == mpi.abi.status_ignore)
		*call_argument(call, 's') = (mpi_word)call->scratch;
}

/* Enters the call's region, unless that is done. A poll needs this once it has succeeded. */
static inline void call_enter(struct call *call)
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

/* What the next two do if the event is no repeat. */
void call_leave_in_full(uint64_t time, bool has_bytes, uint64_t bytes);
void call_emit_in_full(uint64_t time, struct message message);

static inline void call_leave(struct call *call)
{
	bool written;

	if (!call->entered || !guard_take(call->thread))
		return;
	written = !call->has_bytes && repeat_leave(call->thread, call->end);
	guard_release(call->thread);
	if (!written)
		call_leave_in_full(call->end, call->has_bytes, call->bytes);
}

static inline bool is_posting(enum message_kind kind)
{
	return kind == MESSAGE_SEND || kind == MESSAGE_ISEND || kind == MESSAGE_IRECEIVE_POSTED ||
	       kind == MESSAGE_COLLECTIVE_BEGIN || kind == MESSAGE_ICOLLECTIVE_POSTED;
}

/* Records a message at the call's begin or its end, as its kind demands. */
static inline void call_emit(struct call *call, const struct message *message)
{
	uint64_t time;
	bool written;

	if (call->kind->flags & CALL_POLL)
		call_enter(call);
	if (!call->entered || !guard_take(call->thread))
		return;
	time = is_posting(message->kind) ? call->begin : call->end;
	written = repeat_message(call->thread, time, *message);
	guard_release(call->thread);
	if (!written)
		call_emit_in_full(time, *message);
}

#endif
