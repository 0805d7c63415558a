#include "report/table/table.h"

#include <math.h>
#include <string.h>

void table_add_columns(struct table *table, const struct column *columns, size_t count)
{
	for (size_t i = 0; i < count; i++)
		vec_push(&table->columns, columns[i]);
}

struct column *table_column(struct table *table, const char *key)
{
	struct column *column = table->columns.items;

	while (strcmp(column->key, key) != 0)
		column++;
	return column;
}

void table_integer(struct table *table, uint64_t value)
{
	vec_push(&table->cells, (union cell){ .integer = value });
}

void table_real(struct table *table, double value)
{
	vec_push(&table->cells, (union cell){ .real = isfinite(value) ? value : NAN });
}

void table_text(struct table *table, const char *text)
{
	vec_push(&table->cells, (union cell){ .text = text });
}

void table_free(struct table *table)
{
	vec_free(&table->columns);
	vec_free(&table->cells);
	pool_free(&table->texts);
}

double cell_number(enum unit unit, union cell cell)
{
	if (unit == UNIT_TEXT)
		return cell.text ? *cell.text != '\0' : NAN;
	if (unit_is_real(unit))
		return cell.real;
	return cell.integer == NOT_MEASURED ? NAN : (double)cell.integer;
}
