/* What a merge makes of its parts' statements about the whole run. */
#include <stdio.h>
#include <string.h>

#include "formats/otf2/merge.h"
#include "formats/otf2/writer.h"

/* Thousands of ranks may each have something to say. */
enum { MOST_WARNINGS = 64, LIST_BYTES = 400 };

static void take_text(struct trace *run, const char **field, const char *text)
{
	if (!*field || !**field)
		*field = trace_text(run, text);
}

/* The first value stands, except that the processes' overheads add up. */
static void absorb_fact(struct trace *run, const struct fact *fact)
{
	vec_each (known, &run->facts) {
		if (strcmp(known->key, fact->key) != 0)
			continue;
		if (!strcmp(fact->key, "overhead_s"))
			trace_set_fact(run, fact->key, "%.6f",
			               strtod(known->value, NULL) + strtod(fact->value, NULL));
		return;
	}
	trace_set_fact(run, fact->key, "%s", fact->value);
}

static void absorb_sources(struct trace *run, const struct trace *part)
{
	struct map known = { 0 };

	vec_each (source, &run->sources)
		map_put(&known, (uintptr_t)source->path, source - run->sources.items);
	vec_each (local, &part->sources) {
		struct source_file source = *local;
		uint32_t index;

		source.path = trace_text(run, local->path);
		source.md5 = local->md5 ? trace_text(run, local->md5) : NULL;
		index = map_index(&known, (uintptr_t)source.path, &run->sources, source);
		run->sources.items[index].newer |= source.newer;
	}
	map_free(&known);
}

void run_absorb(struct trace *run, const struct trace *part)
{
	take_text(run, &run->program, part->program);
	take_text(run, &run->command, part->command);
	take_text(run, &run->creator, part->creator);
	if (!run->sample_period)
		run->sample_period = part->sample_period;
	run->lost_events += part->lost_events;
	run->complete &= part->complete;
	run->summary |= part->summary;
	for (int i = 0; i < MEASURE_COUNT; i++) {
		run->measures[i].measured |= part->measures[i].measured;
		take_text(run, &run->measures[i].reason, part->measures[i].reason);
	}
	vec_each (warning, &part->warnings)
		trace_warn(run, "%s", *warning);
	vec_each (fact, &part->facts)
		absorb_fact(run, fact);
	absorb_sources(run, part);
}

void run_settle(struct trace *run)
{
	const struct measure_state *samples = &run->measures[MEASURE_GPU_SAMPLES];
	size_t warnings;

	if (samples->measured && *samples->reason)
		trace_warn(run,
		           "Some processes have no GPU samples, so their kernels' time is "
		           "in " DEVICE_CODE_NAME ": %s.",
		           samples->reason);
	/* The counters are a whole GPU's, so they say nothing of one process among several. */
	if (*run->measures[MEASURE_GPU_COUNTERS].reason)
		run->measures[MEASURE_GPU_COUNTERS].measured = false;
	warnings = run->warnings.count;
	run->format_version = ARCHIVE_FORMAT_VERSION;
	if (warnings > MOST_WARNINGS) {
		run->warnings.count = MOST_WARNINGS;
		trace_warn(run, "%zu more warnings are left out.", warnings - MOST_WARNINGS);
	}
}

void run_warn_of_missing_ranks(struct trace *run, const bool *present, uint32_t ranks)
{
	char list[LIST_BYTES + 64] = "";
	size_t length = 0;
	uint32_t missing = 0;

	for (uint32_t rank = 0; rank < ranks; rank++) {
		bool starts = !rank || present[rank - 1],
		     ends = rank + 1 == ranks || present[rank + 1];

		missing += !present[rank];
		if (present[rank] || length >= LIST_BYTES || (!starts && !ends))
			continue;
		length += snprintf(list + length, sizeof(list) - length, "%s%u",
		                   !starts  ? "-"
		                   : length ? ", "
		                            : "",
		                   rank);
	}
	if (!missing)
		return;
	run->complete = false;
	trace_warn(run, "Nothing was recorded from rank%s %s%s (%u of %u).", missing > 1 ? "s" : "",
	           list, length >= LIST_BYTES ? "..." : "", missing, ranks);
}
