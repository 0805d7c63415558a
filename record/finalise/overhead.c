/* The time that the agent took from the program's threads. */
#include "formats/base/order.h"
#include "record/finalise/conversion.h"

/* What the agent usually takes for each record, in nanoseconds. */
static const double record_costs[SPOOL_TYPE_LIMIT] = {
	[SPOOL_ENTER] = 80,
	[SPOOL_LEAVE] = 30,
	[SPOOL_MESSAGE] = 30,
};
static const double counted_call_cost = 7;

/* Most of it is CUPTI's, which no sample can tell from the driver's. */
static const double gpu_work_cost = 0.75 * RECORDING_GPU_WORK_NS;

/* The first release's agent did not clock its samples. */
static const double sample_cost = 10000;

/* With so many samples in the agent, they count as much as the usual costs. */
enum { CONVINCING_SAMPLES = 4 };

void overhead_estimate(const struct conversion *conversion)
{
	const struct spool *spool = conversion->spool;
	double usual = (double)conversion->counted_calls * counted_call_cost,
	       sampled = spool->header.overhead_sampled, total = spool->header.overhead_clocked,
	       evidence;

	for (int type = 0; type < SPOOL_TYPE_LIMIT; type++)
		usual += (double)spool->counts[type] * record_costs[type];
	evidence = total > 0 ? MAX(usual, sampled) / MAX(spool->header.sample_period, 1) : 0;
	if (total <= 0)
		total = (double)spool->counts[SPOOL_SAMPLE] * sample_cost;
	total +=
		(sampled * evidence + usual * CONVINCING_SAMPLES) / (evidence + CONVINCING_SAMPLES);
	total += (double)spool->counts[SPOOL_GPU_WORK] * gpu_work_cost;
	trace_set_fact(conversion->trace, "overhead_s", "%.6f", total / 1e9);
}
