/*
 * Reads nvprof's summary, as text or CSV, with or without the Type column and a row of units. Its
 * GPU trace is read as text, and added up to a summary. A row is checked by its average, and a
 * section by its percentages.
 */
#include <ctype.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "formats/pgi/quantity.h"
#include "formats/pgi/reader.h"

enum table_kind { NO_TABLE, SUMMARY, GPU_TRACE };
enum { TOTAL, AVERAGE, LEAST, MOST, TIME_COLUMNS };

#define OTHER_SECTION SUMMARY_SECTIONS

struct summary_reader {
	struct log_part *part;
	const struct log_line *line; /* being read */
	uint32_t last_row;
	uint32_t results;
	bool in_ranges; /* NVTX's tables, which repeat rows of the main one */

	enum table_kind table;
	char separator;               /* of CSV, or 0 */
	uint64_t units[TIME_COLUMNS]; /* 0 where each value carries its own */
	enum summary_section section;
	double section_percent, section_slack;
	struct summary traced;
	struct map traced_by_name;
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

/* A trace stands in for the GPU's summary only where there is none. */
static void close_result(void *user)
{
	struct summary_reader *reader = user;

	close_section(reader);
	if (reader->results) {
		struct summary *summary = vec_last(&reader->part->found.summaries);
		bool has_gpu_rows = false;

		vec_each (row, &summary->rows)
			has_gpu_rows |= row->section == SUMMARY_GPU;
		for (size_t i = 0; !has_gpu_rows && i < reader->traced.rows.count; i++)
			vec_push(&summary->rows, reader->traced.rows.items[i]);
	}
	vec_free(&reader->traced.rows);
	map_free(&reader->traced_by_name);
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
	*section = OTHER_SECTION;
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

static bool read_header(struct summary_reader *reader, const char *text)
{
	enum table_kind table;

	if (is_summary_header(text))
		table = SUMMARY;
	else if (scan_words(&text, "Start Duration"))
		table = has_words(text, "Grid Size") ? GPU_TRACE : NO_TABLE;
	else
		return false;
	if (!reader->results)
		open_result(reader);
	close_section(reader);
	reader->table = reader->in_ranges ? NO_TABLE : table;
	memset(reader->units, 0, sizeof(reader->units));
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
	struct summary_row row;
	bool labelled = scan_section(&text, &row.section);
	double percent;

	if (labelled && row.section != reader->section) {
		close_section(reader);
		reader->section = row.section;
	}
	row.section = reader->section;
	if (!scan_row(reader, text, &row, &percent)) {
		if (labelled || looks_like_row(reader, text))
			log_damage(reader->part, reader->line->number,
			           "this row is torn, and is left out");
		return;
	}
	/* If the row that named a section was lost, its others must not join the one before. */
	if (reader->section_percent + percent > 100.02 + reader->section_slack) {
		log_damage(reader->part, reader->line->number,
		           "the rows from here belong to no section, and are left out");
		reader->section = row.section = OTHER_SECTION;
		reader->section_percent = 0;
	}
	if (row.section == OTHER_SECTION)
		return;
	if (reader->line->unterminated && !strchr(reader->line->text, '"'))
		log_note(reader->part, reader->line->number,
		         "the file ends within this line: check its name");
	reader->section_percent += percent;
	reader->section_slack += 0.005;
	reader->last_row = reader->line->number;
	log_keep(reader->part, &vec_last(&reader->part->found.summaries)->rows, row);
}

/* The name follows the context and the stream: the first two numbers in a row after the sizes. */
static const char *traced_name(struct log_part *part, const char *at)
{
	const char *token, *id;
	size_t length, numbers = 0;

	for (int shape = 0; shape < 2 && scan_words(&at, "("); shape++)
		at += strcspn(at, ")") + !!strchr(at, ')');
	while (scan_token(&at, &token, &length)) {
		if (strspn(token, "0123456789") == length) {
			numbers++;
		} else if (numbers < 2) {
			numbers = 0;
		} else {
			id = strrchr(token, '[');
			if (!id || token[strlen(token) - 1] != ']')
				return NULL;
			return log_text(part, token,
			                id > token ? (size_t)(id - 1 - token) : strlen(token));
		}
	}
	return NULL;
}

static struct summary_row *traced_row(struct summary_reader *reader, const char *name)
{
	uint32_t index = map_get(&reader->traced_by_name, (uintptr_t)name);

	if (index == MAP_ABSENT) {
		map_put(&reader->traced_by_name, (uintptr_t)name,
		        index = reader->traced.rows.count);
		log_keep(reader->part, &reader->traced.rows,
		         (struct summary_row){ SUMMARY_GPU, name, .min = UINT64_MAX });
	}
	return &reader->traced.rows.items[index];
}

static void read_traced(struct summary_reader *reader, const char *text)
{
	uint64_t start, duration;
	struct summary_row *row;
	const char *name;

	if (!scan_duration(&text, &start))
		return;
	if (!scan_duration(&text, &duration) || !(name = traced_name(reader->part, text))) {
		log_damage(reader->part, reader->line->number, "this row is torn, and is left out");
		return;
	}
	row = traced_row(reader, name);
	row->calls++;
	row->total += duration;
	row->min = MIN(row->min, duration);
	row->max = MAX(row->max, duration);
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
		read_traced(reader, text);
	} else if (reader->table == SUMMARY && !read_units(reader, text)) {
		read_row(reader, text);
	}
}

static void summary_read(void *user, const struct log_line *line)
{
	struct summary_reader *reader = user;
	char *text;

	reader->line = line;
	if (strcasestr(line->text, "Time(%)") || has_words(line->text, "Start Duration"))
		reader->separator = separator_of(line->text);
	text = reader->separator ? as_text(line->text, reader->separator) : mem_strdup(line->text);
	if (text)
		read_line(reader, text);
	else if (reader->table == SUMMARY)
		log_damage(reader->part, line->number, "this row is torn, and is left out");
	free(text);
}

const struct layout summary_layout = { { "Profiling result:", "Time(%)", "Profiling application:" },
	                               sizeof(struct summary_reader),
	                               summary_read,
	                               close_result };
