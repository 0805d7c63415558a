/* What MPI proves about the order of instants on different clocks. */
#ifndef ACCPROF_FINALISE_CAUSALITY_H
#define ACCPROF_FINALISE_CAUSALITY_H

#include "record/finalise/process_table.h"

struct instant {
	uint32_t clock;
	uint64_t time;
};

/* A send began before its receive ended, or one rank entered a barrier before another left it. */
struct precedence {
	struct instant cause, effect;
};

struct precedences {
	VEC(struct precedence) list;
};

/* `clocks` numbers the clock of each kept process. Only pairs on different clocks are found. */
void causality_find(const struct process_table *table, const uint32_t *clocks,
                    struct precedences *out);

#endif
