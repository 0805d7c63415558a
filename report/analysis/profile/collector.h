/* The profile's subscriber: what one location adds to the time that the replay sums up. */
#ifndef ACCPROF_PROFILE_COLLECTOR_H
#define ACCPROF_PROFILE_COLLECTOR_H

#include "report/analysis/profile/journal.h"
#include "report/analysis/profile/requests.h"
#include "report/analysis/profile/sample_runs.h"

struct collector {
	uint32_t location;
	struct interval life;     /* of a thread */
	bool follows;             /* under --within, it is inside only while another thread is */
	uint64_t launches_beside; /* see struct within_cursor */
	struct tally tally;
	struct requests requests;
	struct journal journals[2]; /* of clocked spans and of sampled ones */

	/* While the location is replayed. */
	struct replay *replay;
	bool drops_time, is_paused;
	uint64_t paused, switched; /* the time with recording off; when that last changed */
	struct sample_runs runs;
	VEC(bool) untimed; /* by depth */
};

/* Starts to fill a zeroed collector. Without an overflow no journal is kept. */
void collector_attach(struct collector *collector, struct replay *replay,
                      const struct profile_request *request, struct overflow *overflow);
void collector_free(struct collector *collector);

#endif
