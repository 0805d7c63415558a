/* The time that the agent took from the program. */
#include "record/finalise/conversion.h"

/* What the agent takes from the program for each record, in nanoseconds. */
static const double record_costs[SPOOL_TYPE_LIMIT] = {
	[SPOOL_SAMPLE] = 10000, [SPOOL_ENTER] = 40,      [SPOOL_LEAVE] = 20,
	[SPOOL_MESSAGE] = 80,   [SPOOL_GPU_WORK] = 1500,
};
static const double counted_call_cost = 7;

/* The watcher's samples are taken on its own thread, and cost the program nothing. */
void overhead_estimate(const struct conversion *conversion)
{
	const struct spool *spool = conversion->spool;
	double total = (double)conversion->counted_calls * counted_call_cost;

	for (int type = 0; type < SPOOL_TYPE_LIMIT; type++)
		total += (double)spool->counts[type] * record_costs[type];
	vec_each (thread, &spool->threads)
		total -= (double)thread->watched.count * record_costs[SPOOL_SAMPLE];
	trace_set_fact(conversion->trace, "overhead_s", "%.6f", total / 1e9);
}
