/* Brings the clocks of several hosts onto that of the first process. */
#ifndef ACCPROF_FINALISE_CLOCKS_H
#define ACCPROF_FINALISE_CLOCKS_H

#include "formats/otf2/merge.h"
#include "record/finalise/process_table.h"

/* Fills in the correction of each kept process's part, and tells `run` how good they are. */
void clocks_align(const struct process_table *table, struct archive_part *parts, struct trace *run);

struct instant {
	uint32_t clock;
	uint64_t time;
};

/* A send began before its receive ended, or one rank entered a barrier before another left it. */
struct precedence {
	struct instant cause, effect;
};

typedef VEC(struct precedence) precedence_list;

/* Keeps the process's side of them in its part's folder. Without that, the spool is read again. */
void causality_save(const struct spooled *process);

/* `clocks` numbers the clock of each kept process. Only pairs on different clocks are found. */
void causality_find(const struct process_table *table, const uint32_t *clocks,
                    precedence_list *out);

#endif
