/* Brings the clocks of several hosts onto that of the first process. */
#ifndef ACCPROF_FINALISE_CLOCKS_H
#define ACCPROF_FINALISE_CLOCKS_H

#include "formats/otf2/merge.h"
#include "record/finalise/process_table.h"

/* Fills in the correction of each kept process's part, and tells `run` how good they are. */
void clocks_align(const struct process_table *table, struct archive_part *parts, struct trace *run);

#endif
