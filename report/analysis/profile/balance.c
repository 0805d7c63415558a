/* From the spreads within each cohort to those of a routine. */
#include <math.h>

#include "formats/base/order.h"
#include "report/analysis/profile/tally.h"

double cohort_threads(const struct cohort_share *share)
{
	/* A rank that never ran it has an idle thread; a pool's size says nothing. */
	return share->threads.count + (share->peers - MIN(share->ranks.count, share->peers));
}

/* Cohorts that overlap in time. */
struct stage {
	struct cohort_share all;
	uint64_t reach;
};

static void join_stage(struct stage *stage, const struct cohort_share *share)
{
	stage->reach = MAX(stage->reach, share->life.end);
	stage->all.elapsed = MAX(stage->all.elapsed, share->elapsed);
	stage->all.peers += share->ranks.count ? share->peers : 0;
	spread_add(&stage->all.ranks, &share->ranks);
	spread_add(&stage->all.threads, &share->threads);
}

/* What comes later adds to the time, and not to the number of those who share it. */
static void append_spread(struct spread *sum, const struct spread *later, uint64_t *longest)
{
	if (later->count && (!sum->count || later->max > *longest)) {
		sum->largest = later->largest;
		*longest = later->max;
	}
	sum->min += later->min;
	sum->max += later->max;
	sum->sum += later->sum;
	sum->count = MAX(sum->count, later->count);
}

struct folding {
	struct balance balance;
	struct stage stage;
	uint64_t longest_rank, longest_thread;
};

static void end_stage(struct folding *folding)
{
	struct cohort_share *all = &folding->stage.all;
	struct balance *balance = &folding->balance;

	if (all->ranks.count < all->peers)
		all->ranks.min = 0;
	balance->elapsed += all->elapsed;
	balance->mean += all->ranks.sum / MAX(all->peers, 1);
	append_spread(&balance->ranks, &all->ranks, &folding->longest_rank);
	append_spread(&balance->threads, &all->threads, &folding->longest_thread);
	folding->stage = (struct stage){ 0 };
}

static bool is_of(const struct cohort_share *share, uint32_t program)
{
	return program == TRACE_NONE || share->program == program;
}

/* Of all the thread time that it held, the share that even work within each cohort would free. */
static double imbalance_of(const struct cohort_share *first, size_t count, uint32_t program)
{
	double lost = 0, held = 0;
	bool can_be_uneven = false;

	for (const struct cohort_share *share = first; share < first + count; share++) {
		double threads = cohort_threads(share);

		if (!is_of(share, program))
			continue;
		can_be_uneven |= share->threads.max && threads >= 2;
		lost += threads * share->threads.max - share->threads.sum;
		held += fmax(threads * share->threads.max, share->ranks.sum);
	}
	return can_be_uneven ? lost / held : NAN;
}

struct balance routine_balance(const struct profile *profile, const struct routine *routine,
                               uint32_t program)
{
	const struct cohort_share *first = routine_shares(profile, routine);
	struct folding folding = { 0 };

	for (size_t i = 0; i < routine->share_count; i++) {
		if (!is_of(&first[i], program))
			continue;
		if (first[i].life.begin >= folding.stage.reach && folding.stage.reach)
			end_stage(&folding);
		join_stage(&folding.stage, &first[i]);
	}
	end_stage(&folding);
	folding.balance.imbalance = imbalance_of(first, routine->share_count, program);
	return folding.balance;
}
