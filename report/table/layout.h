/* Between text.c, which prints a table in blocks, and fit.c, which decides what the first holds. */
#ifndef ACCPROF_TABLE_LAYOUT_H
#define ACCPROF_TABLE_LAYOUT_H

#include "report/table/selection.h"

/* A name is cut to the first width to keep a spare column, and to the second to save a block. */
enum { ELASTIC_FAIR = 36, ELASTIC_MIN = 20 };

struct field {
	struct column column; /* as it is printed */
	uint32_t index;       /* in the table */
	size_t width;
	size_t tail; /* how much of its end a shortened text keeps */
};

struct block {
	VEC(struct field) fields;
	VEC(uint32_t) rows;
	bool is_further;
};

struct layout {
	struct selection *selection;
	size_t page;
	int decimals;       /* of all seconds */
	bool keeps_breaks;  /* even if a single block would just fit */
	struct pool titles; /* shortened ones */
};

/* Sets its width, for these rows. */
void field_measure(const struct layout *layout, struct field *field, const uint32_t *rows,
                   size_t count);

/* With no elastic column wider than `elastic_width`. */
size_t fields_width(const struct field *fields, size_t count, size_t elastic_width);

/* Withholds, shortens or puts off measured fields until those before the first break fit. */
void fit_first_block(struct layout *layout, struct block *all);

#endif
