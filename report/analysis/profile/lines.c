#include "report/analysis/profile/derive.h"
#include "report/analysis/profile/order.h"

struct derivation {
	struct profile *profile;
	const struct tally *tally;
	struct map index;
	uint64_t *called; /* by path: the time of the routines called from its line */
};

static uint32_t row_at(const struct derivation *derivation, const struct position *position)
{
	return derivation->profile->routine_rows[position->call->routine];
}

static struct figures *figures_at(struct derivation *derivation, const struct position *position)
{
	struct profile *profile = derivation->profile;
	struct line wanted = { .routine = row_at(derivation, position),
		               .line = position->line,
		               .file = position->file };
	uint64_t key = map_hash(map_key(wanted.routine, wanted.line));
	uint32_t found;

	for (; (found = map_get(&derivation->index, key)) != MAP_ABSENT; key++)
		if (!compare_lines(&profile->lines.items[found], &wanted))
			return &profile->lines.items[found].figures;
	map_put(&derivation->index, key, profile->lines.count);
	vec_push(&profile->lines, wanted);
	return &vec_last(&profile->lines)->figures;
}

/* Its callees must have been added. */
static void add_path(struct derivation *derivation, const struct path *path)
{
	const struct tally *tally = derivation->tally;
	uint32_t node = map_get(&tally->times.index, path->index);
	uint64_t *called = derivation->called;
	struct figures figures = { 0 };

	if (node != MAP_ABSENT)
		figures = tally_figures(derivation->profile->paths, tally,
		                        &tally->times.nodes.items[node]);
	figures.of[FIGURE_CALLS] = figures.of[FIGURE_SAMPLE_RUNS] = 0;
	figures.of[FIGURE_INCLUSIVE] = figures.of[FIGURE_WALL];
	if (!figures_are_empty(&figures))
		figures_add_raw(figures_at(derivation, path->own), &figures);
	if (!path->on_device && !figures_are_empty(&figures))
		vec_push(&derivation->profile->host_paths,
		         (struct host_path){ path, figures.of[FIGURE_CPU] +
		                                           figures.of[FIGURE_PREEMPTED] });
	if (path->own->caller)
		called[path->own->caller->index] += figures.of[FIGURE_WALL];
	if (!called[path->index] || row_at(derivation, path->host) == TRACE_NONE)
		return;
	if (!path->host->call->recursive)
		figures_at(derivation, path->host)->of[FIGURE_INCLUSIVE] += called[path->index];
	if (path->host->caller)
		called[path->host->caller->index] += called[path->index];
}

void lines_derive(struct profile *profile, const struct tally *tally)
{
	size_t paths = profile->paths->paths.count;
	struct derivation derivation = { profile, tally,
		                         .called = mem_zeroed(paths, sizeof(uint64_t)) };

	while (paths--)
		add_path(&derivation, profile->paths->paths.items[paths]);
	vec_sort(&profile->lines, compare_lines);
	map_free(&derivation.index);
	free(derivation.called);
}
