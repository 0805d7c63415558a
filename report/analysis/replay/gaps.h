/* Between replay.c, part.c and gaps.c, which makes spans of the time that waits for a sample. */
#ifndef ACCPROF_REPLAY_GAPS_H
#define ACCPROF_REPLAY_GAPS_H

#include "report/analysis/replay/replay.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): `each` is a declarator */
#define each_subscription(each, replay)                                                            \
	for (const struct subscription *each = (replay)->subscriptions;                            \
	     (each) < (replay)->subscriptions_end; (each)++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Tells the subscribers that have the callback. */
#define publish(replay, callback, ...)                                                             \
	each_subscription (each_, replay)                                                          \
		if (each_->calls.callback)                                                         \
	each_->calls.callback(each_->state, __VA_ARGS__)

static inline struct claim claim_of_context(struct replay *replay, uint32_t context)
{
	struct claim *recent = &replay->recent[context % RECENT_CONTEXTS];

	if (recent->context != context || !recent->node)
		*recent = (struct claim){ path_times_node(&replay->times,
			                                  path_of_context(replay->tree, context)),
			                  context };
	return *recent;
}

void replay_empty_batch(struct replay *replay);
void replay_advance(struct replay *replay, uint64_t time);

/* Adds it up without telling the subscribers, and returns its path. */
const struct path *replay_take_sample(struct replay *replay, const struct sample *sample);

static inline struct span *replay_next_span(struct replay *replay)
{
	if (replay->spans_end == replay->spans + SPAN_BATCH)
		replay_empty_batch(replay);
	return replay->spans_end++;
}

void gaps_make_room(struct replay *replay);

static inline void gaps_add(struct replay *replay, uint64_t end, const struct frame_state *in)
{
	if (replay->gaps.count == replay->gaps.capacity)
		gaps_make_room(replay);
	replay->gaps.items[replay->gaps.count++] =
		(struct gap){ replay->now, end, in->timed, in->zone };
}

/* The sample is in the innermost frame, on the path of `node`. */
void gaps_claim(struct replay *replay, const struct sample *sample, uint32_t node);

/* Gives the time that waits to the latest samples. */
void gaps_flush(struct replay *replay);

/* Forgets the time that waits for a sample. */
void gaps_drop(struct replay *replay);

/* At the end, only the time in zones is known without a sample. */
void gaps_finish(struct replay *replay);

#endif
