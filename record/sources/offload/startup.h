/* Marks start-up that no callback of the driver's announces. */
#ifndef ACCPROF_OFFLOAD_STARTUP_H
#define ACCPROF_OFFLOAD_STARTUP_H

#include "record/agent/quick.h"

/* Call it inside the re-entrancy guard, and hand its result to startup_leave() outside. */
static inline bool startup_enter(struct thread *thread, const char *name)
{
	uint32_t path = agent_is_clocked(thread) ? 0 : agent_path(thread);

	return agent_emit_enter(thread, quick_now(thread), REGION_GPU_STARTUP,
	                        agent_named_region(thread, REGION_GPU_STARTUP, name), path, NULL);
}

static inline void startup_leave(bool entered)
{
	struct thread *thread = entered ? agent_enter() : NULL;

	if (!thread)
		return;
	agent_emit_leave(thread, quick_now(thread), NULL);
	agent_leave(thread);
}

#endif
