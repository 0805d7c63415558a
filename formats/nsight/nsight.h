/* The SQLite export of Nsight Systems. The files of one run's ranks share one reader. */
#ifndef ACCPROF_NSIGHT_NSIGHT_H
#define ACCPROF_NSIGHT_NSIGHT_H

#include "formats/nsight/mpi.h"

/* How a .nsys-rep or .qdrep file starts. */
#define NSIGHT_REPORT_MAGIC "NVIDIA Tegra Profiler Report"

bool nsight_recognise(struct database *database);

/* Messages can be paired only when all files are read, so they wait in `mpi` for nsight_mpi_end. */
void nsight_import(struct importer *importer, struct database *database, struct nsight_mpi *mpi);

/* Runs nsys, or says how to. `name` is what the user called the report. */
int nsight_export(const char *report, const char *name, const char *database, struct error *error);

/* For nsight.c: the call paths of a table, by their ids. */
struct id_table nsight_read_call_paths(struct cupti_file *file, const char *table);

/* Samples, changes of a thread's state, and the times in which its path is known. */
void nsight_read_host(struct cupti_file *file);

#endif
