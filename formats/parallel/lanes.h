/*
 * Turns many items into one stream of bytes, in parallel and in bounded memory, with a result that
 * does not depend on the number of threads or on their timing.
 *
 * A fixed number of lanes work on an item each. They take strict turns to hand over a block and to
 * take their next item, so the blocks of different items alternate in an order that the items alone
 * decide. `threads` limits how many lanes run at once.
 */
#ifndef ACCPROF_PARALLEL_LANES_H
#define ACCPROF_PARALLEL_LANES_H

#include <stdbool.h>

#include "formats/base/block.h"
#include "formats/base/error.h"

enum { LANE_COUNT = 8, LANE_BLOCK_SIZE = 256 << 10 };

struct lane {
	struct block block;
	unsigned number; /* below LANE_COUNT */
};

struct lanes_job {
	size_t items;
	unsigned threads;
	void (*work)(void *user, struct lane *lane, size_t item);
	/* Called by one lane at a time. After false, no further items are started. */
	bool (*deliver)(void *user, const struct block *block);
	void *user;
};

int lanes_run(const struct lanes_job *job, struct error *error);

void lane_hand_over(struct lane *lane);

/* Call wherever the stream may be interrupted by another item's bytes. */
static inline void lane_settle(struct lane *lane)
{
	if (lane->block.count >= LANE_BLOCK_SIZE)
		lane_hand_over(lane);
}

#endif
