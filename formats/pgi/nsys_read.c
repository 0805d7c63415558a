/*
 * Reads the output of `nsys stats`, and makes one summary of each process's tables. Its reports
 * overlap, and a log may hold one twice. Nothing in a table names its process, so the nth table of
 * each report is the nth process's, counting from the latest line that named another input file.
 */
#include <ctype.h>
#include <string.h>
#include <sys/param.h>

#include "formats/base/order.h"
#include "formats/base/text.h"
#include "formats/pgi/nsys_table.h"

struct kept_table {
	enum nsys_report report;
	uint32_t process, line;
	struct summary summary;
};

struct nsys_reader {
	struct log_part *part;
	char heading[160]; /* since the last table */
	bool is_open;
	struct nsys_table table;

	VEC(struct kept_table) tables;
	VEC(struct kept_table) sizes;
	struct map seen;            /* the tables, by their fingerprints */
	struct map first_process;   /* by the name of an input file */
	uint32_t first;             /* that of the latest */
	uint32_t next[NSYS_UNREAD]; /* by report: the process after the last that has it */
};

static uint64_t calls_of(const struct summary *summary, unsigned kinds)
{
	uint64_t calls = 0;

	vec_each (row, &summary->rows)
		calls += summary_row_kind(row) & kinds ? row->calls : 0;
	return calls;
}

/* No two runs take the same time to the nanosecond. Names may be cut or mangled in one table. */
static bool repeats_earlier(struct nsys_reader *reader, const struct kept_table *table)
{
	uint64_t fingerprint = map_hash(map_key(table->report, calls_of(&table->summary, ~0U)));

	vec_each (row, &table->summary.rows)
		fingerprint += row->total;
	if (map_get(&reader->seen, fingerprint) != MAP_ABSENT)
		return true;
	map_put(&reader->seen, fingerprint, 0);
	return false;
}

static void keep_table(struct nsys_reader *reader, struct kept_table table)
{
	uint32_t *next = &reader->next[table.report];

	table.process = log_process(reader->part, MAX(*next, reader->first));
	/* One process has two such reports, and their headers are the same. */
	if (table.report != NSYS_RANGES_OF_STYLE)
		*next = table.process + 1;
	log_keep(reader->part, &reader->tables, table);
}

static void close_table(struct nsys_reader *reader)
{
	struct nsys_table *table = &reader->table;
	struct kept_table kept = { table->report, 0, table->first_line, table->sums.summary };

	if (!reader->is_open)
		return;
	reader->is_open = false;
	nsys_table_check(reader->part, table);
	map_free(&table->sums.by_name);
	if (kept.report == NSYS_COPIES || kept.report == NSYS_GPU ||
	    kept.report == NSYS_API_AND_GPU)
		kept.summary.tells |= ROWS_COPIES | (kept.report == NSYS_COPIES ? 0 : ROWS_KERNELS);
	if (!kept.summary.rows.count)
		return;
	if (kept.report == NSYS_SIZES)
		log_keep(reader->part, &reader->sizes, kept);
	else if (repeats_earlier(reader, &kept))
		vec_free(&kept.summary.rows);
	else
		keep_table(reader, kept);
}

/* "Processing [run.sqlite] with [.../cuda_api_sum.py]..." */
static void read_input_name(struct nsys_reader *reader, const char *name)
{
	uintptr_t key = (uintptr_t)log_text(reader->part, name, strcspn(name, "]"));

	if (map_get(&reader->first_process, key) == MAP_ABSENT)
		map_put(&reader->first_process, key, reader->part->processes);
	reader->first = map_get(&reader->first_process, key);
}

/* The lines that nsys prints between tables. */
static bool read_heading(struct nsys_reader *reader, const char *text)
{
	bool names_input = has_words(text, "] with [") && scan_words(&text, "Processing [");

	if (!names_input && !has_words(text, "' stats report") && !starts_with(text, "** ") &&
	    !(strstr(text, " Statistics") && !isdigit((unsigned char)*text)))
		return false;
	close_table(reader);
	if (names_input)
		read_input_name(reader, text);
	snprintf(reader->heading, sizeof(reader->heading), "%s",
	         names_input ? file_name(strstr(text, "with")) : text);
	return true;
}

static void nsys_read(void *user, const struct log_line *line)
{
	struct nsys_reader *reader = user;
	struct nsys_table next;

	if (nsys_table_open(&next, line->text, reader->heading)) {
		close_table(reader);
		reader->table = next;
		reader->table.first_line = reader->table.last_line = line->number;
		reader->is_open = next.report != NSYS_UNREAD;
		reader->part->whole->nsys_header_line = line->number;
		*reader->heading = '\0';
	} else if (!read_heading(reader, line->text) && reader->is_open &&
	           !nsys_table_read(reader->part, &reader->table, line)) {
		close_table(reader);
	}
}

/*
 * Ranks often copy the same sizes, so a table of sizes cannot be told from its repeat. Each goes to
 * the next process that timed as many copies. Where none timed any, the tables go in order.
 */
static void place_sizes(struct nsys_reader *reader)
{
	const unsigned copies = ROWS_COPIES | ROWS_MIGRATION;
	size_t timed = reader->tables.count, next = 0;
	bool any_timed = false;
	uint32_t done = 0; /* the processes before this one have theirs */

	for (size_t i = 0; i < timed; i++) {
		struct kept_table table = reader->tables.items[i];
		uint64_t calls = calls_of(&table.summary, copies);

		any_timed |= calls > 0;
		for (size_t j = next; calls && table.process >= done && j < reader->sizes.count;
		     j++) {
			if (calls_of(&reader->sizes.items[j].summary, copies) != calls)
				continue;
			reader->sizes.items[j].process = table.process;
			vec_push(&reader->tables, reader->sizes.items[j]);
			reader->sizes.items[j].summary = (struct summary){ 0 };
			next = j + 1;
			done = table.process + 1;
		}
	}
	reader->first = 0;
	vec_each (table, &reader->sizes) {
		if (any_timed)
			vec_free(&table->summary.rows);
		else
			keep_table(reader, *table);
	}
}

static int by_process_and_report(const void *left, const void *right)
{
	const struct kept_table *a = left, *b = right;

	return ORDER(a->process, b->process) ?: ORDER(a->report, b->report) ?: ORDER(a->line, b->line);
}

static void make_summaries(struct nsys_reader *reader)
{
	struct pgi_log *found = &reader->part->found;
	unsigned told = 0; /* by the reports before this one */

	vec_sort(&reader->tables, by_process_and_report);
	vec_each (table, &reader->tables) {
		bool is_first =
			table == reader->tables.items || table[-1].process != table->process;
		struct summary *summary;

		if (is_first)
			log_keep(reader->part, &found->summaries,
			         (struct summary){ .process = table->process, .from_nsys = true });
		summary = vec_last(&found->summaries);
		if (is_first || table[-1].report != table->report)
			told = summary->tells;
		summary->tells = told;
		summary_complete(reader->part, summary, &table->summary);
		vec_free(&table->summary.rows);
	}
}

static void nsys_finish(void *user)
{
	struct nsys_reader *reader = user;

	close_table(reader);
	place_sizes(reader);
	make_summaries(reader);
	vec_free(&reader->tables);
	vec_free(&reader->sizes);
	map_free(&reader->seen);
	map_free(&reader->first_process);
}

static bool is_header(const char *text)
{
	struct nsys_table table;

	return nsys_table_open(&table, text, "");
}

const struct layout nsys_layout = {
	.reader_size = sizeof(struct nsys_reader),
	.read = nsys_read,
	.finish = nsys_finish,
	.is_header = is_header,
};
