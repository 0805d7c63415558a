/*
 * The table that pgprof's window exported. It gives a routine's host time and its GPU time two
 * rows, which are merged here. Where the decimal mark is a comma it drops a leading "0," and the
 * zeros after it, so that 0.0028 reads 28, and the scale has to be inferred.
 */
#include <ctype.h>
#include <math.h>
#include <string.h>

#include "formats/pgi/reader.h"

enum { SECONDS, REGION, KERNEL, FIGURES, MAX_COLUMNS = 32 };

static const struct {
	const char *title;
	int decimals; /* that pgprof prints */
} figures[FIGURES] = { { "Seconds", 3 }, { "Region Time", 4 }, { "Kernel Device Time", 4 } };

struct cell {
	double value, percent; /* NAN if absent */
	int decimals;          /* 0 if the number had no decimal mark */
};

struct row {
	uint32_t line;
	const char *name;
	struct cell cells[FIGURES];
};

struct table {
	struct log_part *part;
	uint32_t process;
	/* No columns before the first header. */
	int columns, figure_of[MAX_COLUMNS]; /* -1 for a column that is not read */
	VEC(struct row) rows;
};

/* The next cell without its blanks, or NULL after the last one that is closed by a bar. */
static const char *next_cell(struct log_part *part, const char **at)
{
	const char *start = *at, *end = start;

	/* A C++ name may hold bars of its own: operator||. */
	while ((end = strchr(end, '|')) && end > start && !isblank((unsigned char)end[-1]) &&
	       memmem(start, end - start, "operator", strlen("operator")))
		end++;
	if (!end)
		return NULL;
	*at = end + 1;
	scan_blanks(&start);
	while (end > start && isblank((unsigned char)end[-1]))
		end--;
	return log_text(part, start, end - start);
}

static bool scan_header(struct table *table, const char *at)
{
	const char *title;
	bool has_figure = false;

	if (!scan_words(&at, "| Function") || !scan_words(&at, "|"))
		return false;
	for (; table->columns < MAX_COLUMNS && (title = next_cell(table->part, &at));
	     table->columns++) {
		table->figure_of[table->columns] = -1;
		for (int i = 0; i < FIGURES; i++) {
			const char *rest = title;

			if (scan_words(&rest, figures[i].title) && !*rest) {
				table->figure_of[table->columns] = i;
				has_figure = true;
			}
		}
	}
	return has_figure;
}

/* "17.535 = 31%". Whatever the locale, the last mark in a number is the decimal one. */
static bool scan_cell(const char *at, struct cell *cell)
{
	int digits = 0;
	bool marked = false;

	if (!strcmp(at, "n/a"))
		return true;
	for (cell->value = 0; *at && *at != '='; at++) {
		if (isdigit((unsigned char)*at)) {
			cell->value = cell->value * 10 + (*at - '0');
			cell->decimals += marked;
			digits++;
		} else if (*at == '.' || *at == ',') {
			marked = true;
			cell->decimals = 0;
		} else if (!isblank((unsigned char)*at)) {
			return false;
		}
	}
	cell->value /= pow(10, cell->decimals);
	return digits && digits < 16 && cell->value < 1e9 && scan_words(&at, "=") &&
	       scan_percent(&at, &cell->percent) && !*at;
}

static bool read_row(struct table *table, const struct log_line *line)
{
	struct row row = { .line = line->number };
	const char *at = line->text + 1;

	for (int i = 0; i < FIGURES; i++)
		row.cells[i] = (struct cell){ .value = NAN, .percent = NAN };
	if (!(row.name = next_cell(table->part, &at)) || !*row.name)
		return false;
	for (int column = 0; column < table->columns; column++) {
		const char *cell = next_cell(table->part, &at);
		int figure = table->figure_of[column];

		if (!cell || (figure >= 0 && !scan_cell(cell, &row.cells[figure])))
			return false;
	}
	if (!*at)
		log_keep(table->part, &table->rows, row);
	return !*at;
}

static void infer_scale(struct table *table, int figure)
{
	int decimals = figures[figure].decimals;
	const struct row *example = NULL;
	double as_written = 0;

	vec_each (row, &table->rows)
		if (row->cells[figure].decimals)
			decimals = row->cells[figure].decimals;
	vec_each (row, &table->rows) {
		struct cell *cell = &row->cells[figure];

		if (cell->decimals || !(cell->value > 0))
			continue;
		if (!example) {
			example = row;
			as_written = cell->value;
		}
		cell->value /= pow(10, decimals);
	}
	if (example)
		log_note(table->part, example->line,
		         "the scale of %s was inferred, as the export has no decimal mark there: "
		         "%.0f is read as %.*f s",
		         figures[figure].title, as_written, decimals, example->cells[figure].value);
}

/* The percentages show rows that are missing, and a scale that is wrong. */
static void check_percentages(struct table *table, int figure)
{
	double total = 0, rounding = pow(10, -figures[figure].decimals) * table->rows.count;

	vec_each (row, &table->rows)
		if (row->cells[figure].value > 0)
			total += row->cells[figure].value;
	vec_each (row, &table->rows) {
		const struct cell *cell = &row->cells[figure];

		if (total &&
		    fabs(cell->value - cell->percent * total / 100) > total / 100 + rounding) {
			log_damage(
				table->part, row->line,
				"%s is %.0f%% of its column here, not %.0f%%: rows are missing or "
				"changed",
				figures[figure].title, 100 * cell->value / total, cell->percent);
			return;
		}
	}
}

static void add_figure(double *sum, double value)
{
	if (!isnan(value))
		*sum = isnan(*sum) ? value : *sum + value;
}

static void merge_rows(struct table *table)
{
	struct log_part *part = table->part;
	struct map by_name = { 0 };

	vec_each (row, &table->rows) {
		uint32_t index = map_index(&by_name, (uintptr_t)row->name, &part->found.totals,
		                           (struct routine_total){ .name = row->name,
		                                                   .file = "",
		                                                   .process = table->process,
		                                                   .calls = NAN,
		                                                   .seconds = NAN,
		                                                   .inclusive_seconds = NAN,
		                                                   .region_seconds = NAN,
		                                                   .kernel_seconds = NAN });
		struct routine_total *total = &part->found.totals.items[index];

		add_figure(&total->seconds, row->cells[SECONDS].value);
		add_figure(&total->region_seconds, row->cells[REGION].value);
		add_figure(&total->kernel_seconds, row->cells[KERNEL].value);
	}
	map_free(&by_name);
}

static void close_table(void *user)
{
	struct table *table = user;

	for (int figure = 0; figure < FIGURES; figure++) {
		infer_scale(table, figure);
		check_percentages(table, figure);
	}
	merge_rows(table);
	vec_free(&table->rows);
}

/* "Profiled: ./app on Tue Nov 18 13:51:21 PST 2014" */
static void read_program(struct log_part *part, const char *at)
{
	const char *date;

	if (scan_words(&at, "Profiled: ") && (date = strstr(at, " on ")))
		part->found.command = log_text(part, at, date - at);
}

static void table_read(void *user, const struct log_line *line)
{
	struct table *table = user, next = { .part = table->part };

	read_program(table->part, line->text);
	if (scan_header(&next, line->text)) {
		close_table(table);
		*table = next;
		table->process = log_process(table->part, table->part->processes);
	} else if (table->columns && *line->text == '|' &&
	           line->text[strspn(line->text, "|-:+ ")] && !read_row(table, line)) {
		log_damage(table->part, line->number, "this row is torn, and is left out");
	}
}

const struct layout table_layout = {
	.marks = { "| Function", "Profiled: " },
	.reader_size = sizeof(struct table),
	.read = table_read,
	.finish = close_table,
};
