/*
 * One table of `nsys stats`, in any version and format. A CSV file has nothing but its header, so
 * the titles and the names in the rows tell which report it is.
 */
#ifndef ACCPROF_PGI_NSYS_TABLE_H
#define ACCPROF_PGI_NSYS_TABLE_H

#include "formats/pgi/summary_rows.h"

/* Where two reports tell of the same, the first here gives the times, and the last the sizes. */
enum nsys_report {
	NSYS_KERNELS,          /* cuda_gpu_kern_sum */
	NSYS_KERNELS_BY_SHAPE, /* cuda_gpu_kern_gb_sum */
	NSYS_COPIES,           /* cuda_gpu_mem_time_sum */
	NSYS_API,              /* cuda_api_sum */
	NSYS_OPENACC,          /* openacc_sum */
	NSYS_MPI,              /* mpi_event_sum */
	NSYS_RANGES,           /* nvtx_sum */
	NSYS_RANGES_OF_STYLE,  /* nvtx_pushpop_sum and nvtx_startend_sum */
	NSYS_GPU,              /* cuda_gpu_sum */
	NSYS_API_AND_GPU,      /* cuda_api_gpu_sum */
	NSYS_TRACE,            /* cuda_gpu_trace */
	NSYS_SIZES,            /* cuda_gpu_mem_size_sum */
	NSYS_UNREAD,
};

struct nsys_table {
	enum nsys_report report;
	struct columns columns;
	struct row_sums sums;
	uint32_t first_line, last_line;
	uint32_t torn_line; /* the first, or 0 */
	/* The time of its rows, and the least that their percentages say the whole table has. */
	double time, least_time;
};

/* False if the line is no header of Nsight's. `heading` is the table's, or "". */
bool nsys_table_open(struct nsys_table *table, const char *header, const char *heading);

/* False if the line shows that the table has ended. */
bool nsys_table_read(struct log_part *part, struct nsys_table *table, const struct log_line *line);

/*
 * Warns if rows are torn or missing, or rounded too much to be added up. A table without one sound
 * row gets no warning, since it may be the program's own, with titles like Nsight's.
 */
void nsys_table_check(struct log_part *part, struct nsys_table *table);

#endif
