#include "record/agent/quick_clock.h"

#include "record/agent/agent.h"

/* The rate is learnt over this many nanoseconds. */
enum { BASELINE_MIN = 1000000, BASELINE_MAX = 1000000000 };

static void learn_rate(struct quick_clock *clock)
{
	uint64_t time = clock->recent.time - clock->baseline.time;
	uint64_t ticks = clock->recent.ticks - clock->baseline.ticks;

	if (time < BASELINE_MIN)
		return;
	if (time < BASELINE_MAX && ticks)
		clock->rate = (time << 32) / ticks;
	clock->baseline = clock->recent;
}

uint64_t quick_clock_set(struct quick_clock *clock)
{
	uint64_t before = machine_ticks(), time = agent_now(), after = machine_ticks();

	clock->reach = 0;
	if (after - before > machine_ticks_of_reading())
		return time;
	/* With the later count, an estimate errs towards the past: no clock runs behind it. */
	clock->recent = (struct clock_reading){ after, time };
	learn_rate(clock);
	if (clock->rate)
		clock->reach = ((uint64_t)QUICK_CLOCK_REACH << 32) / clock->rate;
	return time;
}
