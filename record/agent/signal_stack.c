#include "record/agent/signal_stack.h"

#include <string.h>

#include "record/agent/real.h"
#include "record/agent/thread.h"

/* These outlast the agent's notes on the thread, as the stack does in the child of a fork. */
static __thread char *own_stack;
static __thread stack_t programs_stack;

sighandler_t signal_stack_handlers[NSIG];

static bool is_too_small(const stack_t *stack)
{
	return stack->ss_flags == SS_DISABLE ||
	       (!stack->ss_flags && stack->ss_size >= MACHINE_SIGNAL_STACK_ACCEPTED &&
	        stack->ss_size < MACHINE_SIGNAL_STACK_SAFE);
}

AGENT_EXPORT int sigaltstack(const stack_t *wanted, stack_t *before)
{
	const stack_t own = { .ss_sp = own_stack, .ss_size = SIGNAL_STACK_SIZE };
	stack_t previous;

	if (!own_stack)
		return REAL(sigaltstack)(wanted, before);
	if (REAL(sigaltstack)(wanted && is_too_small(wanted) ? &own : wanted, &previous))
		return -1;
	if (previous.ss_sp == own_stack) {
		int in_use = previous.ss_flags;

		previous = programs_stack;
		previous.ss_flags = previous.ss_flags ?: in_use;
	}
	if (wanted)
		programs_stack = wanted->ss_flags == SS_DISABLE
		                         ? (stack_t){ .ss_flags = SS_DISABLE }
		                         : *wanted;
	if (before)
		*before = previous;
	return 0;
}

void signal_stack_begin(void *memory)
{
	const stack_t own = { .ss_sp = memory, .ss_size = SIGNAL_STACK_SIZE };

	if (own_stack)
		return;
	own_stack = memory;
	if (!REAL(sigaltstack)(NULL, &programs_stack) && is_too_small(&programs_stack))
		REAL(sigaltstack)(&own, NULL);
}

void signal_stack_end(void)
{
	stack_t present;

	if (!REAL(sigaltstack)(NULL, &present) && present.ss_sp == own_stack)
		REAL(sigaltstack)(&programs_stack, NULL);
	own_stack = NULL;
}

static bool is_on_own_stack(uintptr_t address)
{
	return own_stack && address - (uintptr_t)own_stack < SIGNAL_STACK_SIZE;
}

ptrdiff_t signal_stack_move_frame(char *frame, ucontext_t *context)
{
	uintptr_t interrupted, top = (uintptr_t)own_stack + SIGNAL_STACK_SIZE;
	ptrdiff_t distance;

	/* A library that chains handlers may call one as a plain function. */
	if (!context || !is_on_own_stack((uintptr_t)frame))
		return 0;
	interrupted = machine_interrupted(context).sp;
	if (programs_stack.ss_flags != SS_DISABLE || is_on_own_stack(interrupted))
		return 0;
	/* A coroutine's stack has no room, and Go asks the kernel itself where its handlers run. */
	if (agent_thread && !walk_is_on_stack(agent_thread, interrupted))
		return 0;
	distance = ((interrupted - MACHINE_RED_ZONE) & -MACHINE_SIGNAL_ALIGNMENT) - top;
	machine_move_context(context, distance);
	memcpy(frame + distance, frame, top - (uintptr_t)frame);
	return distance;
}

/* `handler` as the program knows it. `own` is its latest handler with SA_ONSTACK. */
static sighandler_t as_it_was_set(sighandler_t handler, sighandler_t own)
{
	return handler == machine_signal_entry ? own : handler;
}

static sighandler_t handler_of(int number)
{
	return number > 0 && number < NSIG ? signal_stack_handlers[number] : NULL;
}

static bool needs_moving(int number, const struct sigaction *action)
{
	return number > 0 && number < NSIG && action && action->sa_flags & SA_ONSTACK &&
	       action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN &&
	       action->sa_handler != machine_signal_entry;
}

AGENT_EXPORT int sigaction(int number, const struct sigaction *action, struct sigaction *before)
{
	sighandler_t previous = handler_of(number);
	struct sigaction moved;

	if (needs_moving(number, action)) {
		signal_stack_handlers[number] = action->sa_handler;
		moved = *action;
		moved.sa_handler = machine_signal_entry;
		action = &moved;
	}
	if (REAL(sigaction)(number, action, before))
		return -1;
	if (before)
		before->sa_handler = as_it_was_set(before->sa_handler, previous);
	return 0;
}

#define SETS_HANDLER(name)                                                                         \
	AGENT_EXPORT sighandler_t name(int number, sighandler_t handler)                           \
	{                                                                                          \
		return as_it_was_set(REAL(name)(number, handler), handler_of(number));             \
	}

SETS_HANDLER(signal)
SETS_HANDLER(sysv_signal)
SETS_HANDLER(__sysv_signal) /* what signal() means to a program compiled as strict ISO C */
