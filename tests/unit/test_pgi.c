/* The readers and writers of PGI's layouts, on the logs in tests/logs. */
#include "tests/unit/unit.h"

#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "formats/base/files.h"
#include "formats/pgi/feedback.h"
#include "formats/pgi/quantity.h"
#include "report/analysis/logs/logs.h"
#include "report/analysis/subject.h"

enum { SAMPLE_MAX = 8192, FUZZ_ROUNDS = 1500 };

struct sample_text {
	char bytes[2 * SAMPLE_MAX];
	size_t size;
};

static struct sample_text load(const char *name)
{
	char *path = mem_format("tests/logs/%s", name);
	FILE *file = fopen(path, "r");
	struct sample_text text = { 0 };

	assert_non_null(file);
	text.size = fread(text.bytes, 1, SAMPLE_MAX, file);
	fclose(file);
	free(path);
	return text;
}

/* The name of a file that holds the bytes until the next call. */
static const char *as_file(const char *bytes, size_t size)
{
	static char path[32];
	static int fd = -1;

	if (fd >= 0)
		close(fd);
	fd = memfd_create("log", 0);
	assert_int_equal(file_write_all(fd, bytes, size), 0);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	return path;
}

static int parse(struct pgi_log *log, const char *bytes, size_t size)
{
	return pgi_log_read(log, as_file(bytes, size), &(struct error){ 0 });
}

static void numbers_are_printed_as_pgi_does(void **state)
{
	assert_string_equal(grouped(999).text, "999");
	assert_string_equal(grouped(10855571).text, "10,855,571");
	assert_string_equal(duration_text(0).text, "0ns");
	assert_string_equal(duration_text(2805).text, "2.8050us");
	assert_string_equal(duration_text(99999600).text, "100.00ms");
	assert_string_equal(duration_text(1413930000).text, "1.41393s");
	assert_string_equal(short_duration_text(340000000).text, "340ms");
	assert_string_equal(short_duration_text(26580000000).text, "26.58s");
	assert_string_equal(size_text(4e6, "").text, "3.8147MB");
	assert_string_equal(size_text(512, "").text, "512B");
	assert_string_equal(shape_text(128, 128).text, "128");
	assert_string_equal(shape_text(80 | UINT64_C(4) << 32, 1024 | UINT64_C(4) << 32).text,
	                    "80-1024x4");
}

static void a_summary_is_written_as_it_was_read(void **state)
{
	struct sample_text text = load("summary.txt");
	struct pgi_log log = { 0 };
	char *written;
	size_t size;
	FILE *out = open_memstream(&written, &size);

	assert_int_equal(parse(&log, text.bytes, text.size), 0);
	summary_write(out, log.summaries.items, &(struct nvprof_style){ .unit = "auto" });
	cpu_tree_write(out, log.cpu_trees.items, false);
	cpu_tree_write_footer(out, 10000000);
	fclose(out);
	assert_string_equal(written, strstr(text.bytes, "            Type"));
	free(written);
	pgi_log_free(&log);
}

static bool has_entry(const struct pgi_log *log, const char *name,
                      const struct timing_entry *wanted)
{
	vec_each (routine, &log->timings.items[0].routines)
		vec_each (entry, &routine->entries)
			if (!strcmp(routine->name, name) && entry->kind == wanted->kind &&
			    entry->line == wanted->line && entry->count == wanted->count &&
			    entry->device.total == wanted->device.total)
				return true;
	return false;
}

/* Returns the entries read. Each must be one of the whole log's, but for the bare count of a region
 * that has strayed from another rank, which only a warning can cover. */
static size_t count_true_entries(const struct pgi_log *damaged, const struct pgi_log *whole)
{
	size_t count = 0;

	vec_each (block, &damaged->timings)
		vec_each (routine, &block->routines)
			vec_each (entry, &routine->entries) {
				assert_true(has_entry(whole, routine->name, entry) ||
				            (timing_is_region(entry->kind) && damaged->damages));
				count++;
			}
	return count;
}

static void a_timing_log_cut_anywhere_is_never_misread(void **state)
{
	struct sample_text text = load("timing.txt");
	size_t between_routines = strstr(text.bytes, "/src/heat/main.f90") - text.bytes;
	struct pgi_log whole = { 0 };

	assert_int_equal(parse(&whole, text.bytes, text.size), 0);
	assert_int_equal(whole.warnings.count, 0);
	for (size_t size = 0; size < text.size - 1; size++) {
		struct pgi_log cut = { 0 };
		bool failed = parse(&cut, text.bytes, size);

		count_true_entries(&cut, &whole);
		if (!failed && !cut.damages && size != between_routines &&
		    size != between_routines - 1)
			fail_msg("no warning after a cut at byte %zu", size);
		pgi_log_free(&cut);
	}
	pgi_log_free(&whole);
}

static uint64_t next_random(uint64_t *seed)
{
	return map_hash(*seed += UINT64_C(0x9e3779b97f4a7c15));
}

static void interleaved_timing_logs_are_never_misread(void **state)
{
	struct sample_text text = load("timing.txt");
	struct pgi_log whole = { 0 };
	uint64_t seed = 1;

	assert_int_equal(parse(&whole, text.bytes, text.size), 0);
	for (int round = 0; round < FUZZ_ROUNDS; round++) {
		const char *next[2] = { text.bytes, text.bytes };
		struct sample_text mixed = { 0 };
		struct pgi_log log = { 0 };

		while (*next[0] || *next[1]) {
			const char **rank = &next[next_random(&seed) % 2];
			size_t length = strnlen(*rank, 1 + next_random(&seed) % 700);

			while (round % 2 && (*rank)[length] && (*rank)[length - 1] != '\n')
				length++;
			memcpy(mixed.bytes + mixed.size, *rank, length);
			mixed.size += length;
			*rank += length;
		}
		parse(&log, mixed.bytes, mixed.size);
		if (count_true_entries(&log, &whole) != 2 * count_true_entries(&whole, &whole))
			assert_true(log.damages);
		pgi_log_free(&log);
	}
	pgi_log_free(&whole);
}

static void a_summary_cut_anywhere_is_never_misread(void **state)
{
	struct sample_text text = load("summary.txt");
	struct pgi_log whole = { 0 };

	assert_int_equal(parse(&whole, text.bytes, text.size), 0);
	for (size_t size = 0; size < text.size; size++) {
		struct pgi_log cut = { 0 };

		parse(&cut, text.bytes, size);
		for (size_t i = 0; cut.summaries.count && i < cut.summaries.items->rows.count;
		     i++) {
			const struct summary_row *row = &cut.summaries.items->rows.items[i];
			const struct summary_row *truth = &whole.summaries.items->rows.items[i];

			assert_int_equal(row->total, truth->total);
			assert_true(!strcmp(row->name, truth->name) || cut.warnings.count);
		}
		if (cut.cpu_trees.count &&
		    cut.cpu_trees.items->nodes.count < whole.cpu_trees.items->nodes.count)
			assert_true(cut.damages);
		pgi_log_free(&cut);
	}
	pgi_log_free(&whole);
}

static char *listed_feedback(const struct sample_text *text)
{
	struct feedback feedback = { 0 };
	char *listing;
	size_t size;
	FILE *out = open_memstream(&listing, &size);

	feedback_read(&feedback, as_file(text->bytes, text->size), &(struct error){ 0 });
	vec_each (message, &feedback.messages)
		fprintf(out, "%s:%" PRIu32 "%s%s ", message->file, message->line,
		        feedback_concerns(message, "/heat/src/scale.f90", "sub") ? "=sub" : "",
		        feedback_concerns(message, "/sea/sums.h", "energy") ? "=energy" : "");
	fclose(out);
	feedback_free(&feedback);
	return listing;
}

static void feedback_lands_on_its_line_with_or_without_indentation(void **state)
{
	struct sample_text text = load("build.txt"), pasted = { 0 };

	for (const char *at = text.bytes; *at; at++) {
		if (at == text.bytes || at[-1] == '\n')
			at += strspn(at, " ");
		pasted.bytes[pasted.size++] = *at;
	}
	for (int i = 0; i < 2; i++) {
		char *listing = listed_feedback(i ? &pasted : &text);

		assert_string_equal(
			listing, "scale.f90:10=sub scale.f90:11=sub scale.f90:11=sub "
				 "scale.f90:11=sub scale.f90:14=sub scale.f90:14=sub "
				 "scale.f90:11=sub scale.f90:38 sea.cpp:3=energy sums.h:21=energy "
				 "sums.h:21=energy src/scale.f90:11=sub ");
		free(listing);
	}
}

static void mutate(struct sample_text *text, uint64_t *seed)
{
	static const char *const pieces[] = { "99999999999999999999",
		                              "999999999999999",
		                              "1e308",
		                              "|",
		                              "\n",
		                              " ",
		                              "0",
		                              "3: ",
		                              "[1] ",
		                              "(",
		                              "<",
		                              "\"",
		                              "%",
		                              "\xff\xfe",
		                              "__",
		                              "\033[" };
	const char *piece = pieces[next_random(seed) % COUNT_OF(pieces)];
	size_t at = next_random(seed) % (text->size + 1),
	       from = next_random(seed) % (text->size + 1);
	size_t length = next_random(seed) % 120;
	char copied[120];

	switch (next_random(seed) % 4) {
	case 0:
		text->bytes[at] = (char)next_random(seed);
		return;
	case 1:
		length = length < text->size - at ? length : text->size - at;
		text->size -= length;
		memmove(text->bytes + at, text->bytes + at + length, text->size - at);
		return;
	case 2:
		piece = memcpy(copied, text->bytes + from, length);
		break;
	default:
		length = strlen(piece);
	}
	memmove(text->bytes + at + length, text->bytes + at, text->size - at);
	memcpy(text->bytes + at, piece, length);
	text->size += length;
}

/* Either a profile whose references hold, or a sentence that says why not. */
static void read_as_profile(const struct sample_text *text, bool libraries)
{
	int file = memfd_create("log", 0);
	char *path = mem_format("/proc/self/fd/%d", file);
	struct profile *profile = NULL;
	struct error error = { "" };
	struct input *input = NULL;

	assert_int_equal(file_write_all(file, text->bytes, text->size), 0);
	if (input_open(path, &(struct input_options){ 0 }, &input, &error) ||
	    profile_read(input, &(struct profile_request){ .libraries = libraries }, &profile,
	                 &error))
		assert_true(*error.text);
	else
		vec_each (site, &profile->sites)
			assert_true(site->routine < profile->routines.count);
	profile_free(profile);
	input_close(input);
	free(path);
	close(file);
}

/* FUZZ_SEED tries other inputs. */
static void mutated_logs_are_read_or_refused(void **state)
{
	static const char *const names[] = { "timing.txt",    "summary.txt", "summary.csv",
		                             "trace.txt",     "classic.txt", "table.txt",
		                             "build.txt",     "trace.csv",   "managed.txt",
		                             "nsys.txt",      "nsys.csv",    "nsys-2020.txt",
		                             "nsys-trace.txt" };
	const char *chosen = getenv("FUZZ_SEED");
	uint64_t seed = chosen ? strtoull(chosen, NULL, 10) : 1;

	for (size_t i = 0; i < COUNT_OF(names); i++) {
		const struct sample_text original = load(names[i]);

		for (int round = 0; round < FUZZ_ROUNDS; round++) {
			struct sample_text text = original;

			for (int changes = 1 + round % 8; changes; changes--)
				mutate(&text, &seed);
			read_as_profile(&text, round % 3 == 0);
			free(listed_feedback(&text));
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(numbers_are_printed_as_pgi_does),
		cmocka_unit_test(a_summary_is_written_as_it_was_read),
		cmocka_unit_test(a_timing_log_cut_anywhere_is_never_misread),
		cmocka_unit_test(interleaved_timing_logs_are_never_misread),
		cmocka_unit_test(a_summary_cut_anywhere_is_never_misread),
		cmocka_unit_test(feedback_lands_on_its_line_with_or_without_indentation),
		cmocka_unit_test(mutated_logs_are_read_or_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
