/* From CUPTI's records, in any order and of any quality, to streams. */
#include <string.h>

#include "tests/unit/finalised.h"
#include "tests/unit/spool_builder.h"
#include "tests/unit/unit.h"

static volatile double field[64];

__attribute__((noipa)) static void solve(void)
{
	field[0] = 1;
}

__attribute__((noipa)) static void print(void)
{
	field[1] = 2;
}

static void call(struct spool_builder *spool, uint64_t time, const void *caller,
                 const struct attributes *attributes)
{
	uint32_t region = builder_region(spool, REGION_GPU_API, "cu");

	builder_enter(spool, time, region, builder_frame(spool, 0, caller), attributes);
	builder_leave(spool, time, region);
}

static void work_is_sorted_and_joined_to_its_cause(void **state)
{
	struct spool_builder spool = builder_new(20 * MS);
	uint32_t kernel = builder_region(&spool, REGION_KERNEL, "_Z5scalePf");
	uint32_t copy = builder_region(&spool, REGION_COPY, "copy");
	uint32_t update = builder_region(&spool, REGION_OFFLOAD_API, "acc_update");
	uint32_t driver = builder_region(&spool, REGION_GPU_API, "cu");
	struct attributes known = *just(ATTR_CORRELATION, 2);
	struct archive *archive;

	builder_work(&spool, copy, 10 * MS, 11 * MS, just(ATTR_CORRELATION, 2));
	builder_work(&spool, kernel, 7 * MS, 8 * MS, just(ATTR_CORRELATION, 1));
	builder_work(&spool, kernel, 5 * MS, 7 * MS, just(ATTR_CORRELATION, 1));
	builder_work(&spool, kernel, 12 * MS, 13 * MS, just(ATTR_CORRELATION, 3));
	call(&spool, 1 * MS, solve, just(ATTR_CORRELATION, 1));
	attribute_set(&known, ATTR_HOST_ADDRESS, (uintptr_t)&field[8]);
	builder_enter(&spool, 2 * MS, update, builder_frame(&spool, 0, print), just(ATTR_QUEUE, 4));
	builder_enter(&spool, 2 * MS, driver, 0, &known);
	builder_save(&spool, "trace", "a");
	archive = finalised();
	assert_string_equal(archive_trace(archive)->locations.items[1].name, "CUDA[0:7]");
	assert_events(archive, 1,
	              "5 enter scale correlation=1 cause=solve/cu\n7 leave\n"
	              "7 enter scale correlation=1 cause=solve/cu\n8 leave\n"
	              "10 enter copy correlation=2 cause=print/acc_update/cu "
	              "acc_variable_name=field acc_async=4\n11 leave\n"
	              "12 enter scale correlation=3\n13 leave\n");
	archive_close(archive);
}

static void overlapping_work_gets_another_lane(void **state)
{
	struct spool_builder spool = builder_new(20 * MS);
	uint32_t kernel = builder_region(&spool, REGION_KERNEL, "k");
	struct archive *archive;

	builder_work(&spool, kernel, 1 * MS, 5 * MS, NULL);
	builder_work(&spool, kernel, 4 * MS, 9 * MS, NULL);
	builder_work(&spool, kernel, 5 * MS, 6 * MS, NULL);
	builder_work(&spool, kernel, 2 * MS, 3 * MS, NULL)->stream = 8;
	builder_save(&spool, "trace", "a");
	archive = finalised();
	assert_events(archive, 1, "1 enter k\n5 leave\n5 enter k\n6 leave\n");
	assert_events(archive, 2, "4 enter k\n9 leave\n");
	assert_events(archive, 3, "2 enter k\n3 leave\n");
	assert_int_equal(archive_trace(archive)->locations.items[2].number, 7);
	archive_close(archive);
}

static void work_beyond_the_last_lane_gets_a_warning(void **state)
{
	struct spool_builder spool = builder_new(20 * MS);
	uint32_t kernel = builder_region(&spool, REGION_KERNEL, "k");
	struct archive *archive;

	for (int i = 0; i < 259; i++)
		builder_work(&spool, kernel, 1 * MS, 5 * MS, NULL);
	builder_save(&spool, "trace", "a");
	archive = finalised();
	assert_int_equal(archive_trace(archive)->warnings.count, 1);
	assert_non_null(strstr(archive_trace(archive)->warnings.items[0],
	                       "3 GPU kernels or copies began while 256"));
	archive_close(archive);
}

static void impossible_times_count_as_launches_only(void **state)
{
	static const uint64_t times[][2] = {
		{ 0, 0 },
		{ BUILT_BEGIN + 9, BUILT_BEGIN + 8 },
		{ BUILT_BEGIN + 1, UINT64_C(1) << 63 },
		{ BUILT_BEGIN - MS, BUILT_BEGIN + MS },
	};
	struct spool_builder spool = builder_new(20 * MS);
	uint32_t kernel = builder_region(&spool, REGION_KERNEL, "k");
	struct archive *archive;

	for (size_t i = 0; i < COUNT_OF(times); i++) {
		struct spool_gpu_work *work;

		call(&spool, (i + 1) * MS, solve, just(ATTR_CORRELATION, i + 1));
		work = builder_work(&spool, kernel, 0, 0, just(ATTR_CORRELATION, i + 1));
		work->begin = times[i][0];
		work->end = times[i][1];
	}
	builder_save(&spool, "trace", "a");
	archive = finalised();
	assert_events(archive, 1,
	              "1 enter k correlation=1 cause=solve/cu untimed=1\n1 leave\n"
	              "2 enter k correlation=2 cause=solve/cu untimed=1\n2 leave\n"
	              "3 enter k correlation=3 cause=solve/cu untimed=1\n3 leave\n"
	              "4 enter k correlation=4 cause=solve/cu untimed=1\n4 leave\n");
	assert_int_equal(warnings_with(archive, "4 GPU kernels or copies had impossible"), 1);
	assert_int_equal(archive_trace(archive)->duration, 20 * MS);
	archive_close(archive);
}

static void the_cause_decides_whether_work_was_recorded(void **state)
{
	struct spool_builder spool = builder_new(20 * MS);
	uint32_t kernel = builder_region(&spool, REGION_KERNEL, "k");
	struct archive *archive;

	call(&spool, 1 * MS, solve, just(ATTR_CORRELATION, 1));
	builder_switch(&spool, 2 * MS, false);
	builder_work(&spool, kernel, 3 * MS, 4 * MS, just(ATTR_CORRELATION, 1));
	builder_work(&spool, kernel, 5 * MS, 6 * MS, just(ATTR_CORRELATION, 2));
	builder_save(&spool, "trace", "a");
	archive = finalised();
	assert_events(archive, 1, "3 enter k correlation=1 cause=solve/cu\n4 leave\n");
	archive_close(archive);
}

static void migrations_go_to_the_running_kernel_or_else_to_the_host(void **state)
{
	struct spool_builder spool = builder_new(20 * MS);
	uint32_t kernel = builder_region(&spool, REGION_KERNEL, "k");
	uint32_t pages = builder_region(&spool, REGION_COPY, "pages");
	struct archive *archive;

	call(&spool, 0, solve, just(ATTR_CORRELATION, 1));
	builder_sample(&spool, 20 * MS, builder_frame(&spool, 0, print),
	               (struct weights){ .cpu = 20 * MS });
	builder_work(&spool, kernel, 1 * MS, 9 * MS, just(ATTR_CORRELATION, 1));
	builder_work(&spool, pages, 12 * MS, 13 * MS, just(ATTR_COPY_ORIGIN, 2))->stream = 0;
	builder_work(&spool, pages, 2 * MS, 3 * MS, just(ATTR_COPY_ORIGIN, 2))->stream = 0;
	builder_save(&spool, "trace", "a");
	archive = finalised();
	assert_events(archive, 2,
	              "2 enter pages cause=solve/cu copy_origin=2\n3 leave\n"
	              "12 enter pages cause=print copy_origin=2\n13 leave\n");
	archive_close(archive);
}

enum { MANY = 30000 };

/* Piece N, from 1, begins at N microseconds. Its size, address and caller follow from N too. */
static void check_piece(void *user, const struct entry *entry)
{
	uint64_t number = entry->time / 1000, *sums = user;
	const struct attributes *attributes = entry->attributes;

	assert_int_equal(attribute_or(attributes, ATTR_CORRELATION, 0), 1 + number * 7 % MANY);
	assert_int_equal(attribute_or(attributes, ATTR_BYTES, 0), number % 3 ? number : number / 2);
	assert_int_equal(attribute_or(attributes, ATTR_DEVICE_ADDRESS, 0), UINT64_MAX / number);
	assert_int_equal(attribute_or(attributes, ATTR_QUEUE, 9), number % 4);
	*sums += number;
}

/* Neither the spool's order, nor that of the correlations, nor that of the calls is that of time.
 */
static void more_work_than_a_sorter_holds_is_joined_and_given_lanes(void **state)
{
	struct spool_builder spool = builder_new(100 * MS);
	uint32_t copy = builder_region(&spool, REGION_COPY, "copy");
	uint32_t driver = builder_region(&spool, REGION_GPU_API, "cu");
	uint32_t caller = builder_frame(&spool, 0, solve);
	struct location_outcome outcome;
	struct archive *archive;

	for (uint64_t number = MANY; number; number--) {
		struct attributes own = *just(ATTR_CORRELATION, 1 + number * 7 % MANY), known = own;

		attribute_set(&own, ATTR_BYTES, number);
		builder_work(&spool, copy, number * 1000, number * 1000 + 1500, &own);
		attribute_set(&known, ATTR_DEVICE_ADDRESS, UINT64_MAX / number);
		attribute_set(&known, ATTR_QUEUE, number % 4);
		if (number % 3 == 0)
			attribute_set(&known, ATTR_BYTES, number / 2);
		builder_enter(&spool, MANY - number, driver, caller, &known);
		builder_leave(&spool, MANY - number, driver);
	}
	builder_save(&spool, "trace", "a");
	archive = finalised();
	assert_int_equal(archive_trace(archive)->locations.count, 3);
	/* Each overlaps the next, so the odd ones have the first lane and the even ones the second.
	 */
	for (uint32_t lane = 0; lane < 2; lane++) {
		uint64_t sum = 0;

		archive_read_location(archive, 1 + lane,
		                      &(struct event_sink){ .enter = check_piece }, &sum, NULL,
		                      &outcome);
		assert_int_equal(sum, MANY / 2 * (MANY / 2 + lane));
	}
	archive_close(archive);
}

/* The kernel that ends last is the cause, though a shorter one and a migration came in between. */
static void a_migration_goes_to_the_longest_kernel_of_its_own_device(void **state)
{
	struct spool_builder spool = builder_new(20 * MS);
	uint32_t kernel = builder_region(&spool, REGION_KERNEL, "k");
	uint32_t pages = builder_region(&spool, REGION_COPY, "pages");
	struct archive *archive;

	call(&spool, 0, solve, just(ATTR_CORRELATION, 1));
	call(&spool, 0, print, just(ATTR_CORRELATION, 2));
	builder_work(&spool, pages, 2 * MS, 3 * MS, just(ATTR_COPY_ORIGIN, 2))->stream = 0;
	builder_work(&spool, pages, 6 * MS, 7 * MS, just(ATTR_COPY_ORIGIN, 2))->stream = 0;
	builder_work(&spool, kernel, 1 * MS, 9 * MS, just(ATTR_CORRELATION, 1));
	builder_work(&spool, kernel, 4 * MS, 8 * MS, just(ATTR_CORRELATION, 2));
	builder_work(&spool, kernel, 1 * MS, 15 * MS, just(ATTR_CORRELATION, 2))->device = 1;
	builder_save(&spool, "trace", "a");
	archive = finalised();
	assert_events(archive, 1,
	              "2 enter pages cause=solve/cu copy_origin=2\n3 leave\n"
	              "6 enter pages cause=solve/cu copy_origin=2\n7 leave\n");
	archive_close(archive);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		in_scratch(work_is_sorted_and_joined_to_its_cause),
		in_scratch(overlapping_work_gets_another_lane),
		in_scratch(work_beyond_the_last_lane_gets_a_warning),
		in_scratch(impossible_times_count_as_launches_only),
		in_scratch(the_cause_decides_whether_work_was_recorded),
		in_scratch(migrations_go_to_the_running_kernel_or_else_to_the_host),
		in_scratch(a_migration_goes_to_the_longest_kernel_of_its_own_device),
		in_scratch(more_work_than_a_sorter_holds_is_joined_and_given_lanes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
