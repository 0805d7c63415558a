/* The database that `nvprof -o` and `pgprof -o` wrote. It is of one process. */
#ifndef ACCPROF_NVPROF_NVPROF_H
#define ACCPROF_NVPROF_NVPROF_H

#include "formats/sqlite/cupti_tables.h"

bool nvprof_recognise(struct database *database);
void nvprof_import(struct importer *importer, struct database *database);

/* For nvprof.c. `first_call` is the time of the first CUDA or OpenACC call, or 0. */
void nvprof_read_cpu_profile(struct cupti_file *file, int64_t first_call);

#endif
