#include "tests/unit/unit.h"

#include <stdlib.h>

/* The agent is a shared library with hidden symbols, so the test compiles its own copy. */
#include "record/agent/sample_builder.c" /* NOLINT(bugprone-suspicious-include) */

#define MS UINT64_C(1000000)

enum { A = 1, B, PLACES };

struct books {
	struct sample_builder builder;
	struct weights of[PLACES];
	uint64_t last_time;
};

static void look_at(struct books *books, struct look look)
{
	struct built_sample samples[BUILT_SAMPLES_MAX];
	int count = sample_builder_advance(&books->builder, &look, samples);

	for (int i = 0; i < count; i++) {
		assert_in_range(samples[i].time, books->last_time, look.time);
		books->last_time = samples[i].time;
		weights_add(&books->of[samples[i].place.path], &samples[i].weights);
	}
}

static struct look seen(enum sighting sighting, uint32_t path, uint64_t time, uint64_t cpu)
{
	return (struct look){ .time = time * MS,
		              .cpu = cpu * MS,
		              .may_have_slept = true,
		              .sighting = sighting,
		              .place.path = path };
}

static void sleep_goes_to_the_sleeper_not_to_the_next_routine(void **state)
{
	struct books books = { .builder.period = 4 * MS };

	look_at(&books, seen(SEEN_RUNNING, A, 4, 4));
	look_at(&books, seen(SEEN_ASLEEP, A, 8, 5));
	look_at(&books, seen(SEEN_RUNNING, B, 207, 7));
	assert_int_equal(books.of[A].blocked, 200 * MS);
	assert_int_equal(books.of[A].cpu, 5 * MS);
	assert_int_equal(books.of[B].blocked, 0);
	assert_int_equal(books.of[B].cpu, 2 * MS);
}

static void time_off_the_core_without_a_sleep_is_preemption(void **state)
{
	struct books books = { .builder.period = 4 * MS };
	struct look look = seen(SEEN_RUNNING, A, 12, 4);

	look.may_have_slept = false;
	look_at(&books, look);
	assert_int_equal(books.of[A].preempted, 8 * MS);
	assert_int_equal(books.of[A].blocked, 0);
}

static void samples_and_clocked_time_add_up_whatever_is_seen(void **state)
{
	struct books books = { .builder.period = 4 * MS };
	struct look look = { 0 };
	unsigned seed = 1;

	for (int i = 0; i <= 100000; i++) {
		uint64_t gap = 1 + rand_r(&seed) % (8 * MS),
			 clocked = i % 3 ? 0 : rand_r(&seed) % gap;

		look.time += gap;
		look.cpu += rand_r(&seed) % gap;
		look.run_queue += rand_r(&seed) % MS;
		look.clocked += clocked;
		look.clocked_edge = clocked ? look.time - (gap - clocked) / 2 : look.clocked_edge;
		look.is_clocked = clocked && rand_r(&seed) % 2;
		look.may_have_slept = rand_r(&seed) % 2;
		look.sighting = i == 100000 ? NOT_SEEN : rand_r(&seed) % 2;
		look.place.path = A + rand_r(&seed) % 2;
		books.last_time = 0;
		look_at(&books, look);
	}
	assert_int_equal(weights_total(&books.of[0]) + weights_total(&books.of[A]) +
	                         weights_total(&books.of[B]) + look.clocked,
	                 look.time);
}

/* Runs for so long, with a tick after each period of CPU time. Path 0 spins in a clocked region. */
static void run(struct books *books, struct look *look, uint32_t path, uint64_t length)
{
	uint64_t period = books->builder.period;

	look->sighting = SEEN_RUNNING;
	look->place.path = path;
	look->is_clocked = !path;
	while (length) {
		uint64_t step = take(&length, period - look->cpu % period);

		look->time += step;
		look->cpu += step;
		look->clocked += path ? 0 : step;
		if (look->cpu % period == 0)
			look_at(books, *look);
	}
}

static void sleep_for(struct books *books, struct look *look, uint64_t length)
{
	look->time += length;
	look->sighting = SEEN_ASLEEP;
	look_at(books, *look);
}

/* 200,000 time steps of a wait, 0.5 ms of A and 5 ms of B. */
static void check_time_steps(bool sleeps)
{
	struct books books = { 0 };
	struct look look = { .may_have_slept = sleeps };
	unsigned seed = 1;

	sample_builder_open(&books.builder, 4 * MS, &look);
	for (int step = 0; step < 200000; step++) {
		uint64_t wait = rand_r(&seed) % (10 * MS);

		if (sleeps)
			sleep_for(&books, &look, wait);
		else
			run(&books, &look, 0, wait);
		run(&books, &look, A, MS / 2);
		run(&books, &look, B, 4 * MS + step % 201 * MS / 100);
	}
	assert_in_range(books.of[A].cpu, 97000 * MS, 103000 * MS);
	assert_in_range(books.of[B].cpu, 990000 * MS, 1010000 * MS);
}

static void a_short_routine_after_a_clocked_wait_gets_its_share(void **state)
{
	check_time_steps(false);
}

static void a_short_routine_after_a_sleep_gets_its_share(void **state)
{
	check_time_steps(true);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(sleep_goes_to_the_sleeper_not_to_the_next_routine),
		cmocka_unit_test(time_off_the_core_without_a_sleep_is_preemption),
		cmocka_unit_test(samples_and_clocked_time_add_up_whatever_is_seen),
		cmocka_unit_test(a_short_routine_after_a_clocked_wait_gets_its_share),
		cmocka_unit_test(a_short_routine_after_a_sleep_gets_its_share),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
