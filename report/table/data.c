/* CSV and JSON: every figure in full, in seconds and bytes. */
#include <inttypes.h>
#include <math.h>

#include "formats/base/print.h"
#include "formats/base/text.h"
#include "report/table/selection.h"

static bool is_time(enum unit unit)
{
	return unit == UNIT_TIME || unit == UNIT_SHORT_TIME;
}

static void print_csv_cell(FILE *stream, enum unit unit, union cell cell)
{
	if (isnan(cell_number(unit, cell)))
		return;
	if (unit == UNIT_TEXT)
		print_csv_text(stream, cell.text, QUOTE_IF_NEEDED);
	else if (unit_is_real(unit))
		fprintf(stream, "%.9g", cell.real);
	else if (is_time(unit))
		fprintf(stream, "%" PRIu64 ".%09" PRIu64, cell.integer / 1000000000,
		        cell.integer % 1000000000);
	else
		fprintf(stream, "%" PRIu64, cell.integer);
}

void print_csv_table(FILE *stream, const struct selection *selection)
{
	for (size_t i = 0; i < selection->columns.count; i++)
		fprintf(stream, "%s%s", i ? "," : "", selected_column(selection, i)->key);
	putc('\n', stream);
	vec_each (row, &selection->rows) {
		for (size_t i = 0; i < selection->columns.count; i++) {
			if (i)
				putc(',', stream);
			print_csv_cell(
				stream, selected_column(selection, i)->unit,
				table_cell(selection->table, *row, selection->columns.items[i]));
		}
		putc('\n', stream);
	}
}

json_t *json_of_text(const char *text)
{
	char *valid = text ? text_valid(text) : NULL;
	json_t *value = valid ? json_string_nocheck(valid) : json_null();

	free(valid);
	return value;
}

json_t *json_of_texts(const char *const *texts, size_t count)
{
	json_t *array = json_array();

	for (size_t i = 0; i < count; i++)
		json_array_append_new(array, json_of_text(texts[i]));
	return array;
}

json_t *json_of_integer(enum unit unit, uint64_t value)
{
	if (value == NOT_MEASURED)
		return json_null();
	if (unit == UNIT_FLAG)
		return json_boolean(value);
	if (is_time(unit))
		return json_real(value / 1e9);
	return value > INT64_MAX ? json_real(value) : json_integer(value);
}

json_t *json_of_ratio(double value)
{
	return isfinite(value) ? json_real(value) : json_null();
}

static json_t *json_of_cell(enum unit unit, union cell cell)
{
	if (unit == UNIT_TEXT)
		return json_of_text(cell.text);
	if (unit_is_real(unit))
		return json_of_ratio(cell.real);
	return json_of_integer(unit, cell.integer);
}

void print_json_value(FILE *stream, const json_t *value)
{
	json_dumpf(value, stream, JSON_ENCODE_ANY | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15));
}

/* Row by row, so that a large table never exists as a tree of values. */
void print_json_array(FILE *stream, const struct selection *selection)
{
	json_t *object = json_object();

	putc('[', stream);
	vec_each (row, &selection->rows) {
		for (size_t i = 0; i < selection->columns.count; i++) {
			const struct column *column = selected_column(selection, i);
			union cell cell =
				table_cell(selection->table, *row, selection->columns.items[i]);

			json_object_set_new_nocheck(object, column->key,
			                            json_of_cell(column->unit, cell));
		}
		fputs(row == selection->rows.items ? "\n    " : ",\n    ", stream);
		print_json_value(stream, object);
	}
	fputs(selection->rows.count ? "\n  ]" : "]", stream);
	json_decref(object);
}
