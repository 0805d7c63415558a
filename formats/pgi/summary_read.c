/*
 * Reads nvprof's summary, as text or CSV, with or without the Type column and a row of units. A row
 * is checked by its average, and a section by its percentages. The tables of NVTX ranges, of
 * managed memory and of a GPU trace add to it what it lacks.
 */
#include <ctype.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "formats/pgi/nvprof_tables.h"
#include "formats/pgi/quantity.h"

enum table_kind { NO_TABLE, SUMMARY, GPU_TRACE, GPU_TRACE_CSV, MIGRATION };
enum { TOTAL, AVERAGE, LEAST, MOST, TIME_COLUMNS };

struct summary_reader {
	struct log_part *part;
	const struct log_line *line; /* being read */
	uint32_t last_row;
	uint32_t results;
	bool in_ranges; /* NVTX's tables: a range, and then rows that the main one has too */

	enum table_kind table;
	char separator;               /* of CSV, or 0 */
	uint64_t units[TIME_COLUMNS]; /* 0 where each value carries its own */
	enum summary_section section;
	double section_percent, section_slack;
	struct columns columns; /* of GPU_TRACE_CSV and MIGRATION */
	struct row_sums migrated, traced;
};

static void close_section(struct summary_reader *reader)
{
	bool timed = reader->section_percent > 0;

	if (timed && fabs(reader->section_percent - 100) > reader->section_slack + 0.01)
		log_damage(reader->part, reader->last_row,
		           "the section that ends here adds up to %.2f%%: it is cut, or mixed with "
		           "another",
		           reader->section_percent);
	reader->section_percent = reader->section_slack = 0;
}

static void close_result(void *user)
{
	struct summary_reader *reader = user;

	close_section(reader);
	if (reader->results) {
		struct summary *summary = vec_last(&reader->part->found.summaries);

		summary_complete(reader->part, summary, &reader->migrated.summary);
		summary_complete(reader->part, summary, &reader->traced.summary);
	}
	row_sums_free(&reader->migrated);
	row_sums_free(&reader->traced);
}

static void open_result(struct summary_reader *reader)
{
	uint32_t process = log_process(reader->part, reader->results);

	close_result(reader);
	reader->results++;
	log_keep(reader->part, &reader->part->found.summaries,
	         (struct summary){ .process = process });
	reader->section = SUMMARY_GPU;
	reader->in_ranges = false;
}

static bool scan_section(const char **at, enum summary_section *section)
{
	const char *text = *at;

	for (*section = 0; *section < SUMMARY_SECTIONS; ++*section) {
		if (scan_words(&text, summary_section_name(*section))) {
			*at = text + (*text == ':');
			return true;
		}
	}
	if (!scan_words(&text, "OpenMP"))
		return false;
	*section = SUMMARY_UNREAD;
	*at = text + strcspn(text, "0123456789");
	return true;
}

/* "==1234== ..." or "======== ..." */
static bool read_banner(struct summary_reader *reader, const char *text)
{
	enum summary_section section;

	text += *text == '"';
	if (strncmp(text, "==", 2) != 0)
		return false;
	text += strspn(text, "=0123456789");
	if (scan_words(&text, "Profiling application:")) {
		scan_blanks(&text);
		reader->part->found.command = log_text(reader->part, text, strcspn(text, ",;\t\""));
	} else if (scan_words(&text, "Profiling result:")) {
		open_result(reader);
	} else if (scan_section(&text, &section)) {
		close_section(reader);
		reader->section = section;
	} else if (scan_words(&text, "NVTX result:")) {
		reader->in_ranges = true;
	} else if (!has_words(text, "result")) {
		return true;
	}
	reader->table = NO_TABLE;
	return true;
}

/* A spreadsheet may have saved the CSV again, with its own separator and without quotes. */
static char separator_of(const char *header)
{
	const char *at = strcasestr(header, "Time(%)");

	if (!at)
		return '\0';
	at += strlen("Time(%)");
	at += strspn(at, " \"");
	return strchr(",;\t", *at) ? *at : '\0';
}

/* A line of CSV with blanks between its fields, or NULL if it ends within quotes. Free it. */
static char *as_text(const char *line, char separator)
{
	char *text = mem_strdup(line), *out = text;
	bool quoted = false;

	for (const char *at = line; *at; at++) {
		bool decimal_comma = *at == ',' && at > line && isdigit((unsigned char)at[-1]) &&
		                     isdigit((unsigned char)at[1]);

		if (*at == '"')
			quoted = !quoted;
		else if (*at == separator && !quoted)
			*out++ = ' ';
		else
			*out++ = decimal_comma ? '.' : *at;
	}
	while (out > text && out[-1] == ' ')
		out--;
	*out = '\0';
	if (!quoted)
		return text;
	free(text);
	return NULL;
}

static bool is_summary_header(const char *text)
{
	static const char *const titles[] = { "Time(%)", "Time", "Calls", "Avg",
		                              "Min",     "Max",  "Name" };
	const char *at = strcasestr(text, titles[0]);

	for (size_t i = 0; at && i < COUNT_OF(titles); i++) {
		size_t length = strlen(titles[i]);

		scan_blanks(&at);
		at = strncasecmp(at, titles[i], length) ? NULL : at + length;
	}
	return at;
}

static void open_table(struct summary_reader *reader, enum table_kind table)
{
	if (!reader->results)
		open_result(reader);
	close_section(reader);
	reader->table = table;
	memset(reader->units, 0, sizeof(reader->units));
}

static bool read_header(struct summary_reader *reader, const char *text)
{
	if (is_summary_header(text))
		open_table(reader, SUMMARY);
	else if (scan_words(&text, "Start Duration"))
		open_table(reader, has_words(text, "Grid Size") ? GPU_TRACE : NO_TABLE);
	else
		return false;
	return true;
}

/* The headers of the tables that are read by their titles. One of Nsight's ends any table. */
static bool read_titles(struct summary_reader *reader, const char *text)
{
	if (nvprof_trace_header(&reader->columns, text))
		open_table(reader, GPU_TRACE_CSV);
	else if (nvprof_migration_header(&reader->columns, text))
		open_table(reader, MIGRATION);
	else if (nsys_layout.is_header(text))
		reader->table = NO_TABLE;
	else
		return false;
	return true;
}

/* "% us us us us" */
static bool read_units(struct summary_reader *reader, const char *text)
{
	uint64_t units[TIME_COLUMNS];
	const char *name;
	size_t length;

	if (!scan_words(&text, "%"))
		return false;
	for (int i = 0; i < TIME_COLUMNS; i++)
		if (!scan_token(&text, &name, &length) || !(units[i] = time_unit_ns(name, length)))
			return false;
	memcpy(reader->units, units, sizeof(units));
	return true;
}

/* Adds to `slack` how far the printed time can be from the true one. */
static bool scan_time(const struct summary_reader *reader, const char **at, int column,
                      uint64_t *ns, double *slack)
{
	uint64_t unit = reader->units[column];
	double number;

	if (!unit) {
		if (!scan_duration(at, ns))
			return false;
		*slack = *ns * 1e-4 + 1;
	} else {
		if (!scan_decimal(at, &number) || number * unit >= 0x1p60)
			return false;
		*ns = llround(number * unit);
		/* With a fixed unit, text falls back on three digits and an exponent. */
		*slack = (reader->separator ? 0 : *ns * 1e-2) + unit * 1e-6 + 1;
	}
	return isblank((unsigned char)**at);
}

/* The rest of the line, unless a row of another table is glued to it. */
static const char *scan_name(const struct summary_reader *reader, const char *at)
{
	scan_blanks(&at);
	if (!*at || strstr(at, "% ") || strstr(at, summary_section_name(SUMMARY_GPU)) ||
	    strstr(at, summary_section_name(SUMMARY_API)))
		return NULL;
	return pool_intern(&reader->part->whole->strings, at);
}

/* A spreadsheet may have given the count a decimal point or an exponent. */
static bool scan_calls(const char **at, uint64_t *calls)
{
	double number;

	if (!scan_decimal(at, &number))
		return false;
	*calls = llround(number);
	return number == floor(number);
}

static bool scan_row(const struct summary_reader *reader, const char *at, struct summary_row *row,
                     double *percent)
{
	double total_slack, average_slack, unused;
	uint64_t average;

	if (!scan_decimal(&at, percent))
		return false;
	scan_words(&at, "%");
	return scan_time(reader, &at, TOTAL, &row->total, &total_slack) &&
	       scan_calls(&at, &row->calls) &&
	       scan_time(reader, &at, AVERAGE, &average, &average_slack) &&
	       scan_time(reader, &at, LEAST, &row->min, &unused) &&
	       scan_time(reader, &at, MOST, &row->max, &unused) &&
	       (row->name = scan_name(reader, at)) &&
	       fabs((double)average * row->calls - row->total) <=
	               total_slack + average_slack * row->calls;
}

static bool looks_like_row(const struct summary_reader *reader, const char *text)
{
	double number;

	return scan_decimal(&text, &number) &&
	       (*text == '%' || reader->line->unterminated ||
	        (reader->units[TOTAL] && scan_decimal(&text, &number)));
}

static void read_row(struct summary_reader *reader, const char *text)
{
	struct summary_row row = { .bytes = NOT_MEASURED };
	bool labelled = scan_section(&text, &row.section);
	struct summary *summary = vec_last(&reader->part->found.summaries);
	double percent;

	if (labelled && row.section != reader->section) {
		close_section(reader);
		reader->section = row.section;
	}
	row.section = reader->section;
	if (!scan_row(reader, text, &row, &percent)) {
		if (labelled || looks_like_row(reader, text))
			log_torn_row(reader->part, reader->line->number);
		return;
	}
	/* If the row that named a section was lost, its others must not join the one before. */
	if (reader->section_percent + percent > 100.02 + reader->section_slack) {
		log_damage(reader->part, reader->line->number,
		           "the rows from here belong to no section, and are left out");
		reader->section = row.section = SUMMARY_UNREAD;
		reader->section_percent = 0;
	}
	if (row.section == SUMMARY_UNREAD)
		return;
	if (reader->line->unterminated && !strchr(reader->line->text, '"'))
		log_note(reader->part, reader->line->number,
		         "the file ends within this line: check its name");
	reader->section_percent += percent;
	reader->section_slack += 0.005;
	reader->last_row = reader->line->number;
	log_keep(reader->part, &summary->rows, row);
	summary->tells |= summary_row_kind(&row);
	if (row.section == SUMMARY_GPU)
		summary->tells |= ROWS_KERNELS | ROWS_COPIES;
}

static void read_range(struct summary_reader *reader, const char *text)
{
	struct summary_row row = { .section = SUMMARY_RANGES, .bytes = NOT_MEASURED };
	double percent;

	if (!scan_words(&text, "Range"))
		return;
	text += *text == ':';
	if (scan_row(reader, text, &row, &percent))
		log_keep(reader->part, &vec_last(&reader->part->found.summaries)->rows, row);
	else
		log_torn_row(reader->part, reader->line->number);
}

static void read_line(struct summary_reader *reader, const char *text)
{
	if (read_banner(reader, text) || read_header(reader, text))
		return;
	if (strcasestr(text, "Time(%)") && strcasestr(text, "Avg")) {
		log_damage(reader->part, reader->line->number,
		           "this table is left out, since its columns are not Time(%%), Time, "
		           "Calls, Avg, Min, Max and Name");
		reader->table = NO_TABLE;
	} else if (reader->table == GPU_TRACE) {
		nvprof_trace_read_text(reader->part, &reader->traced, reader->line);
	} else if (reader->table == GPU_TRACE_CSV) {
		trace_read_cells(reader->part, &reader->traced, &reader->columns, reader->line);
	} else if (reader->table == MIGRATION) {
		nvprof_migration_read(reader->part, &reader->migrated, &reader->columns,
		                      reader->line);
	} else if (reader->table == SUMMARY && !read_units(reader, text)) {
		(reader->in_ranges ? read_range : read_row)(reader, text);
	}
}

static void summary_read(void *user, const struct log_line *line)
{
	struct summary_reader *reader = user;
	char *text;

	reader->line = line;
	if (read_titles(reader, line->text)) {
		reader->separator = '\0';
		return;
	}
	if (strcasestr(line->text, "Time(%)") || has_words(line->text, "Start Duration"))
		reader->separator = separator_of(line->text);
	text = reader->separator ? as_text(line->text, reader->separator) : mem_strdup(line->text);
	if (text)
		read_line(reader, text);
	else if (reader->table == SUMMARY)
		log_torn_row(reader->part, line->number);
	free(text);
}

/* A table may have been saved without the lines above it. */
static bool is_header(const char *text)
{
	struct columns columns;

	return nvprof_trace_header(&columns, text) || nvprof_migration_header(&columns, text);
}

const struct layout summary_layout = {
	.marks = { "Profiling result:", "Time(%)", "Profiling application:" },
	.reader_size = sizeof(struct summary_reader),
	.read = summary_read,
	.finish = close_result,
	.is_header = is_header,
};
