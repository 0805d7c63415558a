#include "report/analysis/advice/preemption.h"

struct latecomer {
	uint64_t preempted; /* of its worst thread; NOT_MEASURED if the rank was not selected */
	uint64_t caused;    /* summed over those that waited */
	uint32_t receivers;
};

struct latecomers {
	struct map by_rank;
	VEC(struct latecomer) all;
	uint64_t most_preempted;
};

/* Valid until the next call. */
static struct latecomer *find_latecomer(struct latecomers *latecomers, uint32_t rank)
{
	uint32_t index = map_index(&latecomers->by_rank, rank, &latecomers->all,
	                           (struct latecomer){ .preempted = NOT_MEASURED });

	return &latecomers->all.items[index];
}

static void add_threads(struct latecomers *latecomers, const struct advisor *advisor)
{
	const struct trace *trace = advisor->trace;

	vec_each (thread, &advisor->profile->threads) {
		uint32_t process = trace->locations.items[thread->location].process;
		uint64_t preempted = advisor->survey->preempted[thread->location];
		struct latecomer *late =
			find_latecomer(latecomers, trace->processes.items[process].rank);

		late->preempted = MAX(measured_or_0(late->preempted), preempted);
		latecomers->most_preempted = MAX(latecomers->most_preempted, preempted);
	}
}

/* Each moment without a core may have held up every rank that depends on this one. */
static double unexplained_share(const struct advisor *advisor, struct latecomers *latecomers,
                                const struct delay *delay)
{
	const struct latecomer *late = find_latecomer(latecomers, delay->late_rank);
	size_t dependants = delay->kind == DELAY_LATE_SENDER
	                            ? late->receivers
	                            : advisor->communication->ranks.count - 1;
	double preempted =
		late->preempted == NOT_MEASURED ? latecomers->most_preempted : late->preempted;
	double explained = preempted * MIN(MAX(dependants, 1), advisor->profile->ranks);

	return 1 - MIN(explained / MAX(late->caused, 1), 1);
}

uint64_t *delays_less_preemption(const struct advisor *advisor, enum delay_kind kind)
{
	const struct communication *communication = advisor->communication;
	uint64_t *times = mem_zeroed(communication->delays.count, sizeof(*times));
	struct latecomers latecomers = { 0 };

	if (advisor->survey)
		add_threads(&latecomers, advisor);
	vec_each (pair, &communication->pairs)
		find_latecomer(&latecomers, pair->from)->receivers++;
	vec_each (delay, &communication->delays)
		if (delay->kind == kind)
			find_latecomer(&latecomers, delay->late_rank)->caused += delay->time;
	vec_each (delay, &communication->delays)
		if (delay->kind == kind)
			times[delay - communication->delays.items] =
				delay->time * unexplained_share(advisor, &latecomers, delay);
	map_free(&latecomers.by_rank);
	vec_free(&latecomers.all);
	return times;
}

/* Totals do not say which thread was preempted, so then it is taken to be the slowest. */
struct spread spread_less_preemption(const struct advisor *advisor, const struct routine *routine,
                                     struct spread spread)
{
	uint64_t preempted = measured_or_0(routine->figures.of[FIGURE_PREEMPTED]);

	if (spread.sum < routine->threads.sum)
		preempted = preempted * ((double)spread.sum / routine->threads.sum);
	spread.sum -= MIN(spread.sum, preempted);
	if (advisor->survey && spread.largest < advisor->trace->locations.count)
		preempted = MIN(preempted, advisor->survey->preempted[spread.largest]);
	spread.max -= MIN(spread.max, preempted);
	return spread;
}

uint64_t floor_less_preemption(const struct advisor *advisor)
{
	const uint64_t *total = advisor->profile->total.of;
	double cpu = measured_or_0(total[FIGURE_CPU]);
	uint64_t preempted = measured_or_0(total[FIGURE_PREEMPTED]);

	return preempted ? MAX(advisor->floor * cpu / (cpu + preempted), LEAST_FLOOR)
	                 : advisor->floor;
}
