/*
 * Tables that are read by the titles of their columns, which may come in any order: those of
 * `nsys stats`, and nvprof's of managed memory and of a GPU trace. Cells are set apart by blanks,
 * by bars, or as in CSV, also after a spreadsheet has saved them in its own way.
 */
#ifndef ACCPROF_PGI_COLUMNS_H
#define ACCPROF_PGI_COLUMNS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { COLUMNS_MAX = 48 };

/* What a column holds. columns.c lists the titles of each. */
enum field {
	FIELD_PERCENT,
	FIELD_TIME,       /* of all the calls in a row */
	FIELD_TOTAL,      /* their size, in Nsight Systems */
	FIELD_TOTAL_SIZE, /* the same in nvprof */
	FIELD_CALLS,
	FIELD_INSTANCES,
	FIELD_COUNT,
	FIELD_OPERATIONS,
	FIELD_AVERAGE,
	FIELD_MIN,
	FIELD_MAX,
	FIELD_NAME,
	FIELD_OPERATION,
	FIELD_RANGE,
	FIELD_CATEGORY,
	FIELD_STYLE,
	FIELD_SOURCE,
	FIELD_SHAPE,
	/* Of traces. */
	FIELD_DURATION,
	FIELD_BYTES,
	FIELD_MIGRATED,
	FIELD_NSYS_GRID,
	FIELD_NVPROF_GRID,
	FIELDS
};

struct columns {
	char separator; /* 0 for blanks */
	double kilo;    /* the bytes in a KB, on which the tools differ */
	size_t count;
	uint8_t place[FIELDS]; /* from 1; 0 if the table lacks it */
	double unit[FIELDS];   /* in nanoseconds or bytes; 0 if it is not known */
	/* Where the dashes under each title end, in characters; all 0 without such a rule. */
	uint32_t ends[COLUMNS_MAX];
};

/* A row's cells, without quotes or blanks around them. Those that it lacks are "". */
struct cells {
	char *text; /* that they point into; the caller frees it */
	const char *at[COLUMNS_MAX];
	size_t count;
	size_t numbers; /* how many begin with a digit */
	bool is_cut;    /* it ends within quotes, or before its last bar */
};

/* A cell's value in nanoseconds or bytes, and what its last digit stands for. */
struct amount {
	double value, step;
};

/* False unless at least two of the line's titles are known. */
bool columns_read_header(struct columns *columns, const char *text, double kilo);

/* Whether the line is only dashes, equals signs and bars. If so, notes the columns' widths. */
bool columns_read_rule(struct columns *columns, const char *text);

/* Whether the row is nvprof's row of units. If so, notes them. */
bool columns_read_units(struct columns *columns, const struct cells *cells);

/* The nanoseconds in "ms" or the bytes in "KiB"; 0 for what is no unit. */
double columns_unit(const struct columns *columns, const char *name, size_t length);

struct cells columns_split(const struct columns *columns, const char *text);

static inline bool columns_have(const struct columns *columns, enum field field)
{
	return columns->place[field];
}

static inline const char *cell_of(const struct columns *columns, const struct cells *cells,
                                  enum field field)
{
	return columns->place[field] ? cells->at[columns->place[field] - 1] : "";
}

/* False if the cell holds no number, or neither it nor its column names a unit. */
bool cell_amount(const struct columns *columns, const struct cells *cells, enum field field,
                 struct amount *amount);

#endif
