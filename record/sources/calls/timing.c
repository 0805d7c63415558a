#include "record/sources/calls/timing.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "record/agent/state.h"
#include "record/common/environment.h"

/* Tells files apart well enough here, and stays the same when a job copies its program. */
static uint64_t size_of_file_at(uintptr_t address)
{
	struct link_map *object;
	struct stat status;
	Dl_info info;

	if (!dladdr1((void *)address, &info, (void **)&object, RTLD_DL_LINKMAP) ||
	    stat(*object->l_name ? object->l_name : settings_program_file(), &status))
		return 0;
	return status.st_size;
}

bool timing_is_chosen(uintptr_t address, uint64_t file_address)
{
	for (char *next = getenv(ENV_TIME_CALLS); next && *next;) {
		char *start = next;
		uint64_t size = strtoull(next, &next, 16), chosen = strtoull(next, &next, 16);

		if (next == start)
			break;
		if (chosen == file_address && size == size_of_file_at(address))
			return true;
	}
	return false;
}

/* The place is taken before it is filled, as an instrumented signal handler may come between. */
static inline struct timed_call *push_call(struct timing *timing, uintptr_t function)
{
	struct timed_call *call = &timing->open[timing->depth++];

	atomic_signal_fence(memory_order_seq_cst);
	*call = (struct timed_call){ function, false };
	return call;
}

/* Code that a runtime call calls back is part of that call. */
static __attribute__((noinline)) void enter_in_full(struct timing *timing, uintptr_t function,
                                                    uintptr_t pc, uintptr_t sp, uintptr_t fp,
                                                    const void *caller)
{
	struct timed_call *call;
	struct thread *thread;

	if (timing->depth >= TIMING_DEPTH_MAX) {
		timing->depth++;
		return;
	}
	call = push_call(timing, function);
	if (!agent_recording() || !(thread = agent_enter()))
		return;
	if (!timing->region)
		timing->region = agent_named_region(thread, REGION_TIMED_CALL, "timed call");
	if (!agent_is_clocked(thread)) {
		timing->cached = walk_cached(thread, pc, sp, fp, caller);
		call->entered = quick_enter(thread, quick_now(thread), REGION_TIMED_CALL,
		                            timing->region, timing->cached->path);
	}
	agent_leave(thread);
}

/* For a call from where the last one came. */
AGENT_INLINE bool enter_again(struct timing *timing, struct thread *thread, uintptr_t function,
                              struct registers here)
{
	uint64_t time;

	if (!timing->cached || timing->depth >= TIMING_DEPTH_MAX || thread->clocked_depth ||
	    !cached_walk_holds(timing->cached, here, team_base(thread)) ||
	    !quick_clock_try(&thread->clock, &time) ||
	    !repeat_enter(thread, time, REGION_TIMED_CALL, timing->region, timing->cached->path))
		return false;
	push_call(timing, function)->entered = true;
	return true;
}

void timing_enter(struct timing *timing, uintptr_t function)
{
	struct thread *thread = agent_thread;
	struct registers here = machine_here();

	if (guard_take(thread)) {
		bool entered = enter_again(timing, thread, function, here);

		guard_release(thread);
		if (entered)
			return;
	}
	enter_in_full(timing, function, here.pc, here.sp, here.fp, __builtin_return_address(0));
	KEEP_FRAME();
}

static void emit_leave(void)
{
	struct thread *thread = agent_enter();

	if (!thread)
		return;
	ranges_leave_region(thread, quick_now(thread));
	agent_leave(thread);
}

/* Also ends the calls above it, which a longjmp has skipped. */
void timing_leave(struct timing *timing, uintptr_t function)
{
	unsigned depth = timing->depth;

	if (depth > TIMING_DEPTH_MAX) {
		timing->depth--;
		return;
	}
	while (depth && timing->open[depth - 1].function != function)
		depth--;
	for (; depth && timing->depth >= depth; timing->depth--)
		if (timing->open[timing->depth - 1].entered)
			emit_leave();
}
