/*
 * The processes of a host share a clock. Other clocks start out aligned by the date. Then each
 * in turn gets the straight line of corrections that keeps every cause before its effect.
 */
#include "record/finalise/clocks.h"

#include <math.h>
#include <string.h>

#include "formats/base/order.h"

#define DRIFT_MAX 0.05
#define SEARCH_STEPS 60
#define ROUNDS_MAX 8
/* Drift is assumed only as far as it is needed to leave messages this much time. */
#define COMFORT_NS 5000.0
/* Where the messages leave more room than this, the date is the better guide. */
#define DATE_ERROR_NS 1e6

struct clock {
	const struct spool_header *header; /* of its first process */
	int64_t by_date;                   /* the offset that the dates give */
	double offset, drift;              /* further corrections, from the header's `begin` on */
	double room; /* by how much it could be moved: negative if it cannot be right */
	bool placed;
	VEC(const struct precedence *) precedences;
};

/* At that time the correction must be at least, or at most, that value. */
struct bound {
	double time, value;
};

struct alignment {
	VEC(struct clock) clocks;
	VEC(struct bound) lower, upper; /* of the clock being placed */
};

struct range {
	double low, high;
};

static uint64_t date_of_zero(const struct spool_header *header)
{
	return header->first_clocks.realtime - header->first_clocks.monotonic;
}

/*
 * Containers on one machine have its boot id, and so do copies of a running virtual machine. Their
 * clocks are one only if the dates agree too. On one host the date may have been set meanwhile.
 */
static bool share_clock(const struct spool_header *a, const struct spool_header *b)
{
	if (strcmp(a->boot_id, b->boot_id) != 0 || a->time_namespace != b->time_namespace)
		return false;
	return !strcmp(a->host, b->host) ||
	       (*a->boot_id &&
	        fabs((double)(int64_t)(date_of_zero(a) - date_of_zero(b))) < DATE_ERROR_NS);
}

/* The latest first, as neighbouring ranks mostly share a host. */
static uint32_t clock_of(struct alignment *alignment, const struct spool_header *header)
{
	const struct spool_header *first =
		alignment->clocks.count ? alignment->clocks.items[0].header : header;

	for (size_t i = alignment->clocks.count; i-- > 0;)
		if (share_clock(alignment->clocks.items[i].header, header))
			return i;
	vec_push(&alignment->clocks,
	         (struct clock){ .header = header,
	                         .by_date = (int64_t)(date_of_zero(header) - date_of_zero(first)),
	                         .room = INFINITY });
	return alignment->clocks.count - 1;
}

static double age(const struct clock *clock, uint64_t time)
{
	return (double)(int64_t)(time - clock->header->begin);
}

/* Turns the precedences between a clock and those already placed into bounds. */
static void find_bounds(struct alignment *alignment, const struct clock *clock)
{
	alignment->lower.count = alignment->upper.count = 0;
	vec_each (entry, &clock->precedences) {
		bool is_effect = &alignment->clocks.items[(*entry)->effect.clock] == clock;
		struct instant own = is_effect ? (*entry)->effect : (*entry)->cause;
		struct instant far = is_effect ? (*entry)->cause : (*entry)->effect;
		const struct clock *other = &alignment->clocks.items[far.clock];
		int64_t apart = (int64_t)(far.time + other->by_date - own.time - clock->by_date);
		struct bound bound = { age(clock, own.time),
			               (double)apart + other->offset +
			                       other->drift * age(other, far.time) };

		if (other->placed && is_effect)
			vec_push(&alignment->lower, bound);
		else if (other->placed)
			vec_push(&alignment->upper, bound);
	}
}

static struct range offsets_for(const struct alignment *alignment, double drift)
{
	struct range range = { -INFINITY, INFINITY };

	vec_each (bound, &alignment->lower)
		range.low = MAX(range.low, bound->value - drift * bound->time);
	vec_each (bound, &alignment->upper)
		range.high = MIN(range.high, bound->value - drift * bound->time);
	return range;
}

static double room_for(const struct alignment *alignment, double drift)
{
	struct range range = offsets_for(alignment, drift);

	return (range.high - range.low) / 2;
}

/* The room is concave in the drift: find its peak, then go back towards no drift while it lasts. */
static double find_drift(const struct alignment *alignment)
{
	double low = -DRIFT_MAX, high = DRIFT_MAX, wanted;

	if (room_for(alignment, 0) >= COMFORT_NS)
		return 0;
	for (int step = 0; step < SEARCH_STEPS; step++) {
		double third = (high - low) / 3;

		if (room_for(alignment, low + third) < room_for(alignment, high - third))
			low += third;
		else
			high -= third;
	}
	wanted = MIN(room_for(alignment, high), COMFORT_NS);
	wanted -= fabs(wanted) / 10;
	if (room_for(alignment, 0) >= wanted)
		return 0;
	low = 0;
	for (int step = 0; step < SEARCH_STEPS; step++)
		*(room_for(alignment, (low + high) / 2) >= wanted ? &high : &low) =
			(low + high) / 2;
	return high;
}

static void place(struct alignment *alignment, struct clock *clock)
{
	struct range range;

	find_bounds(alignment, clock);
	clock->drift = find_drift(alignment);
	range = offsets_for(alignment, clock->drift);
	clock->room = (range.high - range.low) / 2;
	if (clock->room <= DATE_ERROR_NS)
		clock->offset = (range.low + range.high) / 2;
	else
		clock->offset = MIN(MAX(0, range.low + COMFORT_NS), range.high - COMFORT_NS);
	clock->placed = true;
}

/* Outwards from the first clock, so that each is placed against neighbours that are. */
static void place_all(struct alignment *alignment)
{
	struct clock *clocks = alignment->clocks.items;
	VEC(uint32_t) queue = { 0 };

	for (uint32_t seed = 0; seed < alignment->clocks.count; seed++) {
		if (clocks[seed].placed)
			continue;
		clocks[seed].placed = true;
		queue.count = 0;
		vec_push(&queue, seed);
		for (size_t next = 0; next < queue.count; next++) {
			uint32_t own = queue.items[next];

			vec_each (entry, &clocks[own].precedences) {
				uint32_t far = (*entry)->cause.clock ^ (*entry)->effect.clock ^ own;

				if (!clocks[far].placed) {
					place(alignment, &clocks[far]);
					vec_push(&queue, far);
				}
			}
		}
	}
	vec_free(&queue);
}

/* The most by which an effect still comes before its cause; negative if none does. */
static double worst_violation(struct alignment *alignment)
{
	double worst = -INFINITY;

	vec_each (clock, &alignment->clocks) {
		find_bounds(alignment, clock);
		worst = MAX(worst, offsets_for(alignment, clock->drift).low - clock->offset);
	}
	return worst;
}

static void report(const struct alignment *alignment, double violation, struct trace *run)
{
	double residual = MAX(violation, 0);

	for (size_t i = 1; i < alignment->clocks.count; i++)
		residual = MAX(residual, alignment->clocks.items[i].room);
	trace_set_fact(run, "clocks", "%zu, aligned by %s", alignment->clocks.count,
	               isinf(residual) ? "the hosts' dates" : "MPI messages and collectives");
	if (!isinf(residual))
		trace_set_fact(run, "clock_residual_s", "%.9f", residual / 1e9);
	if (violation > 0)
		trace_warn(
			run,
			"The hosts' clocks do not run evenly: a message may seem to arrive up to "
			"%.0f us before it was sent.",
			ceil(violation / 1e3));
}

static void refine(struct alignment *alignment, const precedence_list *precedences,
                   struct trace *run)
{
	double violation;

	vec_each (precedence, precedences) {
		vec_push(&alignment->clocks.items[precedence->cause.clock].precedences, precedence);
		vec_push(&alignment->clocks.items[precedence->effect.clock].precedences,
		         precedence);
	}
	place_all(alignment);
	violation = worst_violation(alignment);
	for (int round = 0; round < ROUNDS_MAX && violation > 0; round++) {
		for (size_t i = 1; i < alignment->clocks.count; i++)
			place(alignment, &alignment->clocks.items[i]);
		violation = worst_violation(alignment);
	}
	report(alignment, violation, run);
}

void clocks_align(const struct process_table *table, struct archive_part *parts, struct trace *run)
{
	uint32_t *clocks = mem_zeroed(table->kept, sizeof(*clocks));
	precedence_list precedences = { 0 };
	struct alignment alignment = { 0 };

	for (size_t i = 0; i < table->kept; i++)
		clocks[i] = clock_of(&alignment, &table->processes.items[i].header);
	if (alignment.clocks.count > 1) {
		causality_find(table, clocks, &precedences);
		refine(&alignment, &precedences, run);
	}
	for (size_t i = 0; i < table->kept; i++) {
		const struct clock *clock = &alignment.clocks.items[clocks[i]];

		parts[i].offset = (int64_t)((uint64_t)clock->by_date + llround(clock->offset));
		parts[i].drift = clock->drift;
		parts[i].reference = clock->header->begin;
	}
	vec_each (clock, &alignment.clocks)
		vec_free(&clock->precedences);
	vec_free(&alignment.clocks);
	vec_free(&alignment.lower);
	vec_free(&alignment.upper);
	vec_free(&precedences);
	free(clocks);
}
