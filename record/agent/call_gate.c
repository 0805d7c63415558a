#include "record/agent/call_gate.h"

#include <errno.h>

/* The watcher may have lost its core while sending, and may need ours to go on. */
#define PATIENCE (100 * AGENT_MILLISECOND)

/* A futex returns a smaller number. */
enum { LEAST_BYTES = 256 };

/*
 * Takes the gate once the watcher is done. Its signal then arrives as any system call returns. That
 * is not where the thread was when it was sent, so it is no sample.
 */
static void let_signal_pass(struct thread *thread)
{
	uint64_t deadline = agent_now() + PATIENCE;
	bool is_spoilt = atomic_exchange(&thread->sampling.is_requested, false);

	while (!gate_change(thread, GATE_FREE, GATE_IN_CALL) &&
	       !gate_change(thread, GATE_SENT, GATE_IN_CALL) && !gate_is_in_call(thread) &&
	       *agent_gate.attached && agent_now() < deadline)
		system_call(SYS_sched_yield);
	system_call(SYS_gettid);
	gate_count(&thread->sampling.spoilt_requests, is_spoilt);
}

struct thread *gate_enter(const void *function)
{
	struct thread *thread = agent_thread;

	if (!thread)
		return NULL;
	gate_count(&thread->sampling.gated_calls, 1);
	thread->sampling.gated_function = function;
	if (!gate_change(thread, GATE_FREE, GATE_IN_CALL) && !gate_is_in_call(thread))
		let_signal_pass(thread);
	return thread;
}

struct thread *gate_mark(const void *function)
{
	return agent_thread && agent_thread->sampling.source == SOURCE_PERF ? gate_enter(function)
	                                                                    : NULL;
}

/* After EINTR, the thread may have been in a handler of the program's when the sample fell due. */
void gate_take_sample(struct thread *thread, int result)
{
	if (result == EINTR || (result < 0 && errno == EINTR))
		gate_count(&thread->sampling.spoilt_requests, 1);
	else
		sampler_sample_call(thread->sampling.gated_function);
}

static bool is_beside(const struct module *module, const void *function)
{
	struct module other;

	return module_find((uintptr_t)function, &other) && other.start == module->start;
}

static bool is_in_system(const struct thread *thread, uintptr_t pc)
{
	struct module module;

	return module_find(pc, &module) &&
	       (module_is_agent(&module) || is_beside(&module, thread->sampling.gated_function) ||
	        is_beside(&module, (const void *)agent_clock_gettime) ||
	        is_beside(&module, agent.in_c_library));
}

void gate_check(struct thread *thread, const ucontext_t *context)
{
	long result = machine_comes_from_call(context) ? machine_call_result(context) : 0;
	bool was_cut_short = result == -EINTR || result >= LEAST_BYTES;

	if ((!was_cut_short && !gate_is_in_call(thread)) ||
	    is_in_system(thread, machine_interrupted(context).pc))
		return;
	/* It makes such calls past the C library. Or it is in a handler, or left by a longjmp. */
	if (was_cut_short) {
		thread->sampling.calls_past_gate = true;
	} else {
		thread->sampling.gate = GATE_FREE;
		gate_count(&thread->sampling.spoilt_requests, 1);
	}
}
