/* A table of typed cells, which a document prints as text, CSV or JSON. A zeroed one is empty. */
#ifndef ACCPROF_TABLE_TABLE_H
#define ACCPROF_TABLE_TABLE_H

#include <stdbool.h>

#include "formats/base/options.h"
#include "formats/base/pool.h"
#include "formats/base/units.h"

enum column_flags {
	COLUMN_TEXT_ONLY = 1 << 0,
	COLUMN_DATA_ONLY = 1 << 1,   /* CSV and JSON; in text only through --columns */
	COLUMN_IF_ANY = 1 << 2,      /* left out of text where every cell is zero or n/a */
	COLUMN_EXTRA = 1 << 3,       /* in text only through --columns, which a note says */
	COLUMN_ELASTIC = 1 << 4,     /* a text that may be shortened to fit the page */
	COLUMN_LABEL = 1 << 5,       /* names the row: always shown, and searched by --filter */
	COLUMN_BREAK = 1 << 6,       /* if the table is too wide, a further block starts here */
	COLUMN_KEEP_END = 1 << 7,    /* if shortened, it keeps more of its end */
	COLUMN_OVERHANG = 1 << 8,    /* a last text that may run past the page */
	COLUMN_SEARCHED = 1 << 9,    /* by --filter, as labels are */
	COLUMN_SPARE = 1 << 10,      /* as COLUMN_EXTRA where the first block lacks the room */
	COLUMN_MAJOR_ROWS = 1 << 11, /* no reason to list a row under 1% in a further block */
	COLUMN_EVERY_ROW = 1 << 12,  /* even its n/a is a reason to list a row there */
	COLUMN_NO_PERCENT = 1 << 13, /* its whole only tells which rows are major */
	COLUMN_PART = 1 << 14,       /* a sum or one of its terms: all stay in the first block */
	COLUMN_TERSE =
		1 << 15, /* to stay there too, it gives up all but a word and its percentage */
};

struct column {
	const char *key;   /* in CSV, JSON, --sort and --columns */
	const char *title; /* in text */
	enum unit unit;
	unsigned flags;
	uint64_t whole; /* if not 0, text gives each cell's percentage of it too */
};

union cell {
	const char *text;
	uint64_t integer;
	double real;
};

struct table {
	const char *key;     /* of its array in JSON, and for --table */
	const char *heading; /* above it in text, or NULL */
	const char *sort;    /* the key to sort by without --sort; NULL keeps the order of adding */
	size_t top;          /* rows of text without --top, besides any with 1% of a whole; or 0 */
	bool top_is_firm;    /* even rows with 1% give way to `top` */
	bool cuts_empty_rows; /* from text, unless --top or --filter is given */
	bool filtered;        /* its maker has applied --filter */
	bool sparse;          /* zero is blank in text */
	bool fixed;           /* --sort, --filter, --columns and --top are not meant for this one */
	VEC(struct column) columns;
	VEC(union cell) cells;
	struct pool texts;
};

/* Add all columns, then the cells row by row, each with the function for its column's unit. */
void table_add_columns(struct table *table, const struct column *columns, size_t count);
void table_integer(struct table *table, uint64_t value);
void table_real(struct table *table, double value);
void table_text(struct table *table, const char *text); /* not copied */
#define table_textf(table, ...) table_text(table, pool_format(&(table)->texts, __VA_ARGS__))
void table_free(struct table *table);

/* For changing a column that was added with others. It must exist. */
struct column *table_column(struct table *table, const char *key);

static inline size_t table_rows(const struct table *table)
{
	return table->columns.count ? table->cells.count / table->columns.count : 0;
}

static inline union cell table_cell(const struct table *table, size_t row, size_t column)
{
	return table->cells.items[row * table->columns.count + column];
}

/* NAN if it was not measured. A text is 1, or 0 if it is empty. */
double cell_number(enum unit unit, union cell cell);

#endif
