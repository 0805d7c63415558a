/* From a thread's records to its events. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "tests/unit/finalised.h"
#include "tests/unit/spool_builder.h"
#include "tests/unit/unit.h"

#define CPU(ms) ((struct weights){ .cpu = (ms)*MS })
#define BLOCKED(ms) ((struct weights){ .blocked = (ms)*MS })

static volatile int effect;

enum { SOLVE_LINE = __LINE__ + 1 };
__attribute__((noipa)) static void solve(void)
{
	effect = 1;
	effect = 2;
}

__attribute__((noipa)) static void step(void)
{
	effect = 3;
}

static void samples_of_the_watcher_are_merged_in_and_kept_out_of_clocked_regions(void **state)
{
	struct spool_builder spool = builder_new(20 * MS);
	uint32_t outer = builder_frame(&spool, 0, solve),
		 inner = builder_frame(&spool, outer, step);
	uint32_t send = builder_region(&spool, REGION_MPI_CALL, "MPI_Send");
	struct archive *archive;

	builder_sample(&spool, 4 * MS, inner, CPU(4));
	builder_enter(&spool, 10 * MS, send, outer, NULL);
	builder_leave(&spool, 14 * MS, send);
	builder_sample(&spool, 20 * MS, outer, CPU(6));
	spool.stream = WATCHER;
	builder_sample(&spool, 8 * MS, inner, BLOCKED(4))->head.id = MAIN_THREAD;
	builder_sample(&spool, 11 * MS, outer, BLOCKED(2))->head.id = MAIN_THREAD;
	builder_save(&spool, "trace", "a");
	archive = finalised();
	assert_int_equal(archive_trace(archive)->locations.count, 1);
	assert_events(archive, 0,
	              "4 solve/step cpu=4\n"
	              "8 solve/step blocked=4\n"
	              "10 enter solve/MPI_Send\n"
	              "14 leave\n"
	              "14 solve blocked=2\n"
	              "20 solve cpu=6\n");
	assert_true(archive_trace(archive)->complete);
	archive_close(archive);
}

static void trees_begin_at_the_program_and_other_time_gets_bracketed_rows(void **state)
{
	struct spool_builder spool = builder_new(6 * MS);
	uint32_t library = builder_frame(&spool, 0, getpid);
	uint32_t exiting = builder_frame(&spool, 0, exit);
	uint32_t cut = builder_mark(&spool, 0, SPOOL_TRUNCATED);
	struct archive *archive;

	builder_sample(&spool, 1 * MS, builder_mark(&spool, 0, SPOOL_STARTUP), CPU(1));
	builder_sample(&spool, 2 * MS, builder_frame(&spool, library, solve), CPU(1));
	builder_sample(&spool, 3 * MS, builder_frame(&spool, cut, step), CPU(1));
	builder_sample(&spool, 4 * MS, 0, CPU(1));
	builder_sample(&spool, 5 * MS, builder_frame(&spool, exiting, step), CPU(1));
	builder_sample(&spool, 6 * MS, exiting, CPU(1));
	builder_save(&spool, "trace", "a");
	archive = finalised();
	assert_events(archive, 0,
	              "1 [start-up] cpu=1\n"
	              "2 solve cpu=1\n"
	              "3 [unknown callers]/step cpu=1\n"
	              "4 [unattributed] cpu=1\n"
	              "5 [shut-down]/step cpu=1\n"
	              "6 [shut-down]/exit cpu=1\n");
	archive_close(archive);
}

static void a_runtime_is_believed_only_where_the_call_site_agrees(void **state)
{
	struct spool_builder spool = builder_new(4 * MS);
	uint32_t path = builder_frame(&spool, builder_frame(&spool, 0, solve), getpid);
	uint32_t claims[] = {
		builder_claimed_directive(&spool, "/src/test_timeline.c", SOLVE_LINE + 2),
		builder_claimed_directive(&spool, "/usr/include/c++/iostream", 584),
		builder_claimed_directive(&spool, "(OpenACC API)", 1),
		builder_claimed_directive(&spool, "test_timeline.c", 2),
	};
	struct archive *archive;
	const struct trace *trace;
	int directives = 0;

	for (size_t i = 0; i < COUNT_OF(claims); i++) {
		builder_enter(&spool, i * MS, claims[i], path, NULL);
		builder_leave(&spool, (i + 1) * MS, claims[i]);
	}
	builder_save(&spool, "trace", "a");
	archive = finalised();
	trace = archive_trace(archive);
	vec_each (context, &trace->contexts) {
		const struct region *region = &trace->regions.items[context->region];
		char *name = mem_format("acc_compute@test_timeline.c:%u", region->line);

		if (region->role == REGION_COMPUTE) {
			const struct context *caller = &trace->contexts.items[context->parent];

			assert_string_equal(region->name, name);
			assert_in_range(region->line, SOLVE_LINE, SOLVE_LINE + 2);
			assert_string_equal(trace->regions.items[caller->region].name, "solve");
			assert_int_equal(caller->line, region->line);
			directives += region->line == SOLVE_LINE + 2;
		}
		free(name);
	}
	assert_int_equal(directives, 1);
	archive_close(archive);
}

static void a_directive_is_named_by_its_paradigm(void **state)
{
	const enum paradigm paradigms[] = { PARADIGM_NONE, PARADIGM_OPENACC, PARADIGM_HIP,
		                            PARADIGM_COUNT };
	struct spool_builder spool = builder_new(4 * MS);
	uint32_t path = builder_frame(&spool, builder_frame(&spool, 0, solve), getpid);
	struct archive *archive;
	int openacc = 0, others = 0;

	for (size_t i = 0; i < COUNT_OF(paradigms); i++) {
		uint32_t region = builder_directive(&spool, paradigms[i]);

		builder_enter(&spool, i * MS, region, path, NULL);
		builder_leave(&spool, (i + 1) * MS, region);
	}
	builder_save(&spool, "trace", "a");
	archive = finalised();
	vec_each (region, &archive_trace(archive)->regions) {
		bool is_openacc = strstr(region->name, "acc_compute@");

		openacc += is_openacc;
		others += region->role == REGION_COMPUTE && !is_openacc;
	}
	assert_int_equal(openacc, 1); /* the first two are one region */
	assert_int_equal(others, 1);  /* the last is damage */
	archive_close(archive);
}

static void killed_threads_stay_where_they_were_last_seen(void **state)
{
	struct spool_builder spool = builder_new(100 * MS);
	uint32_t path = builder_frame(&spool, 0, solve);
	uint32_t receive = builder_region(&spool, REGION_MPI_CALL, "MPI_Recv");
	struct archive *archive;

	spool.header.state = SPOOL_RUNNING;
	builder_sample(&spool, 4 * MS, path, CPU(4));
	builder_enter(&spool, 4 * MS, receive, path, NULL);
	builder_thread(&spool, 2, 10 * MS);
	builder_sample(&spool, 20 * MS, path, BLOCKED(10));
	builder_thread(&spool, 3, 11 * MS);
	builder_sample(&spool, 20 * MS, path, CPU(9));
	builder_save(&spool, "trace", "a");
	archive = finalised();
	assert_events(archive, 0, "4 solve cpu=4\n4 enter solve/MPI_Recv\n100 leave\n");
	assert_events(archive, 1, "20 solve blocked=10\n100 solve blocked=80\n");
	assert_events(archive, 2, "20 solve cpu=9\n100 [unattributed] cpu=80\n");
	assert_false(archive_trace(archive)->complete);
	assert_int_equal(warnings_with(archive, "Killed or crashed"), 1);
	archive_close(archive);
}

static void a_switch_closes_and_reopens_regions(void **state)
{
	struct spool_builder spool = builder_new(50 * MS);
	uint32_t path = builder_frame(&spool, 0, solve);
	uint32_t kept = builder_region(&spool, REGION_RANGE, "kept");
	uint32_t ended = builder_region(&spool, REGION_RANGE, "ended");
	struct archive *archive;

	builder_enter(&spool, 1 * MS, kept, path, NULL);
	builder_enter(&spool, 2 * MS, ended, 0, NULL);
	builder_sample(&spool, 11 * MS, path, CPU(10));
	builder_leave(&spool, 15 * MS, ended);
	builder_leave(&spool, 35 * MS, kept);
	builder_sample(&spool, 36 * MS, path, CPU(6));
	spool.stream = WATCHER;
	builder_switch(&spool, 40 * MS, false);
	builder_switch(&spool, 10 * MS, false);
	builder_switch(&spool, 30 * MS, true);
	builder_save(&spool, "trace", "a");
	archive = finalised();
	assert_events(archive, 0,
	              "1 enter solve/kept\n"
	              "2 enter solve/kept/ended\n"
	              "10 leave\n"
	              "10 leave\n"
	              "10 solve cpu=10\n"
	              "10 off\n"
	              "30 on\n"
	              "30 enter solve/kept repeat=0\n"
	              "35 leave\n"
	              "36 solve cpu=6\n"
	              "40 [unattributed] cpu=4\n"
	              "40 off\n");
	archive_close(archive);
}

static void lost_records_leave_the_nesting_sound(void **state)
{
	struct spool_builder spool = builder_new(5 * MS);
	uint32_t path = builder_frame(&spool, 0, solve);
	uint32_t outer = builder_region(&spool, REGION_OFFLOAD_API, "acc_copyin");
	uint32_t inner = builder_region(&spool, REGION_GPU_API, "cuMemAlloc");
	struct archive *archive;

	spool.header.losses[SPOOL_LOSS_NO_SPACE] = 2;
	builder_leave(&spool, 0, inner);
	builder_enter(&spool, 0, outer, path, NULL);
	builder_enter(&spool, 2 * MS, inner, 0, NULL);
	builder_leave(&spool, 5 * MS, outer);
	builder_save(&spool, "trace", "a");
	archive = finalised();
	assert_events(archive, 0,
	              "0 enter solve/acc_copyin\n"
	              "2 enter solve/acc_copyin/cuMemAlloc\n"
	              "5 leave\n"
	              "5 leave\n");
	assert_int_equal(archive_trace(archive)->lost_events, 2);
	assert_int_equal(warnings_with(archive, "2 records were lost: the disk"), 1);
	archive_close(archive);
}

static void a_gpu_start_up_is_left_only_once(void **state)
{
	struct spool_builder spool = builder_new(3 * MS);
	uint32_t startup = builder_region(&spool, REGION_GPU_STARTUP, "cuInit");
	struct archive *archive;

	builder_enter(&spool, 0, startup, builder_frame(&spool, 0, solve), NULL);
	builder_leave(&spool, 2 * MS, startup);
	builder_leave(&spool, 3 * MS, startup);
	builder_save(&spool, "trace", "a");
	archive = finalised();
	assert_events(archive, 0, "0 enter solve/cuInit\n2 leave\n3 [unattributed] cpu=1\n");
	archive_close(archive);
}

static void only_threads_that_work_continue_their_creator(void **state)
{
	struct spool_builder spool = builder_new(100 * MS);
	uint32_t fork = builder_mark(&spool, builder_frame(&spool, 0, solve), SPOOL_FORKED);
	uint32_t start = builder_frame(&spool, fork, exit);
	uint32_t library = builder_frame(&spool, fork, deflate);
	struct archive *archive;
	const struct location *locations;

	builder_thread(&spool, 2, 0);
	builder_sample(&spool, 100 * MS, builder_frame(&spool, fork, sleep), BLOCKED(100));
	builder_thread(&spool, 3, 0);
	builder_sample(&spool, 100 * MS, builder_frame(&spool, start, step), CPU(100));
	builder_thread(&spool, 4, 0);
	builder_sample(&spool, 100 * MS, library, (struct weights){ 30 * MS, 70 * MS, 0 });
	builder_thread(&spool, 5, 0);
	builder_sample(&spool, 100 * MS, library, (struct weights){ 1 * MS, 99 * MS, 0 });
	builder_save(&spool, "trace", "a");
	archive = finalised();
	locations = archive_trace(archive)->locations.items;
	assert_events(archive, 1, "100 solve/step cpu=100\n");
	assert_events(archive, 2, "100 deflate cpu=30\n100 deflate blocked=70 idle\n");
	assert_events(archive, 3, "100 [unattributed]/sleep blocked=100\n");
	assert_events(archive, 4, "100 deflate cpu=1 blocked=99\n");
	for (int i = 0; i < 5; i++)
		assert_int_equal(locations[i].kind,
		                 i < 3 ? LOCATION_THREAD : LOCATION_HELPER_THREAD);
	archive_close(archive);
}

static void the_latest_note_decides(void **state)
{
	struct spool_builder spool = builder_new(0);
	const struct measure_state *measures;
	struct archive *archive;

	builder_note(&spool, 2, SPOOL_NOTE_MEASURED, MEASURE_MPI, "");
	builder_note(&spool, 1, SPOOL_NOTE_NOT_MEASURED, MEASURE_MPI, "never seen");
	builder_note(&spool, 1, SPOOL_NOTE_NOT_MEASURED, MEASURE_GPU, "no CUPTI");
	builder_note(&spool, 1, SPOOL_NOTE_FACT, 0, "mpi=MPICH=4");
	builder_note(&spool, 1, SPOOL_NOTE_FACT, 0, "incomplete=rank 0 called MPI_Abort");
	builder_save(&spool, "trace", "a");
	archive = finalised();
	measures = archive_trace(archive)->measures;
	assert_true(measures[MEASURE_MPI].measured);
	assert_false(measures[MEASURE_GPU].measured);
	assert_string_equal(measures[MEASURE_GPU].reason, "no CUPTI");
	assert_string_equal(fact_of(archive, "mpi"), "MPICH=4");
	assert_string_equal(fact_of(archive, "rate_hz"), "250");
	assert_false(archive_trace(archive)->complete);
	assert_int_equal(warnings_with(archive, "rank 0 called MPI_Abort"), 1);
	archive_close(archive);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		in_scratch(samples_of_the_watcher_are_merged_in_and_kept_out_of_clocked_regions),
		in_scratch(trees_begin_at_the_program_and_other_time_gets_bracketed_rows),
		in_scratch(a_runtime_is_believed_only_where_the_call_site_agrees),
		in_scratch(a_directive_is_named_by_its_paradigm),
		in_scratch(killed_threads_stay_where_they_were_last_seen),
		in_scratch(a_switch_closes_and_reopens_regions),
		in_scratch(lost_records_leave_the_nesting_sound),
		in_scratch(a_gpu_start_up_is_left_only_once),
		in_scratch(only_threads_that_work_continue_their_creator),
		in_scratch(the_latest_note_decides),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
