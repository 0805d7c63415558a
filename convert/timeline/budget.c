#include "convert/timeline/budget.h"

#include <inttypes.h>

#include "formats/base/text.h"

enum {
	CROWD_SHARE = 10, /* one event in so many may stand for short GPU work */
	NAMES_TOLD = 3,
	NAME_COLUMNS = 40,
};

struct limits {
	uint64_t min_duration, crowd_span;
};

static uint64_t count_streams(const struct timeline *timeline)
{
	uint64_t streams = 0;

	vec_each (location, &timeline->locations)
		streams += timeline->trace->locations.items[*location].kind == LOCATION_STREAM;
	return streams;
}

/*
 * Keeps classes from the longest down. A stream has at most one crowd for each span, and one more
 * for each slice of its own that is kept.
 */
static int choose(const struct pass *counting, struct limits *limits, struct error *error)
{
	const struct timeline *timeline = counting->timeline;
	const struct totals *totals = counting->totals;
	uint64_t wanted = timeline->options->max_events, streams = count_streams(timeline);
	uint64_t end = MAX(MIN(counting->last_time, timeline->until), timeline->from);
	unsigned kept = DURATION_CLASSES - 1;
	uint64_t used = totals->by_duration[kept], spans;

	if (totals->events <= wanted)
		return 0;
	if (used > wanted)
		return error_set(error,
		                 "the tracks alone take %" PRIu64 " events; raise --max-events, or "
		                 "choose fewer ranks with --ranks",
		                 used);
	spans = streams ? (wanted - used) / CROWD_SHARE / streams : 0;
	for (used += spans * streams; kept; kept--) {
		used += totals->by_duration[kept - 1] +
		        (spans ? totals->gpu_by_duration[kept - 1] : 0);
		if (used > wanted)
			break;
	}
	limits->min_duration = MAX(limits->min_duration, class_duration(kept));
	limits->crowd_span = spans ? (end - timeline->from) / spans + 1 : 0;
	return 0;
}

int budget_fit(struct timeline *timeline, const struct pass *pass, struct error *error)
{
	static const struct timeline_writer silent;
	struct pass counting = { timeline, pass->input, pass->mpi, .writer = &silent };
	struct limits limits = { .min_duration = timeline->min_duration };
	int result = pass_run(&counting, error);

	if (!result && mpi_job_is_root(pass->mpi))
		result = choose(&counting, &limits, error);
	free(counting.totals);
	mpi_job_broadcast(pass->mpi, &limits, sizeof(limits));
	timeline->min_duration = limits.min_duration;
	timeline->crowd_span = limits.crowd_span;
	return mpi_job_agree(pass->mpi, result, error);
}

static void list_most_folded(char *list, const struct timeline *timeline, uint64_t *counts)
{
	for (int told = 0; told < NAMES_TOLD; told++) {
		uint32_t most = 0;
		char *name;

		for (uint32_t region = 1; region < timeline->trace->regions.count; region++)
			if (counts[region] > counts[most])
				most = region;
		if (!counts[most])
			return;
		name = text_printable(timeline_region_name(timeline, most));
		list += sprintf(list, "%s%.*s (%" PRIu64 ")", told ? ", " : ", most often ",
		                (int)MIN(text_fit(name, NAME_COLUMNS), 4 * NAME_COLUMNS), name,
		                counts[most]);
		free(name);
		counts[most] = 0;
	}
}

void budget_tell(const struct timeline *timeline, struct totals *totals)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	double duration = timeline->min_duration;
	char names[1024] = "";
	uint64_t slices = 0;
	size_t unit = 0;

	if (timeline->min_duration == timeline->options->min_duration)
		return;
	for (; duration >= 1000 && unit + 1 < COUNT_OF(units); unit++)
		duration /= 1000;
	for (size_t region = 0; region < timeline->trace->regions.count; region++)
		slices += totals->folded[region];
	if (slices)
		list_most_folded(names, timeline, totals->folded);
	say("to fit %" PRIu64 " events, folded %" PRIu64 " slices shorter than %.4g %s into what "
	    "encloses them%s; arrows and counters are thinned to match",
	    timeline->options->max_events, slices, duration, units[unit], names);
}
