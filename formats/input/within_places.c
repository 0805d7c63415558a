#include "formats/input/within_places.h"

enum {
	LEAST_PERIODS = 8, /* fewer say nothing of a path */
	STRAY_DIVISOR = 10 /* so small a part of the samples may be dated to the wrong side */
};

void within_places_add(struct within_places *places, const struct trace *trace,
                       const struct sample *sample, bool inside)
{
	/* Sleep is dated less well than running. */
	uint64_t weight = sample->weights.cpu;

	places->inside += inside ? weight : 0;
	for (uint32_t at = sample->context; at != TRACE_NONE;
	     at = trace->contexts.items[at].parent) {
		uint32_t index = map_index(&places->by_context, at, &places->times,
		                           (struct place_time){ 0 });

		places->times.items[index].inside += inside ? weight : 0;
		places->times.items[index].all += weight;
	}
}

bool within_places_decide(const struct within_places *places, const struct trace *trace,
                          uint32_t context, bool *inside)
{
	for (; context != TRACE_NONE; context = trace->contexts.items[context].parent) {
		uint32_t index = map_get(&places->by_context, context);
		const struct place_time *time =
			index == MAP_ABSENT ? NULL : &places->times.items[index];

		if (!time || time->all < LEAST_PERIODS * trace->sample_period)
			continue;
		*inside = time->inside > time->all - time->all / STRAY_DIVISOR;
		/* A range that takes a small part of this path may have nothing else. */
		if (*inside || (time->inside < time->all / STRAY_DIVISOR &&
		                time->inside < places->inside / STRAY_DIVISOR))
			return true;
	}
	return false;
}

void within_places_free(struct within_places *places)
{
	vec_free(&places->times);
	map_free(&places->by_context);
	places->inside = 0;
}
