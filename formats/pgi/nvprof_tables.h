/* nvprof's tables beside its summary: the GPU trace, and the migration of managed memory. */
#ifndef ACCPROF_PGI_NVPROF_TABLES_H
#define ACCPROF_PGI_NVPROF_TABLES_H

#include "formats/pgi/summary_rows.h"

/* Each sets the columns if the line is its table's header. A trace's is that of its CSV. */
bool nvprof_trace_header(struct columns *columns, const char *text);
bool nvprof_migration_header(struct columns *columns, const char *text);

/* Each adds the line if it is a row. */
void nvprof_trace_read_text(struct log_part *part, struct row_sums *sums,
                            const struct log_line *line);
void nvprof_migration_read(struct log_part *part, struct row_sums *sums, struct columns *columns,
                           const struct log_line *line);

#endif
