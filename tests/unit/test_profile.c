/* The rules of docs/columns.md, on event streams small enough to work out by hand. */
#include <math.h>
#include <string.h>

#include "report/analysis/profile/comparison.h"
#include "report/analysis/subject.h"
#include "tests/unit/spool_builder.h"
#include "tests/unit/trace_script.h"
#include "tests/unit/unit.h"

#define MS UINT64_C(1000000)
#define assert_ms(name, figure, ms)                                                                \
	assert_int_equal(figure_of(name, FIGURE_##figure), llround((ms)*1e6))
#define assert_figure(name, figure, value) assert_int_equal(figure_of(name, FIGURE_##figure), value)

static struct input *input;
static struct profile *profile;

static void close_profile(void)
{
	profile_free(profile);
	input_close(input);
	profile = NULL;
	input = NULL;
}

static void open_script(const char *script)
{
	char *whole = mem_format("recording; %s", script);
	struct error error;

	close_profile();
	if (trace_script_write("trace", strstr(script, "thread 1") ? 2 : 1, whole, &error) ||
	    input_open("trace", &(struct input_options){ .jobs = 2 }, &input, &error))
		fail_msg("%s", error.text);
	free(whole);
}

static void load_with(const char *script, struct profile_request request)
{
	struct error error;

	open_script(script);
	if (profile_read(input, &request, &profile, &error))
		fail_msg("%s", error.text);
}

static void load(const char *script)
{
	load_with(script, (struct profile_request){ .elapsed = true });
}

static uint32_t index_of(const char *name)
{
	struct error error;
	uint32_t routine;

	if (profile_find_routine(profile, name, &routine, &error))
		fail_msg("%s", error.text);
	return routine;
}

static const struct routine *row(const char *name)
{
	return &profile->routines.items[index_of(name)];
}

static uint64_t figure_of(const char *name, enum figure figure)
{
	return row(name)->figures.of[figure];
}

static uint64_t line_figure(const char *name, uint32_t number, enum figure figure)
{
	vec_each (line, &profile->lines)
		if (line->routine == index_of(name) && line->line == number)
			return line->figures.of[figure];
	return NOT_MEASURED;
}

static void test_samples_are_classed_by_the_outermost_runtime(void **state)
{
	load("thread 0; 0 on;"
	     "6 sample main/a/libc_sleep 1 2 3;"
	     "10 sample main/a/ompi_wait/lib_fabric/driver_sync 0 4;"
	     "15 sample main/a/driver_sync/libc_poll 5;"
	     "21 sample main/a/gomp_barrier/libc_futex 0 6;"
	     "28 sample main/a/gomp_parallel/a 7;"
	     "36 sample main/a/ompi_reduce/user_op 8");
	assert_ms("a", CPU, 1 + 7);
	assert_ms("a", BLOCKED, 2);
	assert_ms("a", PREEMPTED, 3);
	assert_ms("a", MPI, 4);
	assert_ms("a", GPU_WAIT, 5);
	assert_ms("a", OMP_WAIT, 6);
	assert_ms("a", WALL, 28);
	assert_ms("user_op", CPU, 8);
	assert_ms("main", INCLUSIVE, 36);
	assert_int_equal(profile->routines.count, 3);
	assert_int_equal(profile->calls.count, 3);
}

static void test_a_library_keeps_host_time_but_not_gpu_work_or_messages(void **state)
{
	load("thread 0; 0 on; 3 sample main@5/lib_blas 3;"
	     "3 enter main@5/lib_blas/cuLaunch; 4 leave;"
	     "4 enter main@6/lib_hdf/MPI_Send; 4 send 0 0 80; 6 leave;"
	     "10 sample main@5/lib_blas/gomp_parallel/lib_worker 4;"
	     "stream 0; 4 enter kernel cause=main@5/lib_blas/cuLaunch; 9 leave");
	assert_ms("lib_blas", WALL, 3);
	assert_ms("lib_worker", CPU, 4);
	assert_ms("lib_blas", KERNEL, 0);
	assert_ms("main", KERNEL, 5);
	assert_ms("main", GPU_WAIT, 1);
	assert_ms("main", MPI, 2);
	assert_figure("main", BYTES_SENT, 80);
	assert_int_equal(line_figure("main", 5, FIGURE_KERNEL), 5 * MS);
	assert_int_equal(line_figure("main", 5, FIGURE_INCLUSIVE), 8 * MS);
}

static void test_the_outermost_call_decides(void **state)
{
	load("thread 0; 0 enter main/MPI_Send; 1 enter main/ompi_x/cuMemcpy; 3 leave; 5 leave");
	assert_ms("main", MPI, 5);
	assert_ms("main", GPU_WAIT, 0);
}

static void test_start_up_is_a_callee_outside_region_and_elapsed_time(void **state)
{
	static const char *const scripts[] = {
		"", "; stream 0; 92 enter kernel cause=main/sub@4/acc_compute; 95 leave"
	};

	for (size_t i = 0; i < COUNT_OF(scripts); i++) {
		char *script =
			mem_format("thread 0; 0 enter main/sub@4/acc_compute;"
		                   "1 enter main/sub@4/acc_compute/cuInit; 91 leave; 100 leave%s",
		                   scripts[i]);

		load(script);
		free(script);
		assert_ms("[GPU start-up]", GPU_WAIT, 90);
		assert_ms("[GPU start-up]", ELAPSED, 90);
		assert_ms("sub", WALL, 10);
		assert_ms("sub", REGION, 10);
		assert_ms("sub", INCLUSIVE, 100);
		assert_ms("sub", ELAPSED, 10);
		assert_ms("main", ELAPSED, 10);
	}
}

static void test_a_host_fallback_region_is_cpu_time_and_region_time(void **state)
{
	load("thread 0; 0 enter main/sub@4/acc_host; 4 sample main/sub@5 4;"
	     "6 sample main/sub@4/gomp_unnamed 2; 6 leave; 9 sample main/sub@9 3");
	assert_ms("sub", CPU, 9);
	assert_ms("sub", REGION, 6);
	assert_figure("sub", REGIONS, 1);
}

static void test_only_the_users_bytes_count(void **state)
{
	load("thread 0; 0 enter main@2/acc_update; 9 leave; stream 0;"
	     "1 enter copy cause=main@2/acc_update direction=1 bytes=1000; 2 leave;"
	     "2 enter copy cause=main@2/acc_update direction=1 bytes=8 copy_origin=1; 3 leave;"
	     "3 enter copy cause=main@2/acc_update direction=2 bytes=500; 4 leave;"
	     "4 enter copy direction=2 bytes=4096 copy_origin=2; 6 leave");
	assert_figure("main", TO_DEVICE, 1000);
	assert_figure("main", TO_HOST, 500);
	assert_ms("main", COPY, 3);
	assert_figure("main", REGIONS, 0);
	assert_ms("[unattributed]", COPY, 2);
	assert_figure("[unattributed]", TO_HOST, 0);
}

static void test_elapsed_is_a_union_within_a_rank_and_the_largest_over_ranks(void **state)
{
	load("thread 0; 0 enter main/a/cuLaunch; 1 leave; 20 sample main/b 19;"
	     "thread 0; 15 on; 25 sample main/b 10;"
	     "stream 0; 0.5 enter kernel cause=main/a/cuLaunch; 6 leave;"
	     "stream 0; 4 enter kernel cause=main/a/cuLaunch; 8 leave;"
	     "28 enter kernel cause=main/a/cuLaunch; 30 leave;"
	     "thread 1; 0 on; 3 sample main/a 3; 29 sample main/b 26");
	assert_ms("a", ELAPSED, 8 + 2);
	assert_ms("a", KERNEL, 5.5 + 4 + 2);
	assert_ms("b", ELAPSED, 26);
	assert_ms("main", ELAPSED, 29);
	assert_int_equal(row("b")->ranks.max, 29 * MS);
	assert_int_equal(row("b")->ranks.largest, 0);
	assert_int_equal(row("a")->ranks.largest, 1);
}

/* Far more stretches than a journal keeps in memory, on queues that take turns. */
static void test_elapsed_stays_exact_for_long_runs(void **state)
{
	enum { TURNS = 10000 };
	char *script = NULL;
	size_t size;
	FILE *stream = open_memstream(&script, &size);

	fputs("thread 0; 0 enter main/a/cuLaunch; 1 leave;", stream);
	for (int queue = 0; queue < 2; queue++) {
		fputs("stream 0;", stream);
		for (int turn = 0; turn < TURNS; turn++)
			fprintf(stream, "%d enter kernel cause=main/a/cuLaunch; %d leave;",
			        10 * turn + 2 * queue, 10 * turn + 2 * queue + 3);
	}
	fclose(stream);
	load(script);
	free(script);
	assert_ms("a", ELAPSED, 5 * TURNS);
	assert_ms("a", KERNEL, 6 * TURNS);
}

static void test_recursion_counts_once(void **state)
{
	load("foreign; unmeasured states; thread 0; 0 enter f; 1 enter g; 2 enter f; 3 enter f; 5 "
	     "leave; 6 leave; 8 leave; 10 leave");
	assert_figure("f", CALLS, 3);
	assert_ms("f", WALL, 7);
	assert_ms("f", INCLUSIVE, 10);
	assert_ms("f", ELAPSED, 10);
	assert_ms("g", INCLUSIVE, 7);
	assert_figure("f", BLOCKED, NOT_MEASURED);
}

static void test_messages_go_to_the_routine_that_posted_them(void **state)
{
	load("thread 0; 0 enter main/post/MPI_Startall; 0 post 1;"
	     "0 post 2; 0 isend 0 0 10 3; 0 isend 0 0 20 4; 1 leave;"
	     "1 enter main/finish/MPI_Waitall; 2 irecv 0 0 7 1; 2 cancel 3;"
	     "2 done 4; 2 leave;"
	     "2 enter main/finish/MPI_Bcast; 2 gather; 3 gathered 0 0 16; 3 leave;"
	     "thread 0; 1 enter other/MPI_Wait; 2 irecv 0 0 100 2; 2 leave");
	assert_figure("post", RECEIVED, 2);
	assert_figure("post", BYTES_RECEIVED, 107);
	assert_figure("post", SENT, 1);
	assert_figure("post", BYTES_SENT, 20);
	assert_figure("finish", RECEIVED, 0);
	assert_figure("other", RECEIVED, 0);
	assert_figure("finish", COLLECTIVES, 1);
	assert_figure("finish", COLLECTIVE_BYTES, 16);
}

static void test_idling_helpers_and_pauses_are_in_no_row(void **state)
{
	load("thread 0; 0 on; 5 sample main 5; 5 off; 50 on; 52 sample main 2;"
	     "thread 0; 0 on; 3 sample main 3; 5 idle gomp_idle 0 2;"
	     "helper 0; 0 on; 52 sample lib_progress/libc_poll 0 52");
	assert_int_equal(profile->total.of[FIGURE_WALL], 10 * MS);
	assert_int_equal(profile->routines.count, 1);
	assert_int_equal(profile->thread_count, 2);
	assert_ms("main", ELAPSED, 7);
	assert_true(profile->threads.items[2].helper);
	assert_int_equal(profile->threads.items[2].wall, 52 * MS);
}

static void test_totals_and_untimed_work(void **state)
{
	load("summary; thread 0; 0 enter main/acc_compute repeat=50; 100 leave;"
	     "100 enter main/MPI_Send repeat=4; 100 send 0 0 32; 101 leave; stream 0;"
	     "0 enter kernel cause=main/acc_compute repeat=50; 80 leave;"
	     "80 enter kernel cause=main/acc_compute untimed=1; 80 leave");
	assert_figure("main", REGIONS, 50);
	assert_figure("main", KERNELS, 51);
	assert_figure("main", SENT, 4);
	assert_ms("main", KERNEL, 80);
	assert_ms("main", ELAPSED, 101);
	vec_each (site, &profile->sites)
		assert_int_equal(site->totals.max, NOT_MEASURED);
}

static void test_what_was_not_measured_is_not_zero(void **state)
{
	load("unmeasured gpu; unmeasured mpi; thread 0; 0 on; 1 sample main 1; 1 calls quick 500");
	assert_figure("main", KERNEL, NOT_MEASURED);
	assert_figure("main", SENT, NOT_MEASURED);
	assert_figure("main", CALLS, NOT_MEASURED);
	assert_figure("main", REGION, 0);
	assert_figure("quick", CALLS, 500);
	assert_figure("quick", WALL, 0);
}

static void test_a_data_region_leaves_out_its_body(void **state)
{
	load("foreign; thread 0; 0 enter main; 0 enter acc_data; 2 enter acc_compute; 3 enter "
	     "acc_wait;"
	     "6 leave; 7 leave; 7 enter inner; 17 leave; 20 leave; 20 leave");
	assert_ms("main", REGION, 7);
	assert_ms("main", CPU, 3);
	assert_ms("inner", REGION, 0);
	assert_ms("inner", CPU, 10);
}

static void test_another_tools_workers_continue_their_master(void **state)
{
	load("foreign; thread 0; 0 enter main; 0 enter sub; 0 enter omp_parallel; 8 leave; 8 "
	     "leave; 30 leave;"
	     "thread 0; 0 enter omp_parallel; 2 enter omp_barrier; 8 leave; 8 leave;"
	     "20 enter omp_parallel; 20 leave");
	assert_ms("sub", CPU, 10);
	assert_ms("sub", OMP_WAIT, 6);
	assert_ms("sub", ELAPSED, 8);
	assert_figure("sub", CALLS, 1);
	assert_ms("main", INCLUSIVE, 38);
	assert_int_equal(llround(1000 * row("sub")->imbalance), 375);
}

static void test_libraries_gives_every_region_a_row(void **state)
{
	load_with("thread 0; 0 enter main/acc_compute; 1 enter main/acc_compute/cuLaunch; 3 leave; "
	          "4 leave;"
	          "6 sample main/libc_exp 2; stream 0; 2 enter kernel "
	          "cause=main/acc_compute/cuLaunch; 4 leave",
	          (struct profile_request){ .libraries = true });
	assert_ms("main", WALL, 0);
	assert_ms("acc_compute", WALL, 2);
	assert_ms("cuLaunch", WALL, 2);
	assert_ms("libc_exp", CPU, 2);
	assert_ms("kernel", KERNEL, 2);
	assert_figure("kernel", CALLS, 1);
	assert_figure("libc_exp", CALLS, NOT_MEASURED);
}

static void test_packed_tallies_add_up(void **state)
{
	struct profile_request request = { .elapsed = true,
		                           .loads = LOADS_PER_RANK,
		                           .load_figures = true };
	struct tally tallies[2] = { 0 };
	struct path_tree *trees[2];
	size_t size;
	void *packed;

	open_script("thread 0; 0 enter main/a/MPI_Send; 0 send 0 0 8; 2 leave;"
	            "thread 1; 0 on; 1 sample main/b 1; 1 enter main/a/MPI_Send; 1 send 0 0 4; 6 "
	            "leave");
	input->selected.count = 1;
	for (uint32_t rank = 0; rank < 2; rank++) {
		input->selected.items[0] = rank;
		trees[rank] = path_tree_new(input->trace, (struct path_rules){ 0 });
		tally_read(input, trees[rank], &request, NULL, &tallies[rank]);
	}
	packed = tally_pack(trees[0], &tallies[0], &size);
	tally_add_packed(trees[1], &tallies[1], packed, size);
	profile = profile_from_tally(input, trees[1], &request, &tallies[1]);
	assert_int_equal(profile->ranks, 2);
	assert_ms("a", MPI, 7);
	assert_ms("a", ELAPSED, 5);
	assert_figure("a", BYTES_SENT, 12);
	assert_int_equal(profile->sites.count, 1);
	assert_int_equal(profile->sites.items[0].totals.min, 2 * MS);
	assert_int_equal(
		profile->load_figures.items[profile->loads.items[0].figures].of[FIGURE_BYTES_SENT],
		8);
	free(packed);
	tally_free(&tallies[0]);
	tally_free(&tallies[1]);
	path_tree_free(trees[0]);
}

static uint64_t noise_against_itself(const char *name)
{
	struct comparison comparison = profiles_compare(profile, profile);
	uint64_t noise = 0;

	vec_each (change, &comparison.changes)
		if (change->routines[BEFORE] == index_of(name))
			noise = change->noise;
	vec_free(&comparison.changes);
	return noise;
}

static void test_scattered_samples_are_noisier_than_one_stretch(void **state)
{
	load("thread 0; 0 on; 1 sample main@1/a 1; 2 sample main@2 1; 3 sample main@1/a 1;"
	     "4 sample main@2 1; 5 sample main@3/b@1 1; 6 sample main@3/b@2 1");
	assert_figure("a", SAMPLE_RUNS, 2);
	assert_figure("b", SAMPLE_RUNS, 1);
	assert_figure("main", SAMPLE_RUNS, 1);
	assert_true(noise_against_itself("a") > noise_against_itself("b"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		in_scratch(test_samples_are_classed_by_the_outermost_runtime),
		in_scratch(test_a_library_keeps_host_time_but_not_gpu_work_or_messages),
		in_scratch(test_the_outermost_call_decides),
		in_scratch(test_start_up_is_a_callee_outside_region_and_elapsed_time),
		in_scratch(test_a_host_fallback_region_is_cpu_time_and_region_time),
		in_scratch(test_only_the_users_bytes_count),
		in_scratch(test_elapsed_is_a_union_within_a_rank_and_the_largest_over_ranks),
		in_scratch(test_elapsed_stays_exact_for_long_runs),
		in_scratch(test_recursion_counts_once),
		in_scratch(test_messages_go_to_the_routine_that_posted_them),
		in_scratch(test_idling_helpers_and_pauses_are_in_no_row),
		in_scratch(test_totals_and_untimed_work),
		in_scratch(test_what_was_not_measured_is_not_zero),
		in_scratch(test_a_data_region_leaves_out_its_body),
		in_scratch(test_another_tools_workers_continue_their_master),
		in_scratch(test_libraries_gives_every_region_a_row),
		in_scratch(test_packed_tallies_add_up),
		in_scratch(test_scattered_samples_are_noisier_than_one_stretch),
	};
	int failures = cmocka_run_group_tests(tests, NULL, NULL);

	close_profile();
	return failures;
}
