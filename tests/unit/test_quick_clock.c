/* The interpolated clock, against the real one. */
#include "tests/unit/unit.h"

#include <unistd.h>

#include "record/agent/quick_clock.c" /* NOLINT(bugprone-suspicious-include) */

int (*agent_clock_gettime)(clockid_t clock, struct timespec *now) = clock_gettime;

static void check_reading(struct quick_clock *clock)
{
	uint64_t previous = clock->latest, before = agent_now();
	uint64_t now = quick_clock_now(clock), after = agent_now();

	assert_true(now >= previous);
	assert_in_range(now, before - QUICK_CLOCK_REACH, after + QUICK_CLOCK_REACH);
}

static void follows_the_real_clock_across_pauses(void **state)
{
	struct quick_clock clock = { 0 };

	for (int i = 1; i <= 200000; i++) {
		check_reading(&clock);
		if (i % 20000 == 0)
			usleep(2000);
	}
}

static void an_unsound_counter_costs_at_most_the_reach(void **state)
{
	struct quick_clock clock = { 0 };

	for (int i = 0; i < 200000; i++) {
		if (i % 1000 == 0)
			clock.recent.ticks += i % 2000 ? 1 << 30 : -(1 << 30);
		check_reading(&clock);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(follows_the_real_clock_across_pauses),
		cmocka_unit_test(an_unsound_counter_costs_at_most_the_reach),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
