#include "report/analysis/profile/rank.h"

#include <sys/param.h>

#include "report/analysis/profile/elapsed.h"

struct settlement {
	struct path_tree *tree;
	const struct profile_request *request;
	struct tally tally;
	struct routine_sums sums; /* `with_callees` holds only the time in others' kernels */
	bool sweeps;              /* there are journals */
};

static void settle_requests(struct collector *collectors, size_t count)
{
	struct requests **requests = mem_zeroed(count, sizeof(*requests));

	for (size_t i = 0; i < count; i++)
		requests[i] = &collectors[i].requests;
	requests_settle(requests, count);
	free(requests);
}

/* Exact for one location, and the best that can be said of totals laid end to end. */
static uint64_t elapsed_alone(const struct settlement *settlement, const struct routine_sum *sum)
{
	const uint64_t *of = sum->with_callees.of;

	if (sum->routine == settlement->tree->gpu_startup)
		return of[FIGURE_WALL];
	return MAX(of[FIGURE_WALL] - of[FIGURE_STARTUP], of[FIGURE_KERNEL] + of[FIGURE_COPY]);
}

static struct spread spread_of(uint64_t value, uint32_t place)
{
	return (struct spread){ value, value, value, 1, place };
}

static void add_load(struct settlement *settlement, const struct routine_sum *sum, uint32_t place)
{
	struct tally *tally = &settlement->tally;
	struct load load = { .routine = sum->routine,
		             .place = place,
		             .wall = sum->own.of[FIGURE_WALL],
		             .busy = figures_busy(&sum->own),
		             .kernel = sum->own.of[FIGURE_KERNEL],
		             .figures = TRACE_NONE };

	if (settlement->request->load_figures && !figures_are_empty(&sum->own)) {
		load.figures = tally->load_figures.count;
		vec_push(&tally->load_figures, sum->own);
	}
	if (load.wall || load.kernel || load.figures != TRACE_NONE)
		vec_push(&tally->loads, load);
}

static void add_thread_share(struct settlement *settlement, struct routine_sum *sum,
                             uint32_t location)
{
	struct figures *rank = &routine_sum(&settlement->sums, sum->routine)->own;
	struct spread busy = spread_of(figures_busy(&sum->own), location);
	uint64_t alone = elapsed_alone(settlement, sum);

	figures_add_raw(rank, &sum->own);
	routine_sum(&settlement->sums, sum->routine)->with_callees.of[FIGURE_DEVICE] +=
		figures_in_others_kernels(&sum->with_callees);
	if (!settlement->sweeps)
		rank->of[FIGURE_ELAPSED] = MAX(rank->of[FIGURE_ELAPSED], alone);
	if (sum->own.of[FIGURE_WALL])
		spread_add(&tally_extremes(&settlement->tally, sum->routine)->threads, &busy);
	sum->own.of[FIGURE_ELAPSED] = alone + figures_in_others_kernels(&sum->with_callees);
	if (settlement->request->loads == LOADS_PER_THREAD)
		add_load(settlement, sum, location);
}

static void add_location(struct settlement *settlement, struct collector *collector)
{
	struct tally *tally = &collector->tally;
	struct routine_sums sums = routine_sums_of(settlement->tree, tally);

	vec_each (sum, &sums.sums) {
		add_thread_share(settlement, sum, collector->location);
		if (tally->threads.count)
			tally->threads.items->mpi += sum->own.of[FIGURE_MPI];
	}
	tally_add(&settlement->tally, tally);
	routine_sums_free(&sums);
}

/* Samples do not say when a device routine ran, but it cannot have outlasted every caller. */
static void add_device_routines(struct routine_sums *sums)
{
	uint64_t longest = 0;

	vec_each (sum, &sums->sums)
		longest = MAX(longest, sum->own.of[FIGURE_ELAPSED]);
	vec_each (sum, &sums->sums)
		sum->own.of[FIGURE_ELAPSED] = MIN(
			sum->own.of[FIGURE_ELAPSED] + sum->with_callees.of[FIGURE_DEVICE], longest);
}

static void add_rank_share(struct settlement *settlement, const struct routine_sum *sum,
                           uint32_t process)
{
	struct routine_extremes *extremes = tally_extremes(&settlement->tally, sum->routine);

	extremes->elapsed = sum->own.of[FIGURE_ELAPSED];
	if (sum->own.of[FIGURE_WALL])
		extremes->ranks = spread_of(sum->own.of[FIGURE_WALL], process);
	if (settlement->request->loads == LOADS_PER_RANK)
		add_load(settlement, sum, process);
}

struct tally rank_settle(struct path_tree *tree, const struct profile_request *request,
                         struct collector *collectors, size_t count)
{
	uint32_t process = tree->trace->locations.items[collectors->location].process;
	struct settlement settlement = { .tree = tree,
		                         .request = request,
		                         .tally.ranks = 1,
		                         .sweeps = collectors->journals->overflow };

	settle_requests(collectors, count);
	for (size_t i = 0; i < count; i++) {
		if (i)
			path_times_continue_forks(&collectors[i].tally.times,
			                          &collectors->tally.times, tree);
		add_location(&settlement, &collectors[i]);
	}
	if (settlement.sweeps)
		elapsed_sweep(tree, collectors, count, &settlement.sums);
	add_device_routines(&settlement.sums);
	vec_each (sum, &settlement.sums.sums)
		add_rank_share(&settlement, sum, process);
	for (size_t i = 0; i < count; i++)
		collector_free(&collectors[i]);
	routine_sums_free(&settlement.sums);
	return settlement.tally;
}
