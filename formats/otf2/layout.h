/* The OTF2 ids of a trace's locations. They depend only on the locations listed before. */
#ifndef ACCPROF_OTF2_LAYOUT_H
#define ACCPROF_OTF2_LAYOUT_H

#include "formats/model/trace.h"

struct place {
	uint64_t id;          /* as in Score-P: the place within the rank * 2^32 + the rank */
	uint32_t window_rank; /* of a stream, in its process's window, where the host is 0 */
	bool written;         /* it has an event file */
	const char *digest;   /* or NULL; with one it is no location of OTF2's */
};

/* A zeroed one is empty. */
struct layout {
	VEC(struct place) places; /* by location */
	struct map locations_of_rank, streams_of_process;
};

/* Places the locations that the trace has gained. */
void layout_update(struct layout *layout, const struct trace *trace);
void layout_free(struct layout *layout);

/* The rank, or 0 for a part's process that has none yet. */
static inline uint32_t layout_rank(const struct process *process)
{
	return process->rank == TRACE_NONE ? 0 : process->rank;
}

#endif
