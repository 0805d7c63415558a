/* A thread of the agent's own. */
#ifndef ACCPROF_AGENT_HELPER_H
#define ACCPROF_AGENT_HELPER_H

#include "record/agent/helper_stack.h"
#include "record/agent/thread.h"

struct helper {
	const char *name;
	void (*run)(void); /* with agent_thread set, and all signals blocked */
	size_t stack_size;
	struct thread *self;
	pid_t process; /* whose `self` and `handle` they are: a forked child needs new ones */
	pthread_t handle;
	struct helper_stack stack;
	atomic_bool started;
	_Atomic uint32_t dismissed;
};

bool helper_start(struct helper *helper);
/* For the helper itself: sleeps until that time. False if it is to end instead. */
bool helper_sleep_until(struct helper *helper, uint64_t time);
/* Ends its sleep early. */
void helper_wake(struct helper *helper);
/* Dismisses it, and returns when the kernel has let go of the thread. */
void helper_stop(struct helper *helper);

#endif
