#include "formats/base/directive_text.h"
#include "formats/base/order.h"
#include "report/analysis/profile/derive.h"
#include "report/analysis/profile/order.h"

/* A site of the tree that was entered. */
struct candidate {
	struct site site;
	const struct path *path;
};

static struct candidate describe(const struct profile *profile, const struct path *path)
{
	const struct region *region = path_region(profile->paths, path);
	struct pool *texts = &profile->trace->strings;
	union copy_detail copy = { .packed = role_is(path->role, HAS_VARIABLE) ? path->detail : 0 };
	struct site site = {
		.routine = profile->routine_rows[path_routine(path)],
		.line = path->own->line,
		.file = path->own->file,
		.name = region->name,
		.region = path->region,
		.traits = region->traits,
		.role = path->role,
		.direction = copy.direction,
		.origin = copy.origin,
		.paradigm = region->paradigm,
		.pageable = copy.host_memory != HOST_PINNED,
		.is_staged = copy.host_memory == HOST_STAGED,
		.variable = item_name(texts, pool_text(texts, copy.variable_plus_1 - 1)),
		.totals.min = UINT64_MAX,
	};

	return (struct candidate){ site, path };
}

static uint64_t regions_of(const struct path *path)
{
	const struct path *directive = enclosing_directive(path);

	return map_key(directive ? directive->region : TRACE_NONE, path->region);
}

static int compare_candidates(const void *a, const void *b)
{
	const struct candidate *x = a, *y = b;
	int order = compare_sites(&x->site, &y->site);

	return order ? order : ORDER(regions_of(x->path), regions_of(y->path));
}

static void list_sites(struct profile *profile, const struct tally *tally)
{
	VEC(struct candidate) candidates = { 0 };
	uint32_t *rows;

	while (profile->site_rows.count < profile->paths->sites.count)
		vec_push(&profile->site_rows, TRACE_NONE);
	rows = profile->site_rows.items;
	vec_each (entered, &tally->sites) {
		const struct path *path = tally->times.nodes.items[entered->node].path;

		if (path->site == TRACE_NONE || rows[path->site] != TRACE_NONE ||
		    profile->routine_rows[path_routine(path)] == TRACE_NONE)
			continue;
		rows[path->site] = candidates.count;
		vec_push(&candidates, describe(profile, path));
	}
	vec_sort(&candidates, compare_candidates);
	vec_each (candidate, &candidates)
		rows[candidate->path->site] = candidate - candidates.items;
	vec_each (candidate, &candidates) {
		const struct path *directive = enclosing_directive(candidate->path);

		candidate->site.directive = directive ? rows[directive->site] : TRACE_NONE;
		vec_push(&profile->sites, candidate->site);
	}
	vec_free(&candidates);
}

static struct site *site_at(struct profile *profile, const struct path *path)
{
	uint32_t row = path ? profile_site_of(profile, path->site) : TRACE_NONE;

	return row == TRACE_NONE ? NULL : &profile->sites.items[row];
}

/* The sites of one line stand together. */
static struct site *construct_beside(struct profile *profile, struct site *part)
{
	struct site *site = part, *first = profile->sites.items;

	while (site > first && site[-1].routine == part->routine && site[-1].line == part->line)
		site--;
	for (; site <= vec_last(&profile->sites) && site->routine == part->routine &&
	       site->line == part->line;
	     site++)
		if (site->role == REGION_COMPUTE && site->file == part->file)
			return site;
	return NULL;
}

/* Makes the data entry and exit of a compute construct steps of it, as they are with GCC. */
static void join_constructs(struct profile *profile)
{
	struct site *sites = profile->sites.items;

	vec_each (part, &profile->sites) {
		struct site *construct;

		if (part->directive != TRACE_NONE ||
		    !profile->paths->is_part_of_construct[part->region] ||
		    !(construct = construct_beside(profile, part)))
			continue;
		part->directive = construct - sites;
		figures_add_raw(&construct->figures, &part->figures);
		construct->totals.total += part->totals.total;
		construct->totals.min = construct->totals.max = NOT_MEASURED;
	}
	vec_each (site, &profile->sites)
		if (site->directive != TRACE_NONE &&
		    sites[site->directive].directive != TRACE_NONE &&
		    profile->paths->is_part_of_construct[sites[site->directive].region])
			site->directive = sites[site->directive].directive;
}

void sites_derive(struct profile *profile, const struct tally *tally)
{
	list_sites(profile, tally);
	vec_each (node, &tally->times.nodes) {
		struct figures figures = tally_figures(profile->paths, tally, node);
		struct site *site = site_at(profile, node->path);
		struct site *directive = site_at(profile, enclosing_directive(node->path));

		if (site && node->site != TRACE_NONE)
			site_totals_add(&site->totals, &tally->sites.items[node->site].totals);
		if (site)
			figures_add_raw(&site->figures, &figures);
		if (directive)
			figures_add_raw(&directive->figures, &figures);
	}
	join_constructs(profile);
	vec_each (site, &profile->sites) {
		if (!trace_tells(profile->trace, TELLS_ORDER) ||
		    site->totals.count == site->totals.untimed)
			site->totals.min = site->totals.max = NOT_MEASURED;
		if (site->role == REGION_COPY && profile->trace->lacks & LACKS_COPY_SIZES)
			site->totals.bytes = NOT_MEASURED;
	}
}
