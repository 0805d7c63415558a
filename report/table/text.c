/* Aligned text. A table too wide for the page continues in further blocks below. */
#include "formats/base/text.h"

#include <string.h>

#include "formats/base/order.h"
#include "report/table/layout.h"

#define ELLIPSIS ".."

enum { GAP = 2, SHARE_WIDTH = 7 };

static bool is_left_aligned(const struct column *column)
{
	return column->unit == UNIT_TEXT || column->unit == UNIT_BAR;
}

static int decimals_for(const struct selection *selection)
{
	const struct table *table = selection->table;
	double longest = 0;

	vec_each (column, &selection->columns)
		for (size_t row = 0;
		     table->columns.items[*column].unit == UNIT_TIME && row < table_rows(table);
		     row++)
			if (cell_has_data(table, row, *column))
				longest =
					MAX(longest, table_cell(table, row, *column).integer / 1e9);
	return longest >= 1000 ? 1 : longest >= 0.2 || !longest ? 3 : longest >= 0.02 ? 4 : 6;
}

/* The caller frees it. */
static char *format_cell(const struct layout *layout, const struct field *field, size_t row)
{
	const struct table *table = layout->selection->table;
	const struct column *column = &field->column;
	union cell cell = table_cell(table, row, field->index);
	bool has_data = cell_has_data(table, row, field->index);
	bool shows_percent = column->whole && !(column->flags & COLUMN_NO_PERCENT);
	struct cell_text number;

	if (column->unit == UNIT_TEXT)
		return text_printable(cell.text ? cell.text : "n/a");
	if (table->sparse && cell_number(column->unit, cell) == 0 && column->unit != UNIT_NUMBER)
		return mem_strdup("");
	if (unit_is_real(column->unit))
		number = real_text(column->unit, cell.real);
	else if (column->unit == UNIT_TIME)
		number = seconds_text(cell.integer, layout->decimals);
	else
		number = integer_text(column->unit, cell.integer);
	if (shows_percent && has_data)
		return mem_format("%s %*.1f%%", number.text, SHARE_WIDTH - 2,
		                  100 * cell_number(column->unit, cell) / column->whole);
	return mem_format("%s%*s", number.text, shows_percent ? SHARE_WIDTH : 0, "");
}

void field_measure(const struct layout *layout, struct field *field, const uint32_t *rows,
                   size_t count)
{
	field->width = text_width(field->column.title);
	for (size_t i = 0; i < count; i++) {
		char *text = format_cell(layout, field, rows[i]);

		field->width = MAX(field->width, text_width(text));
		free(text);
	}
}

size_t fields_width(const struct field *fields, size_t count, size_t elastic_width)
{
	size_t width = 0;

	for (size_t i = 0; i < count; i++) {
		unsigned flags = fields[i].column.flags;
		size_t limit = flags & COLUMN_OVERHANG  ? ELASTIC_MIN
		               : flags & COLUMN_ELASTIC ? elastic_width
		                                        : SIZE_MAX;

		width += (i ? GAP : 0) + MIN(fields[i].width, limit);
	}
	return width;
}

static void shrink(struct block *block, size_t page)
{
	size_t limit = ELASTIC_MIN;

	if (fields_width(block->fields.items, block->fields.count, SIZE_MAX) <= page)
		return;
	while (fields_width(block->fields.items, block->fields.count, limit + 1) <= page)
		limit++;
	vec_each (field, &block->fields)
		if (field->column.flags & COLUMN_ELASTIC)
			field->width = MIN(field->width, limit);
}

/* Blanks are written only when something follows them. */
struct pen {
	FILE *stream;
	size_t blanks;
};

/* Names of one family differ at their ends, so the cut is in the middle. The caller frees it. */
static char *shortened(const struct field *field, const char *text)
{
	size_t width = text_width(text), room = field->width - strlen(ELLIPSIS);
	size_t tail_room = field->tail;
	const char *tail;

	if (width <= field->width)
		return mem_strdup(text);
	for (tail = text + text_fit(text, width - tail_room); text_width(tail) > tail_room;)
		text_next(&tail);
	return mem_format("%.*s" ELLIPSIS "%s", (int)text_fit(text, room - tail_room), text, tail);
}

static size_t count_distinct(const struct layout *layout, const struct block *block,
                             const struct field *field)
{
	struct pool seen = { 0 };
	size_t count;

	vec_each (row, &block->rows) {
		char *whole = format_cell(layout, field, *row), *text = shortened(field, whole);

		pool_id(&seen, text);
		free(text);
		free(whole);
	}
	count = seen.texts.count;
	pool_free(&seen);
	return count;
}

/* Moves the cut from its usual place if that keeps more rows apart. */
static void place_cut(const struct layout *layout, const struct block *block, struct field *field)
{
	struct field trial = { .column = field->column, .index = field->index, .width = SIZE_MAX };
	size_t room = field->width - MIN(field->width, strlen(ELLIPSIS));
	size_t wanted = count_distinct(layout, block, &trial), best = 0;
	size_t usual = field->column.flags & COLUMN_KEEP_END ? room * 2 / 3 : room / 3;

	trial.width = field->width;
	for (size_t step = 0; step <= room && best < wanted; step++) {
		size_t count;

		trial.tail = usual + step <= room ? usual + step : room - step;
		count = count_distinct(layout, block, &trial);
		if (count > best)
			field->tail = trial.tail;
		best = MAX(best, count);
	}
}

static void put_field(struct pen *pen, const struct field *field, const char *whole)
{
	char *text = shortened(field, whole);
	size_t length = strlen(text), padding = field->width - text_width(text);

	if (!is_left_aligned(&field->column)) {
		pen->blanks += padding;
		padding = 0;
	}
	for (; length && text[length - 1] == ' '; length--)
		padding++;
	if (length) {
		fprintf(pen->stream, "%*s%.*s", (int)pen->blanks, "", (int)length, text);
		pen->blanks = 0;
	}
	pen->blanks += padding + GAP;
	free(text);
}

static void print_titles(FILE *stream, const struct block *block)
{
	struct pen pen = { stream, 0 };
	bool any = false;

	vec_each (field, &block->fields) {
		put_field(&pen, field, field->column.title);
		any |= *field->column.title;
	}
	if (any)
		putc('\n', stream);
}

static bool belongs_in(const struct layout *layout, const struct block *block, size_t row)
{
	const struct selection *selection = layout->selection;

	vec_each (field, &block->fields) {
		unsigned flags = field->column.flags;

		if (flags & COLUMN_EVERY_ROW)
			return true;
		if (!(flags & COLUMN_LABEL) && cell_has_data(selection->table, row, field->index) &&
		    (!(flags & COLUMN_MAJOR_ROWS) || !selection->usual_rows ||
		     row_is_major(selection, row)))
			return true;
	}
	return false;
}

/* A further block has only rows with something in it, which may have been cut from the first. */
static void choose_rows(const struct layout *layout, struct block *block)
{
	const struct selection *selection = layout->selection;

	vec_each (row, &selection->rows)
		if (!block->is_further || belongs_in(layout, block, *row))
			vec_push(&block->rows, *row);
	vec_each (row, &selection->cut_rows)
		if (selection->usual_rows && block->rows.count < selection->rows.count &&
		    belongs_in(layout, block, *row))
			vec_push(&block->rows, *row);
}

/* Leaves the block with its labels alone, to be the next one. */
static void print_block(FILE *stream, const struct layout *layout, struct block *block)
{
	size_t labels = 0;

	choose_rows(layout, block);
	vec_each (field, &block->fields)
		field_measure(layout, field, block->rows.items, block->rows.count);
	shrink(block, layout->page);
	vec_each (field, &block->fields)
		if (field->column.flags & COLUMN_ELASTIC)
			place_cut(layout, block, field);
	if (block->is_further && block->rows.count)
		putc('\n', stream);
	if (block->rows.count)
		print_titles(stream, block);
	vec_each (row, &block->rows) {
		struct pen pen = { stream, 0 };

		vec_each (field, &block->fields) {
			char *text = format_cell(layout, field, *row);

			put_field(&pen, field, text);
			free(text);
		}
		putc('\n', stream);
	}
	if (!block->is_further && layout->selection->cut_rows.count)
		fprintf(stream, "... and %zu more (--top all)\n",
		        layout->selection->cut_rows.count);
	vec_each (field, &block->fields)
		if (field->column.flags & COLUMN_LABEL)
			block->fields.items[labels++] = *field;
	block->fields.count = labels;
	block->rows.count = 0;
	block->is_further = true;
}

static bool has_labels_from(const struct block *all, const struct field *field)
{
	for (; field < all->fields.items + all->fields.count; field++)
		if (field->column.flags & COLUMN_LABEL)
			return true;
	return false;
}

static void print_blocks(FILE *stream, const struct layout *layout, const struct block *all)
{
	bool fits = !layout->keeps_breaks &&
	            fields_width(all->fields.items, all->fields.count, ELASTIC_MIN) <= layout->page;
	bool has_figures = false;
	struct block block = { 0 };

	vec_each (field, &all->fields) {
		size_t width = fields_width(block.fields.items, block.fields.count, ELASTIC_MIN) +
		               GAP + fields_width(field, 1, ELASTIC_MIN);

		if (!fits && has_figures && !has_labels_from(all, field) &&
		    (width > layout->page || field->column.flags & COLUMN_BREAK))
			print_block(stream, layout, &block);
		vec_push(&block.fields, *field);
		has_figures |= !(field->column.flags & COLUMN_LABEL);
	}
	print_block(stream, layout, &block);
	vec_free(&block.fields);
	vec_free(&block.rows);
}

void print_text_table(FILE *stream, struct selection *selection, size_t width)
{
	struct layout layout = { .selection = selection,
		                 .page = width,
		                 .decimals = decimals_for(selection) };
	struct block all = { 0 };

	for (size_t i = 0; i < selection->columns.count; i++) {
		struct field field = { .column = *selected_column(selection, i),
			               .index = selection->columns.items[i] };

		field_measure(&layout, &field, selection->rows.items, selection->rows.count);
		vec_push(&all.fields, field);
	}
	if (selection->usual_columns)
		fit_first_block(&layout, &all);
	print_blocks(stream, &layout, &all);
	vec_free(&all.fields);
	pool_free(&layout.titles);
}
