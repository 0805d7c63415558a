/* The call sites of MPI, from the profile, and the site that each path of the analysis is. */
#include <string.h>

#include "formats/base/order.h"
#include "report/analysis/waits/wait_analysis.h"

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
	struct mpi_site made = {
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

	/* A log has only the count and the time of each call, once. */
	if (site->totals.bytes == NOT_MEASURED) {
		made.time = site->totals.total;
		made.messages = made.bytes = NOT_MEASURED;
	}
	if (of[FIGURE_SENT] == NOT_MEASURED && of[FIGURE_RECEIVED] == NOT_MEASURED &&
	    of[FIGURE_COLLECTIVES] == NOT_MEASURED)
		made.messages = made.bytes = NOT_MEASURED;
	else if (measured_or_0(of[FIGURE_RECEIVED]) && of[FIGURE_BYTES_RECEIVED] == NOT_MEASURED)
		made.bytes = NOT_MEASURED;
	return made;
}

static uint64_t sum_of(uint64_t a, uint64_t b)
{
	return a == NOT_MEASURED || b == NOT_MEASURED ? NOT_MEASURED : a + b;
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
		last->messages = sum_of(last->messages, site->messages);
		last->bytes = sum_of(last->bytes, site->bytes);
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

static uint32_t find_site(const struct communication *result, const struct site *site)
{
	const struct mpi_site *found = NULL;

	if (site->role == REGION_MPI_CALL)
		found = bsearch((struct mpi_site[]){ site_of(site, 0) }, result->sites.items,
		                result->sites.count, sizeof(*found), compare_mpi_sites);
	return found && found->wait != NOT_MEASURED ? (uint32_t)(found - result->sites.items)
	                                            : TRACE_NONE;
}

void mpi_sites_list(struct wait_analysis *analysis)
{
	struct communication *result = analysis->result;
	size_t listed;

	vec_each (site, &analysis->profile->sites)
		if (site->role == REGION_MPI_CALL)
			vec_push(&result->sites,
			         site_of(site, result->has_waits ? 0 : NOT_MEASURED));
	merge_equal_sites(result);
	listed = result->sites.count;
	vec_each (line, &analysis->profile->lines)
		add_remainder(result, listed, line);
	vec_sort(&result->sites, compare_mpi_sites);
	analysis->mpi_sites = mem_zeroed(analysis->profile->sites.count, sizeof(uint32_t));
	for (size_t i = 0; i < analysis->profile->sites.count; i++)
		analysis->mpi_sites[i] = find_site(result, &analysis->profile->sites.items[i]);
}

uint32_t mpi_site_of(const struct wait_analysis *analysis, uint32_t path)
{
	const struct profile *profile = analysis->profile;
	uint32_t site = profile_site_of(profile, profile->paths->paths.items[path]->site);

	return site == TRACE_NONE ? TRACE_NONE : analysis->mpi_sites[site];
}
