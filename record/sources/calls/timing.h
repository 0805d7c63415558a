/* Entry and exit of the routines that `accrecord --time-calls` chose. */
#ifndef ACCPROF_CALLS_TIMING_H
#define ACCPROF_CALLS_TIMING_H

#include "record/agent/quick.h"
#include "record/sources/nvtx/ranges.h"

/* Recursion beyond this depth is part of the call that encloses it. */
#define TIMING_DEPTH_MAX 64

/* One thread's open calls. */
struct timing {
	const struct cached_walk *cached; /* of the latest call */
	uint32_t region;
	unsigned depth;
	struct timed_call {
		uintptr_t function;
		bool entered;
	} open[TIMING_DEPTH_MAX];
};

/* For a routine's entry, as it is at run time and in its file. */
bool timing_is_chosen(uintptr_t address, uint64_t file_address);

void timing_enter(struct timing *timing, uintptr_t function);
/* Leaves the innermost call, if it is that routine's and its end repeats an earlier one. */
AGENT_INLINE bool timing_leave_again(struct timing *timing, struct thread *thread,
                                     uintptr_t function)
{
	unsigned innermost = timing->depth - 1;
	uint64_t time;
	bool left;

	if (innermost >= TIMING_DEPTH_MAX || timing->open[innermost].function != function ||
	    !timing->open[innermost].entered || ranges_in_use || !guard_take(thread))
		return false;
	left = quick_clock_try(&thread->clock, &time) && repeat_leave(thread, time);
	timing->depth -= left;
	guard_release(thread);
	return left;
}

void timing_leave(struct timing *timing, uintptr_t function);

#endif
