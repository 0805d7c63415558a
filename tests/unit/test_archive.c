/* Our archives: what is written is read back, also after a merge. */
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "formats/base/temporary.h"
#include "formats/otf2/look_back.h"
#include "formats/otf2/merge.h"
#include "formats/otf2/reader.h"
#include "formats/otf2/writer.h"
#include "tests/unit/transcript.h"
#include "tests/unit/unit.h"

enum { MAIN, SUB, WAIT, KERNEL, COPY };
enum { THREAD, HELPER, STREAM };

static struct error error;
static struct temporary *folder;

static int enter_folder(void **state)
{
	return temporary_make(&folder, &error) || chdir(folder->path);
}

static int leave_folder(void **state)
{
	temporary_remove(folder);
	return chdir("/");
}

static void add_region(struct trace *trace, const char *name, enum region_role role, uint32_t line)
{
	vec_push(&trace->regions,
	         (struct region){ trace_text(trace, name), trace_text(trace, "m;3:x"),
	                          trace_text(trace, "_symbol"), trace_text(trace, "a.f90"),
	                          trace_text(trace, "/lib;a.so"), line, line + 5, role,
	                          LANGUAGE_FORTRAN,
	                          .action = role == REGION_MPI_CALL ? ACTION_BARRIER : 0 });
}

/* With `shift` its regions and communicators are numbered differently. */
static struct trace *example(uint32_t rank, uint32_t shift)
{
	struct trace *trace = trace_new();
	struct communicator world = { .name = trace_text(trace, "world"), .key = 77 };
	struct communicator bridge = { .name = trace_text(trace, "bridge"), .key = UINT64_MAX };

	for (uint32_t i = 0; i < shift; i++) {
		add_region(trace, "unused", REGION_LIBRARY, i + 1);
		vec_push(&trace->contexts,
		         (struct context){ TRACE_NONE, i, trace_text(trace, ""), 0 });
		vec_push(&trace->communicators,
		         (struct communicator){ trace_text(trace, "self"), i, .self = true });
	}
	add_region(trace, "main", REGION_USER, 1);
	add_region(trace, "sub", REGION_USER, 10);
	add_region(trace, "MPI_Wait", REGION_MPI_CALL, 0);
	add_region(trace, "kernel", REGION_KERNEL, 0);
	add_region(trace, "copy", REGION_COPY, 0);
	for (uint32_t i = MAIN; i <= WAIT; i++)
		vec_push(&trace->contexts,
		         (struct context){ i ? shift + i - 1 : TRACE_NONE, shift + i,
		                           trace_text(trace, "a.f90"), 3 + i });
	vec_push(&trace->processes, (struct process){ .rank = rank,
	                                              .pid = 4321,
	                                              .name = trace_text(trace, "a rank"),
	                                              .host = trace_text(trace, "host") });
	vec_push(&trace->devices, (struct device){ 0, 3, trace_text(trace, "H100"),
	                                           trace_text(trace, "GPU-1"), true, 4096 });
	vec_push(&trace->locations, (struct location){ LOCATION_THREAD, 0, 0, TRACE_NONE,
	                                               trace_text(trace, "first"), 0, 0 });
	vec_push(&trace->locations, (struct location){ LOCATION_HELPER_THREAD, 0, 4, TRACE_NONE,
	                                               trace_text(trace, "helper"), 0, 0 });
	vec_push(&trace->locations,
	         (struct location){ LOCATION_STREAM, 0, 13, 0, trace_text(trace, "stream"), 0, 0 });
	for (uint32_t member = 0; member < 3; member++) {
		vec_push(&world.members, 2 - member);
		if ((member == 0) == (rank == 0))
			vec_push(&bridge.members, member);
		else
			vec_push(&bridge.remote_members, member);
	}
	vec_push(&trace->communicators, world);
	vec_push(&trace->communicators, bridge);
	vec_push(&trace->metrics,
	         (struct metric){ trace_text(trace, "memory"), trace_text(trace, "bytes"), true });
	return trace;
}

static void play_messages(const struct event_sink *sink, void *user, uint64_t time, uint32_t world)
{
	const struct message messages[] = {
		{ MESSAGE_SEND, 0, world, 1, 5, 0, 100, 0, 0 },
		{ MESSAGE_RECEIVE, 0, world + 1, 0, 6, 0, 200, 0, 0 },
		{ MESSAGE_ISEND, 0, world, 2, UINT32_MAX, 1, 1ull << 40, 0, 0 },
		{ MESSAGE_ISEND_COMPLETE, .request = 1 },
		{ MESSAGE_IRECEIVE_POSTED, .request = UINT64_MAX },
		{ MESSAGE_IRECEIVE, 0, world, 0, 7, UINT64_MAX, 0, 0, 0 },
		{ MESSAGE_CANCELLED, .request = 3 },
		{ .kind = MESSAGE_COLLECTIVE_BEGIN },
		{ MESSAGE_COLLECTIVE_END, 11, world, MESSAGE_NO_PEER, 0, 0, 8, 16, 0 },
		{ MESSAGE_ICOLLECTIVE_POSTED, .request = 4 },
		{ MESSAGE_ICOLLECTIVE_COMPLETE, 1, world, 2, 0, 4, 24, 32, 0 },
	};

	for (size_t i = 0; i < COUNT_OF(messages); i++)
		sink->message(user, time, &messages[i]);
}

static void play(struct trace *trace, uint32_t location, uint64_t start, uint32_t shift,
                 const struct event_sink *sink, void *user)
{
	struct attributes all = { 0 };

	for (int i = 0; i < ATTR_COUNT; i++)
		attribute_set(&all, i, UINT64_C(1) << 2 * i);
	attribute_set(&all, ATTR_QUEUE, -2);
	attribute_set(&all, ATTR_DIRECTION, DIRECTION_TO_HOST);
	attribute_set(&all, ATTR_CAUSE, shift + WAIT);
	attribute_set(&all, ATTR_VARIABLE, pool_id(&trace->strings, "array"));
	if (location == STREAM) {
		for (uint32_t region = KERNEL; region <= COPY; region++) {
			sink->enter(user, &(struct entry){ start + 100 * region, shift + region,
			                                   TRACE_NONE, &all, false });
			sink->leave(user, start + 100 * region + 50, NULL);
		}
	} else if (location == THREAD) {
		sink->recording(user, start, true);
		sink->sample(user,
		             &(struct sample){
				     start + 60, shift + SUB, false, SIDE_INSIDE, { 10, 20, 30 } });
		sink->enter(user,
		            &(struct entry){ start + 60, shift + WAIT, shift + WAIT, NULL, false });
		play_messages(sink, user, start + 70, shift);
		sink->leave(user, start + 80, &all);
		sink->sample(user,
		             &(struct sample){ start + 90, shift + MAIN, true, 0, { 0, 10, 0 } });
		sink->metric(user, start + 90, 0, -1.5);
		sink->recording(user, start + 95, false);
		sink->calls(user, start + 1000, shift + SUB, UINT64_C(1) << 40);
	}
}

static void write_example(const char *directory, struct trace *trace, uint64_t start,
                          uint32_t shift, bool part)
{
	struct archive_writer *writer;

	assert_false(archive_writer_open(
		directory, trace, &(struct archive_options){ .part = part }, &writer, &error));
	for (uint32_t location = STREAM + 1; location-- > 0;) {
		archive_writer_begin(writer, location);
		play(trace, location, start, shift, &archive_sink, writer);
		assert_false(archive_writer_end(writer, &error));
	}
	assert_false(archive_writer_close(writer, &error));
}

static void write_part(const char *directory, uint32_t rank, uint64_t start, uint32_t shift)
{
	struct trace *trace = example(rank, shift);

	write_example(directory, trace, start, shift, true);
	trace_free(trace);
}

static struct archive *open_archive(const char *anchor)
{
	struct archive *archive = NULL;

	if (archive_open(anchor, &archive, &error))
		fail_msg("%s", error.text);
	return archive;
}

/* The archive's location holds the example's events of that rank, from `start` on. */
static void assert_events(struct archive *archive, uint32_t location, uint32_t rank, uint64_t start)
{
	struct trace *trace = example(rank, 0);
	struct transcript expected, actual;
	struct location_outcome outcome;

	transcript_begin(&expected, trace, rank);
	play(trace, location % 3, start, 0, &transcript_sink, &expected);
	transcript_begin(&actual, archive_trace(archive), rank);
	archive_read_location(archive, location, &transcript_sink, &actual, NULL, &outcome);
	assert_same_transcripts(&actual, &expected);
	assert_true(outcome.whole && !outcome.fault && !outcome.lacks_definitions);
	assert_int_equal(outcome.events, archive_trace(archive)->locations.items[location].events);
	trace_free(trace);
}

static void describe_run(struct trace *trace)
{
	trace->program = trace_text(trace, "app");
	trace->command = trace_text(trace, "./app 'a b'");
	trace->creator = trace_text(trace, "a test");
	trace->epoch = UINT64_C(1700000000000000001);
	trace->sample_period = 3999971;
	trace->lost_events = 12;
	trace->complete = false;
	trace->summary = true;
	trace->measures[MEASURE_MPI].measured = true;
	trace->measures[MEASURE_GPU].reason = trace_text(trace, "no CUPTI");
	trace_warn(trace, "One.");
	trace_warn(trace, "Two.");
	trace_set_fact(trace, "rate_hz", "250");
	vec_push(&trace->sources, (struct source_file){ .path = trace_text(trace, "/a b.f90"),
	                                                .size = 1234,
	                                                .crc32 = UINT32_MAX });
}

static void every_field_is_read_back(void **state)
{
	struct trace *trace = example(1, 0);
	struct transcript expected, actual;
	struct archive *archive;

	describe_run(trace);
	write_example("a/b", trace, 5, 0, false);
	archive = open_archive("a/b/traces.otf2");
	assert_int_equal(archive_trace(archive)->format_version, 2);
	assert_int_equal(archive_trace(archive)->duration, 1005);
	transcript_of_definitions(&expected, trace);
	transcript_of_definitions(&actual, archive_trace(archive));
	assert_same_transcripts(&actual, &expected);
	for (uint32_t location = THREAD; location <= STREAM; location++)
		assert_events(archive, location, 1, 5);
	archive_close(archive);
	trace_free(trace);
}

static struct archive *merge(const struct archive_part *parts, size_t count, uint32_t ranks)
{
	struct trace *run = trace_new();

	if (archive_merge("run", run, parts, count, ranks, &error))
		fail_msg("%s", error.text);
	trace_free(run);
	return open_archive("run/traces.otf2");
}

static void a_merge_unifies_by_content_and_aligns_clocks(void **state)
{
	const uint64_t boot = UINT64_C(1) << 55;
	const struct archive_part parts[] = { { "p2", .offset = 30 - (int64_t)boot },
		                              { "p0", .offset = -1000 },
		                              { .directory = "p1" } };

	write_part("p0", 0, 1020, 0);
	write_part("p1", 1, 27, 2);
	write_part("p2", 2, boot, 1);
	/* The second merge finds the first one's files, as one after a kill would. */
	for (int attempt = 0; attempt < 2; attempt++) {
		struct archive *archive = merge(parts, 3, 3);
		const struct trace *trace = archive_trace(archive);

		assert_true(trace->complete);
		assert_int_equal(trace->duration, 1010);
		assert_int_equal(trace->regions.count, 5 + 2);
		assert_int_equal(trace->contexts.count, 5 + 2);
		assert_int_equal(trace->communicators.count, 2 + 2);
		assert_int_equal(trace->devices.count, 3);
		for (uint32_t location = 0; location < 9; location++)
			assert_events(archive, location, location / 3,
			              (uint64_t[]){ 0, 7, 10 }[location / 3]);
		archive_close(archive);
	}
}

static void drift_stretches_a_part(void **state)
{
	const struct archive_part part = { "p", .drift = 0.01, .reference = 500 };
	struct location_outcome outcome;
	struct archive *archive;

	write_part("p", 0, 500, 0);
	archive = merge(&part, 1, 1);
	archive_read_location(archive, THREAD, &(struct event_sink){ 0 }, NULL, NULL, &outcome);
	assert_true(outcome.whole);
	assert_int_equal(outcome.last_time, 1010);
	archive_close(archive);
}

static void ranks_may_be_missing_shared_or_absent(void **state)
{
	const struct archive_part parts[] = { { .directory = "none" },
		                              { .directory = "one" },
		                              { .directory = "again" },
		                              { .directory = "lost" } };
	const struct trace *trace;
	struct archive *archive;

	write_part("none", TRACE_NONE, 0, 0);
	write_part("one", 1, 0, 0);
	write_part("again", 1, 0, 1);
	archive = merge(parts, 4, 5);
	trace = archive_trace(archive);
	assert_false(trace->complete);
	assert_int_equal(trace->processes.count, 3);
	for (int i = 0; i < 3; i++)
		assert_int_equal(trace->processes.items[i].rank, i < 2 ? 1 : 5);
	assert_non_null(strstr(trace->warnings.items[0], "lost/traces.otf2"));
	assert_string_equal(trace->warnings.items[1],
	                    "Nothing was recorded from ranks 0, 2-4 (4 of 5).");
	for (uint32_t location = 0; location < 6; location++)
		assert_events(archive, location, 1, 0);
	archive_close(archive);
}

static int write_samples(uint64_t count)
{
	struct trace *trace = example(0, 0);
	struct archive_writer *writer;
	int status;

	assert_false(archive_writer_open("full", trace, &(struct archive_options){ 0 }, &writer,
	                                 &error));
	archive_writer_begin(writer, THREAD);
	for (uint64_t time = 0; time < count; time++)
		archive_sink.sample(writer, &(struct sample){ time, SUB, false, 0, { 1, 0, 0 } });
	archive_writer_end(writer, &error);
	status = archive_writer_close(writer, &error);
	trace_free(trace);
	return status;
}

/* The library holds 4 MiB back, so the write fails while closing, or amid the events, or both. */
static void a_failed_write_is_reported_and_leaves_nothing(void **state)
{
	static const struct {
		uint64_t samples, limit;
	} cases[] = { { 1, 100 },          { 1, 1000 },         { 10000, 100000 },
		      { 174000, 1000000 }, { 180000, 1000000 }, { 500000, 1000000 },
		      { 500000, 9000000 } };
	struct rlimit old;

	getrlimit(RLIMIT_FSIZE, &old);
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		int status;

		setrlimit(RLIMIT_FSIZE, &(struct rlimit){ cases[i].limit, old.rlim_max });
		status = write_samples(cases[i].samples);
		setrlimit(RLIMIT_FSIZE, &old);
		assert_int_equal(status, -1);
		assert_string_equal(error.text,
		                    "cannot write the trace in full: File is too large");
		assert_false(rmdir("full"));
	}
}

/*
 * Kernels and copies in turns of a loop, whose length changes. With `noise`, one in so many entries
 * departs from its turn in some way.
 */
static void play_loop(uint32_t noise, const struct event_sink *sink, void *user)
{
	static const uint32_t periods[] = { 4, 1, 7, 1023, 1024 };
	uint64_t correlation = 0, random = 1;

	for (uint64_t i = 0; i < 10 * LOOK_BACK_AFTER; i++) {
		uint32_t step = i % periods[i / (2 * LOOK_BACK_AFTER)], departure;
		struct attributes attributes = { 0 };
		struct entry entry = { 2 * i, step % 3 ? COPY : KERNEL, TRACE_NONE, &attributes,
			               false };

		random = map_hash(random + i);
		departure = noise && random % noise == 0 ? 1 + (random >> 32) % 5 : 0;
		attribute_set(&attributes, ATTR_CORRELATION, correlation += 1 + step % 2);
		attribute_set(&attributes, ATTR_CAUSE, step % 2 ? SUB : WAIT);
		attribute_set(&attributes, ATTR_BYTES, step % 512 + (departure == 1));
		attribute_set(&attributes, ATTR_HOST_ADDRESS,
		              departure == 2 ? random : 4096 - 8 * i);
		if (departure == 3 || step == 5)
			entry.attributes = NULL;
		if (departure == 4)
			entry.region = entry.region == COPY ? KERNEL : COPY;
		sink->enter(user, &entry);
		sink->leave(user, 2 * i + 1, departure == 5 ? &attributes : NULL);
	}
}

/* Gives what the stream reads as, and returns its size. */
static uint64_t write_loop(uint32_t noise, bool abbreviate, struct transcript *transcript)
{
	struct trace *trace = example(0, 0);
	struct location_outcome outcome;
	struct archive_writer *writer;
	struct archive *archive;
	uint64_t size;

	assert_false(archive_writer_open("loop", trace,
	                                 &(struct archive_options){ .abbreviate = abbreviate },
	                                 &writer, &error));
	archive_writer_begin(writer, STREAM);
	play_loop(noise, &archive_sink, writer);
	assert_false(archive_writer_end(writer, &error) || archive_writer_close(writer, &error));
	archive = open_archive("loop/traces.otf2");
	transcript_begin(transcript, archive_trace(archive), 0);
	archive_read_location(archive, STREAM, &transcript_sink, transcript, NULL, &outcome);
	assert_true(outcome.whole && !outcome.fault);
	size = archive_location_bytes(archive, STREAM);
	archive_close(archive);
	trace_free(trace);
	return size;
}

static void abbreviated_entries_read_as_those_in_full(void **state)
{
	static const uint32_t noises[] = { 0, 50, 2 };

	for (size_t i = 0; i < COUNT_OF(noises); i++) {
		struct transcript expected, actual;
		uint64_t full = write_loop(noises[i], false, &expected);
		uint64_t abbreviated = write_loop(noises[i], true, &actual);

		assert_same_transcripts(&actual, &expected);
		assert_in_range(abbreviated, 1, noises[i] ? full : full * 2 / 3);
	}
}

int main(void)
{
#define IN_FOLDER(test) cmocka_unit_test_setup_teardown(test, enter_folder, leave_folder)
	const struct CMUnitTest tests[] = {
		IN_FOLDER(every_field_is_read_back),
		IN_FOLDER(abbreviated_entries_read_as_those_in_full),
		IN_FOLDER(a_merge_unifies_by_content_and_aligns_clocks),
		IN_FOLDER(drift_stretches_a_part),
		IN_FOLDER(ranks_may_be_missing_shared_or_absent),
		IN_FOLDER(a_failed_write_is_reported_and_leaves_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
