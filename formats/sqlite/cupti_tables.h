/* The tables that Nsight Systems and nvprof both fill from CUPTI's records, nearly alike. */
#ifndef ACCPROF_SQLITE_CUPTI_TABLES_H
#define ACCPROF_SQLITE_CUPTI_TABLES_H

#include "formats/base/id_table.h"
#include "formats/import/import.h"
#include "formats/sqlite/database.h"

#define CUPTI_TABLE(name) "CUPTI_ACTIVITY_KIND_" name

/* Of spans with the same times, which is outside. */
enum { ORDER_RANGE, ORDER_DIRECTIVE, ORDER_STEP, ORDER_CALL };

/* A table of texts, of which only those are read that an event names. Set the first three. */
struct string_table {
	struct database *database;
	struct pool *pool;
	sqlite3_stmt *lookup; /* selects the text of an id */
	struct id_table known;
};

/* "" for an id without one, and for the words that stand for none. It lives in the pool. */
const char *string_at(struct string_table *strings, sqlite3_stmt *row, int column);
void string_table_free(struct string_table *strings);

struct cupti_file {
	struct importer *importer;
	struct database *database;
	struct string_table strings;
	bool has_global_ids; /* they hold the process, as Nsight Systems' do; else there is one */
	int pageable_kind;   /* the number for memory that is not pinned */
	struct map multiprocessors; /* by device */
};

uint32_t cupti_process(struct cupti_file *file, int64_t id);
uint32_t cupti_thread(struct cupti_file *file, int64_t id);

/* Kernels, graphs, copies, memsets and migrations. */
void cupti_read_gpu_work(struct cupti_file *file);

void cupti_read_openacc(struct cupti_file *file);

/* An NVTX range, which in the domain "MPI" is a call of MPI's. */
void cupti_add_range(struct cupti_file *file, struct host_span span, const char *domain,
                     const char *name);

/* The number after "rank" in a name such as "MPI Rank 3", or TRACE_NONE. */
uint32_t rank_in_name(const char *name);

void cupti_file_free(struct cupti_file *file);

#endif
