#include "report/analysis/profile/rank.h"

#include <sys/param.h>

#include "report/analysis/profile/elapsed.h"

struct settlement {
	const struct attribution_rules *rules;
	const struct profile_request *request;
	struct tally *tally;
	struct routine_sums sums;
	struct union_sweep *sweep; /* NULL without journals */
	const struct tally *master;
	struct map forks; /* by region: the master's path of an OpenMP construct */
};

static void settle_requests(struct reading *readings, size_t count)
{
	struct requests **requests = mem_zeroed(count, sizeof(*requests));

	for (size_t i = 0; i < count; i++)
		requests[i] = &readings[i].requests;
	requests_settle(requests, count);
	free(requests);
}

/* Where a construct is reached by several paths, the workers go with the most frequent. */
static void find_forks(struct settlement *settlement)
{
	const struct tally *master = settlement->master;

	vec_each (path, &master->paths) {
		uint32_t known = map_get(&settlement->forks, path->region);

		if (path_role(settlement->rules->trace, path) == REGION_OMP_BODY &&
		    (known == MAP_ABSENT || path->entries > master->paths.items[known].entries))
			map_put(&settlement->forks, path->region, path - master->paths.items);
	}
}

/*
 * In other tools' traces a worker's paths begin at the parallel region. Returns a tally in which
 * they continue the master's.
 */
static struct tally *graft_worker(const struct settlement *settlement, const struct tally *worker,
                                  uint32_t *targets)
{
	struct tally *grafted = tally_new();

	vec_each (path, &worker->paths) {
		uint32_t fork = map_get(&settlement->forks, path->region);

		if (path->parent == PATH_ROOT && fork != MAP_ABSENT)
			targets[path - worker->paths.items] =
				tally_copy_path(grafted, settlement->master, fork);
	}
	tally_add(grafted, worker, targets);
	return grafted;
}

/* Exact for one location, and the best that can be said of totals laid end to end. */
static uint64_t elapsed_alone(const struct settlement *settlement, const struct routine_sum *sum)
{
	const uint64_t *of = sum->with_callees.of;

	if (sum->routine == settlement->rules->gpu_startup)
		return of[FIGURE_WALL];
	return MAX(of[FIGURE_WALL] - of[FIGURE_STARTUP], of[FIGURE_KERNEL] + of[FIGURE_COPY]);
}

static struct spread spread_of(uint64_t value, uint32_t place)
{
	return (struct spread){ value, value, value, 1, place };
}

static void add_load(struct settlement *settlement, const struct routine_sum *sum, uint32_t place)
{
	struct tally *tally = settlement->tally;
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
	if (!settlement->sweep)
		rank->of[FIGURE_ELAPSED] = MAX(rank->of[FIGURE_ELAPSED], alone);
	if (sum->own.of[FIGURE_WALL])
		spread_add(&tally_extremes(settlement->tally, sum->routine)->threads, &busy);
	sum->own.of[FIGURE_ELAPSED] = alone;
	if (settlement->request->loads == LOADS_PER_THREAD)
		add_load(settlement, sum, location);
}

static void add_reading(struct settlement *settlement, struct reading *reading)
{
	bool is_worker = settlement->forks.count && reading->tally != settlement->master;
	uint32_t *targets = is_worker ? tally_new_targets(reading->tally) : NULL;
	struct tally *grafted =
		is_worker ? graft_worker(settlement, reading->tally, targets) : NULL;
	const struct tally *tally = grafted ? grafted : reading->tally;
	struct attribution attribution;

	attribution_build(&attribution, settlement->rules, tally);
	vec_each (sum, &attribution.routines.sums) {
		add_thread_share(settlement, sum, reading->location);
		if (tally->threads.count)
			tally->threads.items->mpi += sum->own.of[FIGURE_MPI];
	}
	if (settlement->sweep)
		union_sweep_add(settlement->sweep, &reading->journal, &attribution, targets,
		                reading->tally->paths.count);
	if (tally != settlement->tally)
		tally_add(settlement->tally, tally, NULL);
	attribution_free(&attribution);
	tally_free(grafted);
	free(targets);
}

static void add_rank_share(struct settlement *settlement, const struct routine_sum *sum,
                           uint32_t process)
{
	struct routine_extremes *extremes = tally_extremes(settlement->tally, sum->routine);

	extremes->elapsed = sum->own.of[FIGURE_ELAPSED];
	if (sum->own.of[FIGURE_WALL])
		extremes->ranks = spread_of(sum->own.of[FIGURE_WALL], process);
	if (settlement->request->loads == LOADS_PER_RANK)
		add_load(settlement, sum, process);
}

struct tally *rank_settle(const struct attribution_rules *rules,
                          const struct profile_request *request, struct reading *readings,
                          size_t count)
{
	uint32_t process = rules->trace->locations.items[readings->location].process;
	struct settlement settlement = { .rules = rules,
		                         .request = request,
		                         .tally = count == 1 ? readings->tally : tally_new(),
		                         .master = readings->tally };

	settle_requests(readings, count);
	find_forks(&settlement);
	if (readings->journal.overflow)
		settlement.sweep = union_sweep_new();
	for (size_t i = 0; i < count; i++)
		add_reading(&settlement, &readings[i]);
	if (settlement.sweep)
		union_sweep_finish(settlement.sweep, &settlement.sums);
	vec_each (sum, &settlement.sums.sums)
		add_rank_share(&settlement, sum, process);
	settlement.tally->ranks = 1;
	if (count == 1)
		readings->tally = NULL;
	for (size_t i = 0; i < count; i++)
		reading_free(&readings[i]);
	routine_sums_free(&settlement.sums);
	map_free(&settlement.forks);
	return settlement.tally;
}
