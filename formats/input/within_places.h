/*
 * A worker's samples are dated only to a few periods, which is too coarse for a range that is open
 * for less. But a worker's path continues its leader's, and the leader's samples show which calls
 * lie inside the range and which outside.
 */
#ifndef ACCPROF_INPUT_WITHIN_PLACES_H
#define ACCPROF_INPUT_WITHIN_PLACES_H

#include "formats/model/trace.h"

/* With callees. */
struct place_time {
	uint64_t inside, all;
};

/* Of one process. A zeroed one is empty. */
struct within_places {
	VEC(struct place_time) times;
	struct map by_context;
	uint64_t inside;
};

void within_places_add(struct within_places *places, const struct trace *trace,
                       const struct sample *sample, bool inside);

/* Whether the leaders were on this path on one side only; if so, sets *inside. */
bool within_places_decide(const struct within_places *places, const struct trace *trace,
                          uint32_t context, bool *inside);
void within_places_free(struct within_places *places);

#endif
