/*
 * Other tools' samples carry no weights, and their entered contexts may be routines. The model
 * wants samples that cover all time outside clocked regions, so each record here closes an
 * interval: a sample takes the time before it, and an enter or a leave gives that to the context it
 * was in.
 */
#include <sys/param.h>

#include "formats/otf2/reading.h"

static void cover(struct reading *reading, uint32_t context, uint64_t most)
{
	uint64_t weight = MIN(reading->time - reading->covered_until, most);

	reading->covered_until = reading->time;
	if (reading->clocked_depth > reading->stack.count)
		reading->clocked_depth = 0;
	if (weight && context != TRACE_NONE && !reading->clocked_depth && !reading->off)
		reading->sink.sample(reading->user, &(struct sample){ .time = reading->time,
		                                                      .context = context,
		                                                      .weights.cpu = weight });
}

void foreign_cover(struct reading *reading)
{
	bool inside = reading->stack.count && !reading_is_stream(reading);

	cover(reading, inside ? vec_last(&reading->stack)->context : TRACE_NONE, UINT64_MAX);
}

void foreign_enter(struct reading *reading, uint32_t context)
{
	const struct trace *trace = reading->archive->trace;
	uint32_t region = trace->contexts.items[context].region;

	foreign_cover(reading);
	nesting_enter(reading, region, context);
	if (!reading->clocked_depth && role_runtime(trace->regions.items[region].role))
		reading->clocked_depth = reading->stack.count;
}

void foreign_leave(struct reading *reading, uint32_t context)
{
	foreign_cover(reading);
	nesting_leave(reading, reading->archive->trace->contexts.items[context].region);
}

void foreign_sample(struct reading *reading, uint32_t context, uint64_t period)
{
	/* Between Enter and Leave records nesting accounts for the time already. */
	if (reading->stack.count && vec_last(&reading->stack)->context == TRACE_NONE)
		context = TRACE_NONE;
	/* Outside any region a longer gap than the timer's is time that the thread did not run. */
	cover(reading, context, reading->stack.count || !period ? UINT64_MAX : period);
}
