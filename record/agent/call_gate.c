#include "record/agent/call_gate.h"

/* The watcher may have lost its core while sending, and may need ours to go on. */
#define PATIENCE (100 * AGENT_MILLISECOND)

/* Takes the gate once the watcher is done. Its signal then arrives as any system call returns. */
static void let_signal_pass(struct thread *thread)
{
	uint64_t deadline = agent_now() + PATIENCE;

	while (!gate_change(thread, GATE_FREE, GATE_IN_CALL) &&
	       !gate_change(thread, GATE_SENT, GATE_IN_CALL) && !gate_is_in_call(thread) &&
	       *agent_gate.attached && agent_now() < deadline)
		system_call(SYS_sched_yield);
	system_call(SYS_gettid);
}

struct thread *gate_enter(void)
{
	struct thread *thread = agent_thread;

	if (!thread)
		return NULL;
	gate_count(&thread->sampling.gated_calls, 1);
	if (!gate_change(thread, GATE_FREE, GATE_IN_CALL) && !gate_is_in_call(thread))
		let_signal_pass(thread);
	return thread;
}
