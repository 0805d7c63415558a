/* Putting one process's summary together from tables that may repeat one another. */
#ifndef ACCPROF_PGI_SUMMARY_ROWS_H
#define ACCPROF_PGI_SUMMARY_ROWS_H

#include "formats/base/units.h"
#include "formats/pgi/columns.h"
#include "formats/pgi/reader.h"

/* A table in the making, with one row for each name. A zeroed one is empty. */
struct row_sums {
	struct summary summary;
	struct map by_name;
	/* The rows that had a time and that had a size, and the finest last digit among them. */
	struct rounding {
		uint64_t rows;
		double step;
	} of_time, of_size;
};

/* Adds the row to the one of its name, which must be from log_text. */
void row_sums_add(struct log_part *part, struct row_sums *sums, struct summary_row row);
void row_sums_free(struct row_sums *sums);

void rounding_add(struct rounding *rounding, struct amount amount);

/* Adds one kernel, copy or memset of a GPU trace. `bytes` may be NOT_MEASURED. */
void trace_add(struct log_part *part, struct row_sums *sums, const char *name, uint64_t duration,
               uint64_t bytes);

/* Reads a line of a GPU trace by its columns, be it nvprof's or Nsight's. */
void trace_read_cells(struct log_part *part, struct row_sums *sums, struct columns *columns,
                      const struct log_line *line);

/*
 * Takes from a table the kinds of rows that the summary does not yet tell of. The table's other
 * rows repeat the summary's, and supply only their sizes.
 */
void summary_complete(struct log_part *part, struct summary *summary, const struct summary *table);

#endif
