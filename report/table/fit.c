/* What gives way when a table is too wide. The parts of a sum never do, or it would not add up. */
#include <string.h>

#include "report/table/layout.h"

static size_t count_before_break(const struct block *all)
{
	size_t count = 0;

	while (count < all->fields.count && !(all->fields.items[count].column.flags & COLUMN_BREAK))
		count++;
	return count;
}

static bool fits(const struct layout *layout, const struct block *all, size_t elastic_width)
{
	return fields_width(all->fields.items, count_before_break(all), elastic_width) <=
	       layout->page;
}

static void withhold(struct layout *layout, struct block *all, size_t place)
{
	struct field *field = &all->fields.items[place];

	vec_push(&layout->selection->withheld, field->index);
	memmove(field, field + 1, (--all->fields.count - place) * sizeof(*field));
}

/* Whether it is an optional part, and under so many nanoseconds in every row shown. */
static bool is_part_below(const struct layout *layout, const struct field *field, uint64_t least)
{
	const struct selection *selection = layout->selection;

	if (!(field->column.flags & COLUMN_PART) || !(field->column.flags & COLUMN_IF_ANY))
		return false;
	vec_each (row, &selection->rows)
		if (measured_or_0(table_cell(selection->table, *row, field->index).integer) >=
		    least)
			return false;
	return true;
}

/* Less than half of the last digit printed changes no sum. */
static void withhold_what_is_spare(struct layout *layout, struct block *all)
{
	uint64_t half_digit = 500000000;

	for (int i = 0; i < layout->decimals; i++)
		half_digit /= 10;
	for (size_t i = all->fields.count; i-- > 0;)
		if (is_part_below(layout, &all->fields.items[i], 1))
			withhold(layout, all, i);
	for (size_t i = all->fields.count; i-- > 0 && !fits(layout, all, ELASTIC_FAIR);)
		if (all->fields.items[i].column.flags & COLUMN_SPARE ||
		    is_part_below(layout, &all->fields.items[i], half_digit))
			withhold(layout, all, i);
}

static void set_column(struct layout *layout, struct field *field, struct column column)
{
	field->column = column;
	field_measure(layout, field, layout->selection->rows.items, layout->selection->rows.count);
}

static void abbreviate(struct layout *layout, struct block *all)
{
	vec_each (field, &all->fields) {
		struct column column = field->column;

		if (!(column.flags & COLUMN_TERSE))
			continue;
		column.title =
			intern_part(&layout->titles, column.title, strcspn(column.title, " "));
		column.flags |= COLUMN_NO_PERCENT;
		set_column(layout, field, column);
	}
}

/* Moves the fields that have none of the flags to the head of the next block, in full. */
static void put_off_all_but(struct layout *layout, struct block *all, unsigned staying)
{
	struct field *fields = all->fields.items;
	size_t count = count_before_break(all), end = count;

	for (size_t i = count; i-- > 0;) {
		struct field field = fields[i];

		if (field.column.flags & staying)
			continue;
		set_column(layout, &field, layout->selection->table->columns.items[field.index]);
		memmove(&fields[i], &fields[i + 1], (--end - i) * sizeof(field));
		fields[end] = field;
	}
	if (end < count)
		fields[end].column.flags |= COLUMN_BREAK;
}

/* A listing ends with its label, so it has no further blocks. */
static bool has_parts_to_keep(const struct block *all)
{
	vec_each (field, &all->fields)
		if (field->column.flags & COLUMN_PART)
			return !(vec_last(&all->fields)->column.flags & COLUMN_LABEL);
	return false;
}

static bool fits_without_the_rest(struct layout *layout, const struct block *all)
{
	struct block kept = { 0 };
	bool result;

	vec_each (field, &all->fields)
		if (field->column.flags & (COLUMN_LABEL | COLUMN_PART | COLUMN_TERSE))
			vec_push(&kept.fields, *field);
	result = fits(layout, &kept, ELASTIC_MIN);
	vec_free(&kept.fields);
	return result;
}

void fit_first_block(struct layout *layout, struct block *all)
{
	withhold_what_is_spare(layout, all);
	if (!has_parts_to_keep(all))
		return;
	layout->keeps_breaks =
		fields_width(all->fields.items, all->fields.count, ELASTIC_FAIR) > layout->page;
	if (fits(layout, all, ELASTIC_MIN))
		return;
	abbreviate(layout, all);
	if (!fits(layout, all, ELASTIC_MIN))
		put_off_all_but(layout, all,
		                COLUMN_LABEL | COLUMN_PART |
		                        (fits_without_the_rest(layout, all) ? COLUMN_TERSE : 0));
}
