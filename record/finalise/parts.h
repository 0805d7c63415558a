/* Each kept spool becomes a part: an archive of one process, in a folder beside the spool. */
#ifndef ACCPROF_FINALISE_PARTS_H
#define ACCPROF_FINALISE_PARTS_H

#include "record/finalise/process_table.h"

/* Makes the parts that are missing, and those of running processes afresh. */
int parts_make(const struct process_table *table, struct error *error);

/* Makes those that cannot be read whole, as after a crash of their host, count as missing. */
void parts_discard_unreadable(const struct process_table *table);

#endif
