#include "record/agent/strays.h"

#include "record/agent/state.h"

#define WINDOW (50 * AGENT_MILLISECOND)

static atomic_bool ignored;

void strays_ignore(void)
{
	ignored = true;
}

/* Threads run on while their clocks are read, so each window counts only what is certain. */
void strays_update(struct strays *strays, uint64_t now)
{
	int64_t least, listed = 0;
	unsigned stopped = 0;

	if (ignored || now < strays->time + WINDOW)
		return;
	least = (int64_t)agent_read_clock(CLOCK_PROCESS_CPUTIME_ID);
	for (const struct thread *thread = threads; thread; thread = thread->next) {
		uint64_t cpu = thread->tid ? agent_read_clock(thread_clock(thread->tid)) : 0;

		listed += (int64_t)cpu;
		stopped += !cpu;
	}
	least -= listed;
	if (strays->continues && stopped == strays->stopped && least > strays->most &&
	    agent_recording())
		agent.header->stray_cpu += least - strays->most;
	*strays =
		(struct strays){ now, (int64_t)agent_read_clock(CLOCK_PROCESS_CPUTIME_ID) - listed,
		                 true, stopped };
}
