#include "report/analysis/profile/derive.h"
#include "report/analysis/profile/order.h"

struct derivation {
	struct profile *profile;
	const struct attribution *attribution;
	const uint32_t *rows;
	struct map index;
	uint64_t *called; /* by path: the time of the routines called from its line */
};

static uint32_t row_at(const struct derivation *derivation, const struct position *position)
{
	return derivation->rows[attribution_routine(derivation->attribution, position)];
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
static void add_path(struct derivation *derivation, uint32_t path)
{
	const struct attribution *attribution = derivation->attribution;
	const struct placement *placement = &attribution->placements[path];
	struct figures figures = attribution_figures(attribution, path);
	uint64_t *called = derivation->called;

	figures.of[FIGURE_CALLS] = figures.of[FIGURE_SAMPLE_RUNS] = 0;
	figures.of[FIGURE_INCLUSIVE] = figures.of[FIGURE_WALL];
	if (!figures_are_empty(&figures))
		figures_add_raw(figures_at(derivation, &placement->own), &figures);
	if (placement->own.caller != TRACE_NONE)
		called[placement->own.caller] += figures.of[FIGURE_WALL];
	if (!called[path] || row_at(derivation, &placement->host) == TRACE_NONE)
		return;
	if (!attribution->calls.items[placement->host.call].recursive)
		figures_at(derivation, &placement->host)->of[FIGURE_INCLUSIVE] += called[path];
	if (placement->host.caller != TRACE_NONE)
		called[placement->host.caller] += called[path];
}

void lines_derive(struct profile *profile, const struct attribution *attribution,
                  const uint32_t *rows)
{
	size_t paths = attribution->tally->paths.count;
	struct derivation derivation = { profile, attribution, rows,
		                         .called = mem_zeroed(paths, sizeof(uint64_t)) };

	while (paths--)
		add_path(&derivation, paths);
	vec_sort(&profile->lines, compare_lines);
	map_free(&derivation.index);
	free(derivation.called);
}
