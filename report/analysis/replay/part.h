/*
 * The replay under --within. The stack keeps every frame, so that paths stay whole, but subscribers
 * hear only of the events and spans inside, and the replay's `times` end up with only those.
 */
#ifndef ACCPROF_REPLAY_PART_H
#define ACCPROF_REPLAY_PART_H

#include "formats/input/within.h"
#include "report/analysis/replay/replay.h"

struct part {
	struct within_cursor cursor;
	struct replay *replay;
	bool hides; /* otherwise it only tells what is inside */
	bool is_off, has_begun;
	uint64_t roles;            /* that anybody subscribes to */
	uint64_t begin;            /* of the location's time, inside or not */
	uint64_t unclocked;        /* in the range, outside clocked regions */
	const struct path *opener; /* of the range, the latest time */
};

/* Reads the replay's location in place of input_read_location. part_free comes after `finish`. */
void part_read(struct replay *replay, struct input *input);

/* After the zones are settled: takes the samples outside off the replay's `times`. */
void part_drop_samples(const struct part *part);
void part_free(struct part *part); /* accepts NULL */

/* Whether the innermost open region is inside; always, without --within. */
static inline bool replay_is_inside(const struct replay *replay)
{
	return !replay->part || within_is_inside(&replay->part->cursor);
}

/* Whether time that waits for a sample is passed on, if a sample in that context claims it. */
static inline bool part_keeps_claim(const struct part *part, uint32_t context)
{
	return !part || !part->hides || part->cursor.rule != WITHIN_BY_PATH ||
	       within_names_context(part->cursor.within, context);
}

#endif
