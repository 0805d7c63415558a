#include "record/agent/pace.h"

#include <sys/param.h>
#include <time.h>

#include "record/agent/state.h"

#define WINDOW (100 * AGENT_MILLISECOND)

#define FULL_RATE_CORES 4.5
/* A team's size for each core that it keeps busy: its threads also wait for each other. */
#define THREADS_PER_CORE 1.15

/* A short-lived thread would have most of its life charged to the routine of its first sample. */
enum { YOUNG_PERIODS = 8 };

static _Atomic unsigned slowdown = 1;

/* A whole number, since the kernel looks at CPU timers only at its ticks. */
static unsigned slowdown_for(uint64_t cpu, uint64_t time)
{
	double cores = (double)cpu / time * agent.settings.core_weight;
	unsigned root = 1;

	while (cores > FULL_RATE_CORES && (root + 1) * (root + 1) <= cores * THREADS_PER_CORE)
		root++;
	return root;
}

void pace_update(struct pace *pace, uint64_t now)
{
	uint64_t cpu;

	if (!agent.settings.core_weight || now < pace->time + WINDOW)
		return;
	cpu = MAX(agent_read_clock(CLOCK_PROCESS_CPUTIME_ID), pace->cpu);
	slowdown = pace->time ? slowdown_for(cpu - pace->cpu, now - pace->time) : 1;
	*pace = (struct pace){ now, cpu };
	if (slowdown > 1 && agent_recording())
		agent.header->longest_period =
			MAX(agent.header->longest_period, slowdown * agent.settings.period);
}

uint64_t pace_period(const struct thread *thread)
{
	uint64_t period = agent.settings.period * slowdown;
	bool is_young = thread->account.builder.last.cpu < YOUNG_PERIODS * period;

	return thread->tid == agent.pid || is_young ? agent.settings.period : period;
}

uint64_t pace_offset(const struct thread *thread, uint64_t period)
{
	return period - thread->stream.id * agent.settings.period % period;
}
