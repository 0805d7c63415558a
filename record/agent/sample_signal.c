#include "record/agent/sample_signal.h"

#include "record/agent/sampler.h"
#include "record/common/system_call.h"

enum { HAS_RESTORER = 0x04000000 /* SA_RESTORER */ };

static struct kernel_action displaced;

void sample_signal_handler(int number, siginfo_t *info, void *context)
{
	void *next = displaced.handler;

	if (!sampler_handle(info, context) && next != SIG_DFL && next != SIG_IGN)
		displaced.handler(number, info, context);
}

void sample_signal_claim(void)
{
	/* The mask includes the signal that cancels a thread, which must not end in mid-sample. */
	const struct kernel_action ours = { sample_signal_handler,
		                            SA_SIGINFO | SA_RESTART | SA_ONSTACK | HAS_RESTORER,
		                            machine_sigaction_return, UINT64_MAX };
	const uint64_t signal_alone = UINT64_C(1) << (SAMPLE_SIGNAL - 1);
	struct kernel_action present = { 0 };

	system_call(SYS_rt_sigaction, SAMPLE_SIGNAL, NULL, &present, sizeof(present.mask));
	if (present.handler != sample_signal_handler) {
		displaced = present;
		system_call(SYS_rt_sigaction, SAMPLE_SIGNAL, &ours, NULL, sizeof(ours.mask));
	}
	system_call(SYS_rt_sigprocmask, SIG_UNBLOCK, &signal_alone, NULL, sizeof(signal_alone));
}

void sample_signal_exchange(const struct kernel_action *action, struct kernel_action *before)
{
	struct kernel_action previous = displaced;

	if (action)
		displaced = *action;
	if (before)
		*before = previous;
}
