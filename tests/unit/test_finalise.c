/* Several spools: which processes count, how ranks meet, their clocks, and damage. */
#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "formats/base/folders.h"
#include "formats/model/matching.h"
#include "record/common/file_lock.h"
#include "record/finalise/endings.h"
#include "record/finalise/finalise.h"
#include "record/finalise/runs.h"
#include "tests/unit/finalised.h"
#include "tests/unit/spool_builder.h"
#include "tests/unit/unit.h"

#define US UINT64_C(1000)

struct process_story {
	const char *program;
	uint32_t pid, parent, state, life_ms, cpu_ms;
	bool forked;
};

static void save_process(struct process_story story)
{
	struct spool_builder spool = builder_new(story.life_ms * MS);
	char name[32];

	snprintf(spool.header.program, sizeof(spool.header.program), "%s", story.program);
	spool.header.pid = story.pid;
	spool.header.parent_pid = story.parent;
	spool.header.state = story.state;
	spool.header.forked = story.forked;
	builder_sample(&spool, story.cpu_ms * MS, 0, (struct weights){ .cpu = story.cpu_ms * MS });
	snprintf(name, sizeof(name), "%u.%u", story.pid, story.state);
	builder_save(&spool, "trace", name);
}

static void assert_processes(const struct process_story *stories, size_t count, const char *kept)
{
	struct archive *archive;
	char names[256] = "";

	for (size_t i = 0; i < count; i++)
		save_process(stories[i]);
	archive = finalised();
	vec_each (process, &archive_trace(archive)->processes)
		snprintf(names + strlen(names), sizeof(names) - strlen(names), "%s:%u ",
		         process->name, process->pid);
	assert_string_equal(names, kept);
	assert_int_equal(vec_last(&archive_trace(archive)->processes)->rank, 0);
	assert_memory_equal(archive_trace(archive)->program, kept, strcspn(kept, ":"));
	assert_true(archive_trace(archive)->complete);
	archive_close(archive);
}

static void a_script_and_its_tools_are_not_the_program(void **state)
{
	const struct process_story stories[] = {
		{ "/usr/bin/bash", 1, 0, SPOOL_RUNNING, 900, 20, false },
		{ "/usr/bin/hostname", 2, 1, SPOOL_EXITED, 2, 1, false },
		{ "/opt/bind_gpu", 3, 1, SPOOL_REPLACED, 2, 1, false },
		{ "/home/app", 3, 1, SPOOL_EXITED, 800, 5, false },
		{ "/home/app", 4, 3, SPOOL_EXITED, 850, 5, true },
		{ "/home/app", 5, 3, SPOOL_REPLACED, 1, 0, true },
		{ "/opt/mpi/bin/orted", 5, 3, SPOOL_EXITED, 900, 50, false },
		{ "/usr/bin/gzip", 6, 3, SPOOL_EXITED, 300, 300, false },
	};

	assert_processes(stories, COUNT_OF(stories), "app:3 gzip:6 app:4 ");
}

static void an_interpreter_that_waits_for_its_workers_is_the_program(void **state)
{
	const struct process_story stories[] = {
		{ "/usr/bin/timeout", 1, 0, SPOOL_EXITED, 900, 1, false },
		{ "/usr/bin/python3", 2, 1, SPOOL_EXITED, 800, 20, false },
		{ "/usr/bin/python3", 3, 2, SPOOL_EXITED, 700, 5, true },
		{ "/usr/bin/python3", 4, 2, SPOOL_EXITED, 600, 600, true },
	};

	assert_processes(stories, COUNT_OF(stories), "python3:2 python3:3 python3:4 ");
}

static void with_nothing_better_a_tool_is_the_program(void **state)
{
	const struct process_story stories[] = {
		{ "/usr/bin/dash", 1, 0, SPOOL_EXITED, 900, 1, false },
		{ "/usr/bin/sleep", 2, 1, SPOOL_EXITED, 800, 1, false },
	};

	assert_processes(stories, COUNT_OF(stories), "sleep:2 ");
}

static void save_rank(uint32_t rank, uint32_t ranks)
{
	struct spool_builder spool = builder_new(10 * MS);
	char name[128];

	builder_world(&spool, rank, ranks);
	snprintf(name, sizeof(name), "%u", rank);
	builder_save(&spool, "trace", name);
}

/* As the rank's accrecord does, with the spool that save_rank() wrote in the rank's folder. */
static int end_rank(unsigned rank, unsigned ranks, int wait_status, struct error *error)
{
	char *own = run_rank_folder("trace/spool", rank);
	char *from = mem_format("trace/spool/%u.spool", rank), *to = mem_format("%s/a.spool", own);

	assert_int_equal(folder_make(own), 0);
	assert_int_equal(rename(from, to), 0);
	free(to);
	free(from);
	free(own);
	return finalise_rank("trace", "trace/spool", rank, ranks, wait_status, error);
}

static void one_rank_is_the_last_in_any_order_of_ending(void **state)
{
	for (unsigned ranks = 1; ranks < 600; ranks += 1 + ranks / 2) {
		for (unsigned i = 0; i < ranks; i++) {
			unsigned rank = (i * 601 + 5) % ranks; /* a prime, so each comes once */
			char *own = run_rank_folder("run", rank);
			bool is_last;

			assert_int_equal(folder_make(own), 0);
			assert_int_equal(endings_mark("run", rank, ranks, 0, &is_last), 0);
			assert_int_equal(is_last, i + 1 == ranks);
			free(own);
		}
		assert_int_equal(folder_remove("run"), 0);
	}
}

static void the_last_rank_makes_the_archive(void **state)
{
	struct archive *archive;
	struct error error;
	glob_t parts;

	for (uint32_t rank = 0; rank < 3; rank++)
		save_rank(rank, 3);
	assert_int_equal(end_rank(2, 3, 0, &error), 0);
	assert_int_equal(end_rank(0, 3, 7 << 8, &error), 0);
	assert_int_equal(access("trace/traces.otf2", F_OK), -1);
	assert_int_equal(glob("trace/spool/0/*/*.part/traces.otf2", 0, NULL, &parts), 0);
	assert_int_equal(parts.gl_pathc, 2);
	globfree(&parts);
	assert_int_equal(end_rank(1, 3, 0, &error), 1);
	assert_int_equal(access("trace/spool", F_OK), -1);
	archive = finalised();
	assert_int_equal(archive_trace(archive)->processes.count, 3);
	assert_string_equal(fact_of(archive, "exit_status"), "7");
	assert_true(archive_trace(archive)->complete);
	archive_close(archive);
}

static void a_reader_finishes_for_ranks_that_did_not_and_names_the_missing(void **state)
{
	struct archive *archive;
	struct error error;

	save_rank(0, 4);
	save_rank(1, 4);
	save_rank(3, 4);
	assert_int_equal(end_rank(1, 4, 0, &error), 0);
	archive = finalised();
	assert_int_equal(archive_trace(archive)->processes.count, 3);
	assert_false(archive_trace(archive)->complete);
	assert_int_equal(warnings_with(archive, "ank 2"), 1);
	archive_close(archive);
}

static void assert_part_is_made_again(const char *cut_file)
{
	struct archive *archive;
	struct error error;
	glob_t found;

	save_rank(0, 2);
	save_rank(1, 2);
	assert_int_equal(end_rank(0, 2, 0, &error), 0);
	assert_int_equal(glob(cut_file, 0, NULL, &found), 0);
	assert_int_equal(truncate(found.gl_pathv[0], 0), 0);
	globfree(&found);
	archive = finalised();
	assert_int_equal(archive_trace(archive)->processes.count, 2);
	assert_int_equal(archive_trace(archive)->warnings.count, 0);
	assert_true(archive_trace(archive)->complete);
	assert_true(archive_location_bytes(archive, 0) > 0);
	archive_close(archive);
}

static void a_part_that_cannot_be_read_is_made_again(void **state)
{
	assert_part_is_made_again("trace/spool/0/*/*.part/traces.def");
}

static void a_part_that_lost_its_events_is_made_again(void **state)
{
	assert_part_is_made_again("trace/spool/0/*/*.part/traces/*.evt");
}

static void a_look_at_a_running_script_does_not_change_its_ranks(void **state)
{
	struct spool_builder script = builder_new(10 * MS);
	struct archive *archive;

	strcpy(script.header.program, "/usr/bin/bash");
	script.header.state = SPOOL_RUNNING;
	script.header.last_clocks.realtime = (uint64_t)time(NULL) * 1000 * MS;
	builder_save(&script, "trace", "script");
	save_process((struct process_story){ "/home/mesh", 2, 1, SPOOL_EXITED, 5, 5, false });
	archive_close(finalised());
	assert_int_equal(unlink("trace/spool/script.spool"), 0);
	save_rank(0, 2);
	save_rank(1, 2);
	archive = finalised();
	vec_each (process, &archive_trace(archive)->processes)
		assert_int_equal(process->rank == 2, strcmp(process->name, "mesh") == 0);
	archive_close(archive);
}

static void a_world_of_one_does_not_tell_the_size_of_the_job(void **state)
{
	struct error error;

	save_rank(0, 1);
	assert_int_equal(end_rank(0, 0, 0, &error), 0);
	assert_int_equal(access("trace/spool", F_OK), 0);
}

static void assert_lock_keeps_it_running(uint32_t version)
{
	struct spool_builder spool = builder_new(10 * MS);
	struct archive *archive;
	int held;

	spool.header.state = SPOOL_RUNNING;
	spool.header.version = version;
	builder_save(&spool, "trace", "a");
	held = open("trace/spool/a.spool", O_RDONLY);
	if (version == 1)
		assert_int_equal(flock(held, LOCK_SH), 0);
	else
		file_lock_at_once(held);
	archive = finalised();
	close(held);
	assert_int_equal(warnings_with(archive, "Still running"), 1);
	assert_int_equal(access("trace/spool/a.spool", F_OK), 0);
	archive_close(archive);
}

static void a_stopped_process_that_holds_its_lock_is_still_running(void **state)
{
	assert_lock_keeps_it_running(SPOOL_VERSION);
}

static void so_is_one_that_writes_version_1(void **state)
{
	assert_lock_keeps_it_running(1);
}

enum { ASKERS = 4, QUESTIONS = 2000 };

static bool is_ever_in_use(void)
{
	struct run run = { .path = (char[]){ "trace/spool" } };
	bool in_use = false;

	for (int i = 0; !in_use && i < QUESTIONS; i++)
		in_use = run_is_in_use("trace", &run, 0);
	return in_use;
}

static void ranks_that_ask_at_once_do_not_take_each_other_for_a_killed_run(void **state)
{
	struct spool_builder spool = builder_new(10 * MS);
	int status, mistaken = 0;

	spool.header.state = SPOOL_RUNNING;
	builder_save(&spool, "trace", "a");
	assert_int_equal(folder_create_once("trace/spool", SPOOL_JOB_FILE), 0);
	assert_int_equal(folder_create_once("trace/spool", "lock"), 0);
	for (int i = 0; i < ASKERS; i++)
		if (fork() == 0)
			_exit(is_ever_in_use());
	for (int i = 0; i < ASKERS; i++)
		mistaken += wait(&status) < 0 || status;
	assert_int_equal(mistaken, 0);
}

static void a_fresh_spool_of_another_host_is_still_running(void **state)
{
	struct spool_builder spool = builder_new(10 * MS);
	struct archive *archive;

	spool.header.state = SPOOL_RUNNING;
	spool.header.last_clocks.realtime = (uint64_t)time(NULL) * 1000 * MS;
	builder_save(&spool, "trace", "a");
	archive = finalised();
	assert_int_equal(warnings_with(archive, "Still running"), 1);
	assert_int_equal(access("trace/spool/a.spool", F_OK), 0);
	archive_close(archive);
}

static void a_spool_of_another_version_is_kept(void **state)
{
	struct spool_builder spool = builder_new(10 * MS);
	struct archive *archive;
	struct error error;

	spool.header.version++;
	builder_save(&spool, "trace", "future");
	assert_int_equal(finalise_trace("trace", &error), -1);
	assert_non_null(strstr(error.text, "finalise it with the accrecord that wrote it"));
	save_rank(0, 1);
	archive = finalised();
	assert_false(archive_trace(archive)->complete);
	assert_int_equal(access("trace/spool.kept/future.spool", F_OK), 0);
	archive_close(archive);
}

struct skew {
	int64_t offset;
	double drift;
};

static uint64_t skewed(struct skew skew, uint64_t time)
{
	return time + skew.offset + (int64_t)(skew.drift * (double)time);
}

/* Every 10 ms each rank sends to both neighbours in a ring, and messages take 20 us. */
static void save_ring_rank(uint32_t rank, uint32_t ranks, struct skew skew)
{
	struct spool_builder spool = builder_new(skewed(skew, 2000 * MS));
	uint32_t world = builder_world(&spool, rank, ranks);
	uint32_t call = builder_region(&spool, REGION_MPI_CALL, "MPI_Sendrecv");

	snprintf(spool.header.boot_id, sizeof(spool.header.boot_id), "boot %u", rank);
	for (uint64_t time = 10 * MS; time < 2000 * MS; time += 5 * MS) {
		uint32_t way = time / MS % 10 ? 1 : ranks - 1;

		builder_enter(&spool, skewed(skew, time), call, 0, NULL);
		builder_message(&spool, skewed(skew, time),
		                (struct message){ MESSAGE_SEND, .communicator = world,
		                                  .peer = (rank + way) % ranks });
		builder_message(&spool, skewed(skew, time + 20 * US),
		                (struct message){ MESSAGE_RECEIVE, .communicator = world,
		                                  .peer = (rank + ranks - way) % ranks });
		builder_leave(&spool, skewed(skew, time + 20 * US), call);
	}
	builder_save(&spool, "trace", spool.header.boot_id);
}

static void feed_message(void *feed, uint64_t time, const struct message *message)
{
	match_feed_add(feed, time, message, NULL);
}

static void check_latency(void *count, const struct message_end *send,
                          const struct message_end *receive)
{
	assert_true(send && receive);
	assert_in_range(receive->time - send->time, 0, 40 * US);
	++*(int *)count;
}

static void no_message_arrives_before_it_was_sent(void **state)
{
	const struct skew skews[] = {
		{ 0, 0 }, { 300 * MS, 2e-4 }, { 7 * MS, -1e-3 }, { 50 * US, 0 }, { 0, 1e-5 },
	};
	const struct event_sink sink = { .message = feed_message };
	struct archive *archive;
	struct matcher *matcher;
	struct error error;
	int messages = 0;

	for (uint32_t rank = 0; rank < COUNT_OF(skews); rank++)
		save_ring_rank(rank, COUNT_OF(skews), skews[rank]);
	archive = finalised();
	matcher = matcher_new(archive_trace(archive));
	for (uint32_t location = 0; location < COUNT_OF(skews); location++) {
		struct match_feed *feed = match_feed_open(matcher, location);
		struct location_outcome outcome = { 0 };

		archive_read_location(archive, location, &sink, feed, NULL, &outcome);
		match_feed_close(feed);
	}
	assert_int_equal(matcher_run(matcher, check_latency, &messages, &error), 0);
	assert_int_equal(messages, 398 * COUNT_OF(skews));
	assert_in_range(atof(fact_of(archive, "clock_residual_s")) * 1e9, 1, 25 * US);
	matcher_free(matcher);
	archive_close(archive);
}

static void without_messages_the_dates_align_the_clocks(void **state)
{
	struct spool_builder late = builder_new(10 * MS);
	struct archive *archive;

	save_rank(0, 2);
	builder_world(&late, 1, 2);
	strcpy(late.header.boot_id, "another");
	late.header.first_clocks.realtime += 30 * MS;
	builder_save(&late, "trace", "late");
	archive = finalised();
	assert_events(archive, 1, "40 [unattributed] cpu=10\n");
	assert_string_equal(fact_of(archive, "clocks"), "2, aligned by the hosts' dates");
	archive_close(archive);
}

static struct spool_builder spool_of_everything(void)
{
	struct spool_builder spool = builder_new(100 * MS);
	uint32_t world = builder_world(&spool, 0, 1);
	uint32_t path = builder_frame(&spool, builder_mark(&spool, 0, SPOOL_TRUNCATED), save_rank);
	uint32_t forked = builder_frame(&spool, builder_mark(&spool, path, SPOOL_FORKED), skewed);
	uint32_t kernel = builder_region(&spool, REGION_KERNEL, "_Z1kv");
	uint32_t outer = builder_claimed_directive(&spool, "a.c", 3);
	uint32_t inner = builder_region(&spool, REGION_MPI_CALL, "MPI_Send");

	builder_note(&spool, 0, SPOOL_NOTE_FACT, 0, "a=b");
	for (uint64_t i = 0; i < 20; i++) {
		builder_sample(&spool, i * 4 * MS, path, (struct weights){ .cpu = MS });
		builder_enter(&spool, i * 4 * MS, outer, path, just(ATTR_CORRELATION, i));
		builder_enter(&spool, i * 4 * MS, inner, 0, just(ATTR_VARIABLE, 1));
		builder_message(&spool, i * 4 * MS,
		                (struct message){ i % 11, .communicator = world });
		builder_leave(&spool, i * 4 * MS + MS, inner);
		builder_leave(&spool, i * 4 * MS + 3 * MS, outer);
		builder_work(&spool, kernel, i * MS, i * 2 * MS, just(ATTR_CORRELATION, i));
	}
	builder_thread(&spool, 2, MS);
	builder_sample(&spool, 9 * MS, forked, (struct weights){ .blocked = 8 * MS });
	builder_switch(&spool, 50 * MS, false);
	builder_switch(&spool, 60 * MS, true);
	builder_thread_end(&spool, 2, 90 * MS);
	return spool;
}

static void a_damaged_chunk_costs_only_itself(void **state)
{
	struct spool_builder spool = builder_new(8 * MS);
	struct archive *archive;

	builder_thread(&spool, 2, 0);
	builder_sample(&spool, 1 * MS, 0, (struct weights){ .cpu = MS })->head.size = 3;
	spool.stream = MAIN_THREAD;
	builder_sample(&spool, 8 * MS, builder_frame(&spool, 0, save_rank),
	               (struct weights){ .cpu = 8 * MS });
	builder_save(&spool, "trace", "a");
	archive = finalised();
	assert_events(archive, 0, "8 save_rank cpu=8\n");
	assert_false(archive_trace(archive)->complete);
	assert_int_equal(warnings_with(archive, "was damaged"), 1);
	archive_close(archive);
}

static void any_damage_gives_a_sound_archive(void **state)
{
	const char *wanted = getenv("FUZZ_ROUNDS");
	const struct event_sink sink = { 0 };

	for (unsigned round = 0, seed = 1; round < (wanted ? strtoul(wanted, NULL, 10) : 200);
	     round++) {
		struct spool_builder spool = spool_of_everything();
		struct archive *archive;

		for (int hits = 1 << rand_r(&seed) % 8; hits > 0; hits--)
			spool.chunks.items[rand_r(&seed) % spool.chunks.count] =
				rand_r(&seed) % 2 ? rand_r(&seed) : -(rand_r(&seed) % 2);
		if (round % 8 == 0)
			spool.chunks.count = rand_r(&seed) % spool.chunks.count;
		builder_save(&spool, "trace", "a");
		archive = finalised();
		for (size_t i = 0; i < archive_trace(archive)->locations.count; i++) {
			struct location_outcome outcome = { 0 };

			archive_read_location(archive, i, &sink, NULL, NULL, &outcome);
			assert_int_equal(outcome.fault, FAULT_NONE);
			for (int repair = 0; repair <= REPAIR_UNDEFINED; repair++)
				assert_int_equal(outcome.repairs[repair], 0);
		}
		archive_close(archive);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		in_scratch(a_script_and_its_tools_are_not_the_program),
		in_scratch(an_interpreter_that_waits_for_its_workers_is_the_program),
		in_scratch(with_nothing_better_a_tool_is_the_program),
		in_scratch(the_last_rank_makes_the_archive),
		in_scratch(one_rank_is_the_last_in_any_order_of_ending),
		in_scratch(a_reader_finishes_for_ranks_that_did_not_and_names_the_missing),
		in_scratch(a_part_that_cannot_be_read_is_made_again),
		in_scratch(a_part_that_lost_its_events_is_made_again),
		in_scratch(a_look_at_a_running_script_does_not_change_its_ranks),
		in_scratch(a_world_of_one_does_not_tell_the_size_of_the_job),
		in_scratch(a_stopped_process_that_holds_its_lock_is_still_running),
		in_scratch(so_is_one_that_writes_version_1),
		in_scratch(ranks_that_ask_at_once_do_not_take_each_other_for_a_killed_run),
		in_scratch(a_fresh_spool_of_another_host_is_still_running),
		in_scratch(a_spool_of_another_version_is_kept),
		in_scratch(no_message_arrives_before_it_was_sent),
		in_scratch(without_messages_the_dates_align_the_clocks),
		in_scratch(a_damaged_chunk_costs_only_itself),
		in_scratch(any_damage_gives_a_sound_archive),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
