#include "report/analysis/profile/lanes.h"

#include "formats/base/order.h"
#include "report/analysis/profile/tally.h"

struct lane {
	struct interval latest; /* the life of its latest thread */
	uint64_t busy;
	uint32_t location;
};

int compare_thread_work(const void *left, const void *right)
{
	const struct thread_work *a = left, *b = right;

	return ORDER(a->routine, b->routine) ?: ORDER(a->life.begin, b->life.begin) ?: ORDER(a->location, b->location);
}

static bool follows(struct interval later, struct interval earlier)
{
	uint64_t shorter = MIN(later.end - later.begin, earlier.end - earlier.begin);

	return earlier.end <= later.begin + shorter / LINGERING_DIVISOR;
}

/* Lanes take turns, so the second thread of one team follows the second of the team before. */
struct spread spread_over_lanes(const struct thread_work *first, const struct thread_work *end)
{
	VEC(struct lane) lanes = { 0 };
	struct spread spread = { 0 };

	for (const struct thread_work *work = first; work < end; work++) {
		struct lane *chosen = NULL;

		vec_each (lane, &lanes)
			if (follows(work->life, lane->latest) &&
			    (!chosen || lane->latest.begin < chosen->latest.begin))
				chosen = lane;
		if (!chosen) {
			vec_push(&lanes, (struct lane){ .location = work->location });
			chosen = vec_last(&lanes);
		}
		chosen->latest = work->life;
		chosen->busy += work->busy;
	}
	vec_each (lane, &lanes)
		spread_add(&spread, &(struct spread){ lane->busy, lane->busy, lane->busy, 1,
		                                      lane->location });
	vec_free(&lanes);
	return spread;
}
