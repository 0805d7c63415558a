/* The kernel's clocks, read past the C library, whose clock_gettime a tool may have replaced. */
#include "record/agent/dynamic_symbols.h"
#include "record/agent/state.h"
#include "record/agent/unwind/machine.h"
#include "record/common/system_call.h"

static int ask_kernel(clockid_t clock, struct timespec *now)
{
	return system_call(SYS_clock_gettime, clock, now);
}

int (*agent_clock_gettime)(clockid_t clock, struct timespec *now) = ask_kernel;

void clock_start(void)
{
	struct timespec tick = { 0 };

	system_call(SYS_clock_getres, CLOCK_MONOTONIC_COARSE, &tick);
	agent.tick = (uint64_t)tick.tv_nsec ?: AGENT_MILLISECOND;
	agent_clock_gettime = system_function(MACHINE_VDSO_CLOCK) ?: (void *)ask_kernel;
}
