/* How the run went as a whole: its program, its exit status, and what was cut short or lost. */
#ifndef ACCPROF_FINALISE_OUTCOME_H
#define ACCPROF_FINALISE_OUTCOME_H

#include "record/finalise/process_table.h"

/* The table has at least one kept process. `wait_status` may be NULL. */
void outcome_describe(struct trace *run, const struct process_table *table, const int *wait_status);

#endif
