/* The call sites of MPI, from the profile, and the site that each path of the analysis is. */
#include <string.h>

#include "formats/base/order.h"
#include "report/analysis/profile/attribution.h"
#include "report/analysis/waits/analysis.h"

#define OTHER_CALL "[other]"

static int compare_places(const void *a, const void *b)
{
	const struct mpi_site *x = a, *y = b;
	int order =
		x->routine != y->routine ? ORDER(x->routine, y->routine) : strcmp(x->file, y->file);

	return order ? order : ORDER(x->line, y->line);
}

static int compare_mpi_sites(const void *a, const void *b)
{
	const struct mpi_site *x = a, *y = b;
	int order = compare_places(x, y);

	return order ? order : strcmp(x->call, y->call);
}

static struct mpi_site site_of(const struct site *site, uint64_t wait)
{
	const uint64_t *of = site->figures.of;

	return (struct mpi_site){
		.routine = site->routine,
		.line = site->line,
		.file = site->file,
		.call = site->name,
		.calls = site->totals.count,
		.time = measured_or_0(of[FIGURE_MPI]),
		.wait = wait,
		.messages = measured_or_0(of[FIGURE_SENT]) + measured_or_0(of[FIGURE_RECEIVED]),
		.bytes = measured_or_0(of[FIGURE_BYTES_SENT]) +
		         measured_or_0(of[FIGURE_BYTES_RECEIVED]) +
		         measured_or_0(of[FIGURE_COLLECTIVE_BYTES]) + site->totals.bytes,
	};
}

/* The profile tells apart a call inside a directive and the same call outside. */
static void merge_equal_sites(struct communication *result)
{
	size_t kept = 0;

	vec_sort(&result->sites, compare_mpi_sites);
	vec_each (site, &result->sites) {
		struct mpi_site *last = kept ? &result->sites.items[kept - 1] : NULL;

		if (!last || compare_mpi_sites(last, site)) {
			result->sites.items[kept++] = *site;
			continue;
		}
		last->calls += site->calls;
		last->time += site->time;
		last->messages += site->messages;
		last->bytes += site->bytes;
	}
	result->sites.count = kept;
}

/*
 * The time that a line spent in MPI outside its recorded calls. It goes to the line's poll, whose
 * successes take no time, or else to a site of its own. `listed` sites are in order.
 */
static void add_remainder(struct communication *result, size_t listed, const struct line *line)
{
	struct mpi_site rest = { .routine = line->routine,
		                 .line = line->line,
		                 .file = line->file,
		                 .call = OTHER_CALL,
		                 .calls = NOT_MEASURED,
		                 .time = measured_or_0(line->figures.of[FIGURE_MPI]),
		                 .wait = NOT_MEASURED };
	struct mpi_site *first = result->sites.items, *poll = NULL, *site = NULL;

	if (rest.time && listed)
		site = bsearch(&rest, first, listed, sizeof(*first), compare_places);
	while (site && site > first && !compare_places(site - 1, &rest))
		site--;
	for (; site && site < first + listed && !compare_places(site, &rest); site++) {
		rest.time -= MIN(site->time, rest.time);
		if (!site->time)
			poll = site;
	}
	if (rest.time && poll) {
		poll->time = rest.time;
		poll->wait = NOT_MEASURED;
	} else if (rest.time) {
		vec_push(&result->sites, rest);
	}
}

void mpi_sites_list(struct analysis *analysis)
{
	struct communication *result = analysis->result;
	size_t listed;

	vec_each (site, &analysis->profile->sites)
		if (site->role == REGION_MPI_CALL)
			vec_push(&result->sites,
			         site_of(site, result->has_events ? 0 : NOT_MEASURED));
	merge_equal_sites(result);
	listed = result->sites.count;
	vec_each (line, &analysis->profile->lines)
		add_remainder(result, listed, line);
	vec_sort(&result->sites, compare_mpi_sites);
}

static uint32_t find_site(const struct analysis *analysis, const struct attribution *attribution,
                          uint32_t index)
{
	const struct path *path = &analysis->paths->paths.items[index];
	const struct position *position = &attribution->placements[index].own;
	const struct mpi_site *first = analysis->result->sites.items, *found;
	struct mpi_site wanted = { .line = position->line, .file = position->file };

	if (path_role(analysis->trace, path) != REGION_MPI_CALL)
		return TRACE_NONE;
	wanted.routine =
		analysis->routine_of_region[attribution->calls.items[position->call].routine];
	wanted.call = analysis->trace->regions.items[path->region].name;
	found = bsearch(&wanted, first, analysis->result->sites.count, sizeof(*first),
	                compare_mpi_sites);
	return found && found->wait != NOT_MEASURED ? (uint32_t)(found - first) : TRACE_NONE;
}

void mpi_sites_place(struct analysis *analysis)
{
	struct attribution_rules rules =
		attribution_rules(analysis->trace, analysis->profile->request.libraries);
	size_t count = analysis->paths->paths.count;
	struct attribution attribution;

	analysis->routine_of_region = attribution_rows(&rules, analysis->profile);
	attribution_build(&attribution, &rules, analysis->paths);
	analysis->site_of_path = mem_resize(NULL, count, sizeof(*analysis->site_of_path));
	for (uint32_t i = 0; i < count; i++)
		analysis->site_of_path[i] = find_site(analysis, &attribution, i);
	attribution_free(&attribution);
}
