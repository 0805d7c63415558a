#include "report/analysis/replay/gaps.h"

#include <string.h>
#include <sys/param.h>

#include "report/analysis/replay/part.h"

/* Where samples stay away for so many gaps, the last one goes on standing for them. */
enum { GAPS_MAX = 1 << 16 };

static uint32_t parent_context(const struct replay *replay, uint32_t context)
{
	return context == TRACE_NONE ? TRACE_NONE : replay->trace->contexts.items[context].parent;
}

/* The innermost of a gap or a frame. Constructs count only if the samples tell their sides. */
#define ZONE_OF(replay, in) ((replay)->zones.knows_sides ? (in)->zone : (in)->timed)

/* A zone has exact edges, so no sample stands for time on the other side of one. */
static inline struct claim latest_claim(struct replay *replay, uint32_t timed)
{
	uint32_t context;

	if (timed == TRACE_NONE)
		return replay->outside;
	context = map_get(&replay->inside, timed);
	return claim_of_context(replay,
	                        context != MAP_ABSENT ? context : parent_context(replay, timed));
}

static struct weights stretched(struct weights time, uint64_t length)
{
	uint64_t total = MAX(weights_total(&time), 1);
	uint64_t blocked = (unsigned __int128)time.blocked * length / total;
	uint64_t preempted = (unsigned __int128)time.preempted * length / total;

	return (struct weights){ length - blocked - preempted, blocked, preempted };
}

static inline void publish_gap(struct replay *replay, const struct gap *gap, struct weights time)
{
	struct claim claim = latest_claim(replay, ZONE_OF(replay, gap));
	struct span *span;

	if (!part_keeps_claim(replay->part, claim.context))
		return;
	if (replay->spans_by_clock)
		time = stretched(time, gap->end - gap->begin);
	span = replay_next_span(replay);
	span->begin = gap->begin;
	span->end = gap->end;
	span->path = replay->times.nodes.items[claim.node].path;
	span->node = claim.node;
	span->context = claim.context;
	span->sampled = true;
	span->sampled_at = replay->now;
	span->idle = claim.context == TRACE_NONE;
	span->time =
		span->idle ? (struct weights){ 0 } : path_classify(replay->tree, span->path, time);
}

/* Shares the weights out over so much of the oldest gaps, which are then gone. */
static void publish_first(struct replay *replay, uint64_t length, struct weights left)
{
	struct gap *gap = replay->gaps.items;

	do {
		struct gap part = *gap;
		uint64_t own = MIN(gap->end - gap->begin, length);

		gap->begin = part.end = part.begin + own;
		publish_gap(replay, &part,
		            own == length ? left : weights_take(&left, (double)own / length));
		length -= own;
		gap += gap->begin == gap->end;
	} while (length);
	replay->gaps.count -= gap - replay->gaps.items;
	memmove(replay->gaps.items, gap, replay->gaps.count * sizeof(*gap));
}

static void release_held(struct replay *replay, bool is_shared)
{
	if (replay->held.length)
		publish_first(replay, is_shared ? replay->held.weight : replay->held.length,
		              replay->held.weights);
	replay->held.length = 0;
}

void gaps_drop(struct replay *replay)
{
	release_held(replay, false);
	replay->gaps.count = 0;
}

void gaps_flush(struct replay *replay)
{
	release_held(replay, false);
	vec_each (gap, &replay->gaps)
		publish_gap(replay, gap, (struct weights){ 0 });
	replay->gaps.count = 0;
}

void gaps_make_room(struct replay *replay)
{
	if (replay->gaps.count >= GAPS_MAX)
		gaps_flush(replay);
	vec_reserve(&replay->gaps, replay->gaps.count + 1);
}

/* A sample is written when it is taken, but may settle time from before the latest edge. */
static void remember(struct replay *replay, const struct sample *sample, struct claim claim)
{
	const struct path *path = replay->times.nodes.items[claim.node].path;
	uint32_t zone;

	for (const struct frame *frame = replay->top;
	     (zone = ZONE_OF(replay, &frame->state)) != TRACE_NONE; frame--)
		if (zone == frame->state.timed ||
		    (sample->side == SIDE_INSIDE &&
		     zone_may_hold(path_of_context(replay->tree, zone), path)))
			break;
	if (zone != TRACE_NONE && !sample->idle)
		map_put(&replay->inside, zone, sample->context);
	else if (zone == TRACE_NONE && sample->side != SIDE_INSIDE)
		replay->outside = claim;
}

/* Until a sample falls outside the zones, that time is the caller's, or the construct's routine's.
 */
static struct claim claim_around(struct replay *replay, uint32_t zone)
{
	uint32_t routine = parent_context(replay, zone);
	bool is_call = path_of_context(replay->tree, zone)->role == REGION_TIMED_CALL;

	return claim_of_context(replay, is_call ? parent_context(replay, routine) : routine);
}

static uint64_t gaps_length(const struct replay *replay)
{
	uint64_t length = 0;

	vec_each (gap, &replay->gaps)
		length += gap->end - gap->begin;
	return length;
}

void gaps_claim(struct replay *replay, const struct sample *sample, uint32_t node)
{
	struct claim claim = { node, sample->idle ? TRACE_NONE : sample->context };
	struct weights left = sample->idle ? (struct weights){ 0 } : sample->weights;
	uint32_t timed = ZONE_OF(replay, &replay->top->state);
	uint64_t length, weight = weights_total(&sample->weights);

	/* This one has its own gaps' weight, and most of what the held one lacks. */
	if (replay->held.length)
		release_held(replay, weight + (replay->held.length + replay->held.weight) / 2 >=
		                             gaps_length(replay));
	remember(replay, sample, claim);
	if (replay->outside.context == TRACE_NONE && timed != TRACE_NONE)
		replay->outside = claim_around(replay, timed);
	else if (replay->outside.context == TRACE_NONE && sample->side == SIDE_INSIDE)
		replay->outside = claim;
	if (!replay->gaps.count)
		gaps_add(replay, replay->now, &replay->top->state);
	length = gaps_length(replay);
	if (weight && weight < length - length / 8)
		replay->held = (__typeof__(replay->held)){ length, weight, left };
	else
		publish_first(replay, length, left);
}

void gaps_finish(struct replay *replay)
{
	release_held(replay, false);
	vec_each (gap, &replay->gaps)
		if (ZONE_OF(replay, gap) != TRACE_NONE)
			publish_gap(replay, gap, (struct weights){ 0 });
	vec_free(&replay->gaps);
	map_free(&replay->inside);
}
