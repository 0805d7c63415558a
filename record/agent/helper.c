#include "record/agent/helper.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/prctl.h>

#include "record/agent/real.h"
#include "record/agent/sample_signal.h"
#include "record/common/system_call.h"

enum { LOOK_NS = 20000, ENDING_LOOKS = 10000 };

static void *run_helper(void *argument)
{
	struct helper *helper = argument;

	helper->self->guard.errno_location = &errno;
	helper->self->tid = system_call(SYS_gettid);
	agent_thread = helper->self;
	prctl(PR_SET_NAME, helper->name);
	helper->run();
	return NULL;
}

static bool create_thread(struct helper *helper)
{
	pthread_attr_t attributes;
	sigset_t all, before;
	int error;

	pthread_attr_init(&attributes);
	pthread_attr_setstack(&attributes, helper->stack.memory, helper->stack.size);
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	error = REAL(pthread_create)(&helper->handle, &attributes, run_helper, helper);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	pthread_attr_destroy(&attributes);
	sample_signal_claim();
	return !error;
}

bool helper_start(struct helper *helper)
{
	helper->started = false;
	helper->dismissed = false;
	if (!helper->self || helper->process != agent.pid)
		helper->self = thread_new_internal();
	helper->process = agent.pid;
	helper_stack_free(&helper->stack);
	if (helper->self && helper_stack_allocate(&helper->stack, helper->stack_size))
		helper->started = create_thread(helper);
	if (helper->started)
		helper_stack_trim(&helper->stack, helper->handle);
	else
		helper_stack_free(&helper->stack);
	return helper->started;
}

bool helper_sleep_until(struct helper *helper, uint64_t time)
{
	struct timespec deadline = agent_timespec(time);

	system_call(SYS_futex, &helper->dismissed, FUTEX_WAIT_BITSET_PRIVATE, false, &deadline,
	            NULL, FUTEX_BITSET_MATCH_ANY);
	return !helper->dismissed;
}

void helper_wake(struct helper *helper)
{
	system_call(SYS_futex, &helper->dismissed, FUTEX_WAKE_PRIVATE, 1);
}

void helper_stop(struct helper *helper)
{
	int cancel_state;

	if (helper->process != agent.pid || !atomic_exchange(&helper->started, false))
		return;
	helper->dismissed = true;
	helper_wake(helper);
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	pthread_join(helper->handle, NULL);
	pthread_setcancelstate(cancel_state, NULL);
	/* A debugger may hold on to a thread that has ended. */
	for (int looks = 0;
	     looks < ENDING_LOOKS && !system_call(SYS_tgkill, agent.pid, helper->self->tid, 0);
	     looks++)
		system_call(SYS_nanosleep, &(struct timespec){ .tv_nsec = LOOK_NS }, NULL);
}
