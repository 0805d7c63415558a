#include "record/agent/claims.h"

#include <sys/param.h>

#include "record/agent/call_gate.h"

/* In periods: how much unclaimed time is remembered, and when a silent source is given up on. */
enum { UNCLAIMED_MAX = 12, SILENCE_MAX = 8 };

#define DISPLACEMENT_MAX (AGENT_MILLISECOND / 5)

/* The kernel counts both at its ticks. No library function names these clocks. */
static uint64_t system_time(const struct thread *thread)
{
	enum { USER_AND_SYSTEM = 0, USER = 1, KIND = 3 };
	clockid_t clock = thread->cpu_clock & ~KIND;
	uint64_t user = agent_read_clock(clock | USER),
		 both = agent_read_clock(clock | USER_AND_SYSTEM);

	return both - MIN(user, both);
}

static uint64_t settle(struct sampling *sampling, uint64_t claim)
{
	sampling->unclaimed -= (int64_t)claim;
	return claim;
}

/*
 * Requests come by the wall clock, so each that finds the thread on a core stands for all the time
 * since the previous try. A thread that the watcher itself had displaced gets its core back at
 * once.
 */
static uint64_t claim_of_request(struct sampling *sampling, const struct look *look)
{
	const struct sample_request *request = &sampling->request;

	if (request->off_core &&
	    look->time - request->time > look->cpu - request->cpu + DISPLACEMENT_MAX)
		return 0;
	return settle(sampling, request->span);
}

/* A new period drops what had passed of the old one, for which its first expiry stands too. */
static uint64_t claim_of_perf(struct sampling *sampling, uint64_t cpu)
{
	uint64_t period = sampling->perf_period, before = sampling->perf_cpu;
	uint64_t restart = atomic_exchange(&sampling->perf_restart, 0);

	sampling->perf_cpu = cpu;
	if (restart <= before || cpu > restart + period * 3 / 2)
		return period;
	return period + (restart - before) % sampling->perf_old_period;
}

/* Where the processor does not mark page faults, the kernel's count must bear one out. */
static bool comes_from_kernel(struct sampling *sampling, const ucontext_t *context)
{
	struct rusage usage = { 0 };
	long before;

	if (MACHINE_MARKS_FAULTS)
		return machine_comes_from_call(context) || machine_comes_from_fault(context);
	system_call(SYS_getrusage, RUSAGE_THREAD, &usage);
	before = sampling->faults;
	sampling->faults = usage.ru_minflt + usage.ru_majflt;
	return machine_comes_from_call(context) ||
	       (sampling->faults != before && machine_comes_from_fault(context));
}

/* Ticks find the system time. If they keep step with it, they get no more than perf leaves. */
static uint64_t claim_beside_perf(struct thread *thread, enum sample_cause cause,
                                  const ucontext_t *context, const struct look *look)
{
	struct sampling *sampling = &thread->sampling;
	int64_t limit = UNCLAIMED_MAX * MAX(sampling->period, agent.tick);
	int64_t passed = (int64_t)(look->cpu - sampling->signal_cpu);
	uint64_t system = system_time(thread),
		 in_kernel = system - MIN(sampling->system_time, system);
	bool is_gated = gate_is_in_call(thread) && !look->is_clocked && !sampling->is_crowded;

	sampling->unclaimed = MAX(MIN(sampling->unclaimed, limit), -limit) + passed;
	sampling->signal_cpu = look->cpu;
	sampling->system_time = system;
	if (cause == CAUSE_PERF) {
		uint64_t claim = claim_of_perf(sampling, look->cpu);

		return is_gated ? 0 : settle(sampling, claim);
	}
	if (cause == CAUSE_REQUEST || is_gated || !in_kernel || sampling->unclaimed < -limit / 2 ||
	    !comes_from_kernel(sampling, context))
		return 0;
	return settle(sampling, MAX(in_kernel, sampling->period));
}

bool claims_admit(struct thread *thread, enum sample_cause cause, const ucontext_t *context,
                  struct look *look)
{
	struct sampling *sampling = &thread->sampling;
	enum sample_source source = sampling->source;
	uint64_t silence = look->cpu - thread->account.builder.tick_cpu;

	if (source == SOURCE_TICKS || look->cpu < sampling->ticks_until) {
		sampling->signal_cpu = sampling->perf_cpu = look->cpu;
		return cause == CAUSE_TICK;
	}
	if (source == SOURCE_PERF)
		look->claim = claim_beside_perf(thread, cause, context, look);
	else if (cause == CAUSE_TICK && look->is_clocked)
		look->claim = sampling->period;
	if (cause == CAUSE_REQUEST)
		look->claim = claim_of_request(sampling, look);
	return look->claim ||
	       (cause == CAUSE_TICK && silence > SILENCE_MAX * MAX(sampling->period, agent.tick));
}
