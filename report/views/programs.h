/* For a trace of several programs, or of several runs of one. */
#ifndef ACCPROF_VIEWS_PROGRAMS_H
#define ACCPROF_VIEWS_PROGRAMS_H

#include "report/analysis/profile/profile.h"
#include "report/table/document.h"

/* Prints a row for each program, unless all of the run is one cohort. */
int print_programs(struct document *document, const struct profile *profile, struct error *error);

/* "0-3,8". It belongs to the trace. */
const char *program_rank_list(const struct profile *profile, const struct program *program);

#endif
