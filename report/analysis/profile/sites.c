#include "report/analysis/profile/derive.h"

#include "report/analysis/profile/order.h"

struct candidate {
	struct site site; /* `directive` is a path for now */
	uint32_t path, directive_region;
};

struct derivation {
	struct profile *profile;
	const struct attribution *attribution;
	uint32_t *by_path; /* the merged site, or TRACE_NONE */
};

static void describe_copy(const struct trace *trace, const struct path *path, struct site *site)
{
	union copy_detail detail = { .packed = path->detail };

	site->direction = detail.direction;
	site->origin = detail.origin;
	site->pageable = detail.pageable;
	if (detail.variable_plus_1)
		site->variable = pool_text(&trace->strings, detail.variable_plus_1 - 1);
}

static struct candidate describe(const struct attribution *attribution, const uint32_t *rows,
                                 const struct path_site *raw)
{
	const struct trace *trace = attribution->rules->trace;
	const struct path *paths = attribution->tally->paths.items, *path = &paths[raw->path];
	const struct placement *placement = &attribution->placements[raw->path];
	uint32_t directive = placement->directive == raw->path ? TRACE_NONE : placement->directive;
	struct candidate candidate = {
		.site = { .routine = rows[attribution_routine(attribution, &placement->own)],
		          .line = placement->own.line,
		          .file = placement->own.file,
		          .name = trace->regions.items[path->region].name,
		          .region = path->region,
		          .role = path_role(trace, path),
		          .variable = "",
		          .directive = directive,
		          .totals = raw->totals },
		.path = raw->path,
		.directive_region = directive == TRACE_NONE ? TRACE_NONE : paths[directive].region,
	};

	if (candidate.site.role == REGION_COPY)
		describe_copy(trace, path, &candidate.site);
	return candidate;
}

static int compare_candidates(const void *a, const void *b)
{
	const struct candidate *x = a, *y = b;
	uint64_t x_key = map_key(x->directive_region, x->site.region);
	uint64_t y_key = map_key(y->directive_region, y->site.region);
	int order = compare_sites(&x->site, &y->site);

	return order ? order : (x_key > y_key) - (x_key < y_key);
}

static void merge_candidates(struct derivation *derivation, const uint32_t *rows)
{
	const struct attribution *attribution = derivation->attribution;
	const struct tally *tally = attribution->tally;
	struct profile *profile = derivation->profile;
	VEC(struct candidate) candidates = { 0 };

	vec_each (raw, &tally->sites) {
		if (!role_is(path_role(profile->trace, &tally->paths.items[raw->path]),
		             IS_HOST_SITE | IS_GPU_WORK))
			continue;
		vec_push(&candidates, describe(attribution, rows, raw));
		if (vec_last(&candidates)->site.routine == TRACE_NONE)
			candidates.count--;
	}
	vec_sort(&candidates, compare_candidates);
	vec_each (candidate, &candidates) {
		if (candidate == candidates.items || compare_candidates(candidate - 1, candidate))
			vec_push(&profile->sites, candidate->site);
		else
			site_totals_add(&vec_last(&profile->sites)->totals,
			                &candidate->site.totals);
		derivation->by_path[candidate->path] = profile->sites.count - 1;
	}
	vec_free(&candidates);
}

static void add_to_site(struct derivation *derivation, uint32_t path, const struct figures *figures)
{
	uint32_t site = derivation->by_path[path];

	if (site != TRACE_NONE)
		figures_add_raw(&derivation->profile->sites.items[site].figures, figures);
}

static void add_figures(struct derivation *derivation, uint32_t path)
{
	const struct attribution *attribution = derivation->attribution;
	const struct placement *placements = attribution->placements;
	struct figures figures = attribution_figures(attribution, path);
	uint32_t directive = placements[path].directive;

	if (path != directive)
		add_to_site(derivation, path, &figures);
	if (directive != TRACE_NONE)
		add_to_site(derivation, directive, &figures);
}

void sites_derive(struct profile *profile, const struct attribution *attribution,
                  const uint32_t *rows)
{
	struct derivation derivation = { profile, attribution,
		                         tally_new_targets(attribution->tally) };

	derivation.by_path[PATH_ROOT] = TRACE_NONE;
	merge_candidates(&derivation, rows);
	for (uint32_t path = 0; path < attribution->tally->paths.count; path++)
		add_figures(&derivation, path);
	vec_each (site, &profile->sites) {
		if (site->directive != TRACE_NONE)
			site->directive = derivation.by_path[site->directive];
		if (profile->trace->summary || site->totals.count == site->totals.untimed)
			site->totals.min = site->totals.max = NOT_MEASURED;
	}
	free(derivation.by_path);
}
