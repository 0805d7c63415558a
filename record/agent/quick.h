/*
 * agent_now(), agent_path() and agent_emit_*() for events that come every microsecond and have no
 * attributes. An event that repeats an earlier one is handled in line, and any other is passed on.
 * So are all of a summary's, as it writes no event that could be repeated.
 */
#ifndef ACCPROF_AGENT_QUICK_H
#define ACCPROF_AGENT_QUICK_H

#include "record/agent/regions.h"
#include "record/agent/teams.h"

AGENT_INLINE uint64_t quick_now(struct thread *thread)
{
	return quick_clock_now(&thread->clock);
}

/* `caller` is the program's return address, by which its calls from one frame are kept apart. */
AGENT_INLINE uint32_t quick_path_for(struct thread *thread, const void *caller)
{
	struct registers here = machine_here();
	const struct cached_walk *cached = unwind_cache_set(&thread->walker, here.sp, caller);

	if (!cached_walk_holds(cached, here, team_base(thread)))
		cached = walk_cached(thread, here.pc, here.sp, here.fp, caller);
	return cached->path;
}

/* Best in the exported function itself: it then tells callers apart, and has least to compare. */
AGENT_INLINE uint32_t quick_path(struct thread *thread)
{
	return quick_path_for(thread, __builtin_return_address(0));
}

/* Those that start with "repeat" call nothing, and return false if the event is no repeat. */
AGENT_INLINE bool repeat_enter(struct thread *thread, uint64_t time, enum region_role role,
                               uint32_t region, uint32_t path)
{
	if (!agent_recording() || role == REGION_GPU_STARTUP || thread->after_gpu_startup ||
	    !stream_repeat(&thread->stream, SPOOL_ENTER, region, time, &(uint64_t){ path }, 1))
		return false;
	thread->last_path = path;
	regions_push(thread, time, role, region);
	return true;
}

AGENT_INLINE bool repeat_leave(struct thread *thread, uint64_t time)
{
	uint32_t region = regions_innermost(thread);

	if (!region || !stream_repeat(&thread->stream, SPOOL_LEAVE, region, time, NULL, 0))
		return false;
	regions_pop(thread, time);
	return true;
}

AGENT_INLINE bool quick_enter(struct thread *thread, uint64_t time, enum region_role role,
                              uint32_t region, uint32_t path)
{
	return repeat_enter(thread, time, role, region, path) ||
	       agent_emit_enter(thread, time, role, region, path, NULL);
}

AGENT_INLINE void quick_leave(struct thread *thread, uint64_t time)
{
	if (!repeat_leave(thread, time))
		agent_emit_leave(thread, time, NULL);
}

/*
 * The words are put together in registers. Reading them from the struct would wait for all earlier
 * stores, among them MPI's to a cache line that another core holds.
 */
AGENT_INLINE bool repeat_message(struct thread *thread, uint64_t time, struct message message)
{
	const uint64_t words[sizeof(message) / sizeof(uint64_t)] = {
		message.kind | (uint64_t)message.operation << 16 |
			(uint64_t)message.communicator << 32,
		message.peer | (uint64_t)message.tag << 32,
		message.request,
		message.bytes,
		message.bytes_received,
		message.repeat,
	};

	return stream_repeat(&thread->stream, SPOOL_MESSAGE, 0, time, words,
	                     sizeof(words) / sizeof(*words));
}

#endif
