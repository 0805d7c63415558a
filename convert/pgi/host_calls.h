/*
 * Finds the call that queued each piece of GPU work, in bounded memory. It is told all calls, and
 * the correlation of each piece. After the join it gives the pieces' calls in that same order.
 */
#ifndef ACCPROF_CONVERT_PGI_HOST_CALLS_H
#define ACCPROF_CONVERT_PGI_HOST_CALLS_H

#include "convert/pgi/activity.h"
#include "formats/parallel/sorter.h"

/* A zeroed one is empty. */
struct host_calls {
	struct sort_queue calls, work; /* both by correlation */
	struct sort_queue joined;      /* by the number of the work */
	uint64_t added, taken;
	const struct sort_record *next; /* of `joined` */
};

void host_calls_add(struct host_calls *calls, uint64_t correlation, const struct host_call *call);
void host_calls_add_work(struct host_calls *calls, uint64_t correlation);
int host_calls_join(struct host_calls *calls, struct error *error);

/* For the next piece of work. False if its call is not in the trace. */
bool host_calls_take(struct host_calls *calls, struct host_call *call);

/* Fails if calls were lost, unless `error` is NULL. */
int host_calls_close(struct host_calls *calls, struct error *error);

#endif
