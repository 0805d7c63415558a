#include "report/table/selection.h"

#include <math.h>
#include <regex.h>
#include <string.h>

#include "formats/base/order.h"

#define NO_COLUMN UINT32_MAX
#define FILTER_SYNTAX (REG_EXTENDED | REG_ICASE | REG_NOSUB)

struct sorting {
	const struct table *table;
	uint32_t column;
	bool reversed;
};

bool cell_has_data(const struct table *table, size_t row, size_t column)
{
	double number =
		cell_number(table->columns.items[column].unit, table_cell(table, row, column));

	return number != 0 && !isnan(number);
}

static bool column_has_data(const struct table *table, size_t column)
{
	for (size_t row = 0; row < table_rows(table); row++)
		if (cell_has_data(table, row, column))
			return true;
	return false;
}

static bool suits_format(const struct selection *selection, const struct column *column)
{
	return !(column->flags & (selection->is_text ? COLUMN_DATA_ONLY : COLUMN_TEXT_ONLY));
}

/* 0 unless the name is the column's key, its key less "_s" or its title. The best is highest. */
static int likeness(const struct selection *selection, const struct column *column,
                    const char *name)
{
	size_t length = strlen(name);

	if (!strcasecmp(column->key, name))
		return suits_format(selection, column) ? 4 : 3;
	if (!strncasecmp(column->key, name, length) && !strcmp(column->key + length, "_s"))
		return 2;
	return length && !strcasecmp(column->title, name);
}

static uint32_t find_column(const struct selection *selection, const char *name)
{
	uint32_t found = NO_COLUMN;
	int best = 0;

	vec_each (column, &selection->table->columns) {
		if (likeness(selection, column, name) > best) {
			best = likeness(selection, column, name);
			found = column - selection->table->columns.items;
		}
	}
	return found;
}

static int refuse_column(const struct table *table, const char *option, const char *name,
                         struct error *error)
{
	struct suggestion nearest = { .typed = name };
	char list[800] = "";

	vec_each (column, &table->columns) {
		size_t used = strlen(list);

		suggestion_offer(&nearest, column->key);
		snprintf(list + used, sizeof(list) - used, "%s%s", used ? ", " : "", column->key);
	}
	if (nearest.best)
		return error_set(error, "%s: no column '%s'; did you mean %s?", option, name,
		                 nearest.best);
	return error_set(error, "%s: no column '%s'; choose from %s", option, name, list);
}

static void show_column(struct selection *selection, uint32_t column)
{
	vec_each (shown, &selection->columns)
		if (*shown == column)
			return;
	vec_push(&selection->columns, column);
}

enum column_set { LABEL_COLUMNS, USUAL_COLUMNS, ALL_COLUMNS };

static void show_columns(struct selection *selection, enum column_set set)
{
	const struct table *table = selection->table;

	for (uint32_t i = 0; i < table->columns.count; i++) {
		unsigned flags = table->columns.items[i].flags;
		bool is_optional = selection->is_text && set == USUAL_COLUMNS &&
		                   flags & (COLUMN_IF_ANY | COLUMN_EXTRA);

		if (!suits_format(selection, &table->columns.items[i]))
			continue;
		if ((set == LABEL_COLUMNS && !(flags & COLUMN_LABEL)) ||
		    (is_optional && !column_has_data(table, i)))
			continue;
		if (is_optional && flags & COLUMN_EXTRA)
			vec_push(&selection->withheld, i);
		else
			show_column(selection, i);
	}
}

static int show_listed_columns(struct selection *selection, const char *list, struct error *error)
{
	char *names = mem_strdup(list), *rest = names, *name;
	int failed = 0;

	while ((name = strsep(&rest, ","))) {
		uint32_t column = find_column(selection, name + (*name == '+'));

		if (column != NO_COLUMN)
			show_column(selection, column);
		else if (!failed)
			failed = refuse_column(selection->table, "--columns", name + (*name == '+'),
			                       error);
	}
	free(names);
	return failed;
}

static int choose_columns(struct selection *selection, const char *list, bool strict,
                          struct error *error)
{
	bool is_all = list && !strcmp(list, "all");

	if (!list || is_all) {
		show_columns(selection, is_all ? ALL_COLUMNS : USUAL_COLUMNS);
		return 0;
	}
	show_columns(selection, *list == '+' ? USUAL_COLUMNS : LABEL_COLUMNS);
	selection->withheld.count = 0;
	if (!show_listed_columns(selection, list, error))
		return 0;
	if (strict)
		return -1;
	show_columns(selection, USUAL_COLUMNS);
	return 0;
}

static bool row_matches(const struct table *table, size_t row, const regex_t *pattern)
{
	for (size_t i = 0; i < table->columns.count; i++) {
		const struct column *column = &table->columns.items[i];
		const char *text = table_cell(table, row, i).text;

		if (column->unit == UNIT_TEXT && column->flags & (COLUMN_LABEL | COLUMN_SEARCHED) &&
		    text && !regexec(pattern, text, 0, NULL, 0))
			return true;
	}
	return false;
}

bool document_filter_admits(const struct document *document, const char *label)
{
	regex_t pattern;
	bool matches;

	if (!document->options.filter || regcomp(&pattern, document->options.filter, FILTER_SYNTAX))
		return true;
	matches = !regexec(&pattern, label, 0, NULL, 0);
	regfree(&pattern);
	return matches;
}

static int filter_rows(struct selection *selection, const char *filter, struct error *error)
{
	regex_t pattern;
	int fault = filter ? regcomp(&pattern, filter, FILTER_SYNTAX) : 0;
	char reason[128];

	if (fault) {
		regerror(fault, &pattern, reason, sizeof(reason));
		return error_set(error, "--filter: '%s' is no regular expression: %s", filter,
		                 reason);
	}
	for (size_t row = 0; row < table_rows(selection->table); row++)
		if (!filter || selection->table->filtered ||
		    row_matches(selection->table, row, &pattern))
			vec_push(&selection->rows, row);
	if (filter)
		regfree(&pattern);
	return 0;
}

/* What was not measured goes last, whichever way the sort runs. */
static int compare_rows(const void *a, const void *b, void *user)
{
	const struct sorting *sorting = user;
	uint32_t first = *(const uint32_t *)a, second = *(const uint32_t *)b;
	enum unit unit = sorting->table->columns.items[sorting->column].unit;
	union cell x = table_cell(sorting->table, first, sorting->column);
	union cell y = table_cell(sorting->table, second, sorting->column);
	double x_number = cell_number(unit, x), y_number = cell_number(unit, y);
	int order = ORDER(!!isnan(x_number), !!isnan(y_number));

	if (!order && !isnan(x_number)) {
		if (unit == UNIT_TEXT)
			order = strverscmp(x.text, y.text);
		else
			order = unit == UNIT_NUMBER ? ORDER(x_number, y_number)
			                            : ORDER(y_number, x_number);
		order = sorting->reversed ? -order : order;
	}
	return order ? order : ORDER(first, second);
}

static int sort_rows(struct selection *selection, const char *key, bool strict, struct error *error)
{
	const struct table *table = selection->table;
	struct sorting sorting = { table, NO_COLUMN, key && *key == '-' };

	if (key)
		sorting.column = find_column(selection, key + sorting.reversed);
	if (key && strict && sorting.column == NO_COLUMN)
		return refuse_column(table, "--sort", key + sorting.reversed, error);
	if (sorting.column == NO_COLUMN)
		sorting = (struct sorting){
			table, table->sort ? find_column(selection, table->sort) : NO_COLUMN, false
		};
	else if (selection->is_text && !(table->columns.items[sorting.column].flags & COLUMN_LABEL))
		show_column(selection, sorting.column);
	if (sorting.column != NO_COLUMN && selection->rows.count)
		qsort_r(selection->rows.items, selection->rows.count, sizeof(uint32_t),
		        compare_rows, &sorting);
	return 0;
}

bool row_is_major(const struct selection *selection, size_t row)
{
	vec_each (index, &selection->columns) {
		const struct column *column = &selection->table->columns.items[*index];
		double number =
			cell_number(column->unit, table_cell(selection->table, row, *index));

		if (column->whole && number * 100 >= column->whole)
			return true;
	}
	return false;
}

static bool row_is_empty(const struct selection *selection, size_t row)
{
	vec_each (column, &selection->columns)
		if (!(selection->table->columns.items[*column].flags & COLUMN_LABEL) &&
		    cell_has_data(selection->table, row, *column))
			return false;
	return true;
}

static void cut_rows(struct selection *selection, uint64_t asked)
{
	uint64_t top = asked ? asked : selection->is_text ? selection->table->top : 0;
	bool cuts_empty =
		selection->is_text && selection->usual_rows && selection->table->cuts_empty_rows;
	size_t kept = 0;

	vec_each (row, &selection->rows) {
		bool has_room =
			!top || kept < top ||
			(!asked && !selection->table->top_is_firm && row_is_major(selection, *row));

		if (has_room && !(kept && cuts_empty && row_is_empty(selection, *row)))
			selection->rows.items[kept++] = *row;
		else
			vec_push(&selection->cut_rows, *row);
	}
	selection->rows.count = kept;
}

static void forget_withheld_but_shown(struct selection *selection)
{
	size_t kept = 0;

	vec_each (column, &selection->withheld)
		if (*column != *vec_last(&selection->columns))
			selection->withheld.items[kept++] = *column;
	selection->withheld.count = kept;
}

int selection_make(struct selection *selection, const struct table *table,
                   const struct document_options *options, bool strict, struct error *error)
{
	struct document_options none = { .format = options->format };

	if (table->fixed)
		options = &none;
	*selection = (struct selection){ .table = table,
		                         .is_text = options->format == FORMAT_TEXT,
		                         .usual_rows = !options->top && !options->filter,
		                         .usual_columns = !options->columns && !options->sort };
	if (choose_columns(selection, options->columns, strict, error) ||
	    filter_rows(selection, options->filter, error) ||
	    sort_rows(selection, options->sort, strict, error))
		return -1;
	forget_withheld_but_shown(selection);
	cut_rows(selection, options->top);
	return 0;
}

void selection_free(struct selection *selection)
{
	vec_free(&selection->rows);
	vec_free(&selection->cut_rows);
	vec_free(&selection->columns);
	vec_free(&selection->withheld);
}
