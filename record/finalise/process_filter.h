/* Which processes go into the trace. It goes by what they did, and never by their names. */
#ifndef ACCPROF_FINALISE_PROCESS_FILTER_H
#define ACCPROF_FINALISE_PROCESS_FILTER_H

#include "record/finalise/process_table.h"

/* Sets what is kept, and puts the processes in their final order. */
void process_filter_apply(struct process_table *table);

/* A wrapper that the user named and that only waited is in the trace, but in no percentage. */
static inline bool spooled_only_waits(const struct spooled *process)
{
	return process->supervises && process->named && !process->worked;
}

#endif
