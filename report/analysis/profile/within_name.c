#include "report/analysis/profile/within_name.h"

#include <string.h>

#include "formats/input/within.h"

enum { RANGES_LISTED = 8 };

static uint32_t find_range(const struct trace *trace, const char *name)
{
	vec_each (region, &trace->regions)
		if (region->role == REGION_RANGE && !strcmp(region->name, name))
			return region - trace->regions.items;
	return TRACE_NONE;
}

/* Those that resemble the name or, if none does, all. */
static void list_ranges(const struct trace *trace, const char *name, char *list, size_t size)
{
	struct map listed = { 0 };

	for (int any = 0; any < 2 && !listed.count; any++) {
		vec_each (region, &trace->regions) {
			struct suggestion typo = { .typed = name };
			size_t used = strlen(list);

			if (region->role != REGION_RANGE || listed.count > RANGES_LISTED ||
			    map_get(&listed, (uintptr_t)region->name) != MAP_ABSENT)
				continue;
			suggestion_offer(&typo, region->name);
			if (!any && !typo.best && !strcasestr(region->name, name))
				continue;
			map_put(&listed, (uintptr_t)region->name, true);
			snprintf(list + used, size - used,
			         listed.count > RANGES_LISTED ? "%s..." : "%s'%s'",
			         used ? ", " : "", region->name);
		}
	}
	map_free(&listed);
}

static int refuse_name(const struct input *input, struct error *error)
{
	struct error cause = *error;
	char ranges[256] = "";

	if (*input->within_name == '[')
		return error_set(error,
		                 "--within: %s is no routine or NVTX range of %s; name the "
		                 "routine above that row in accreport tree",
		                 input->within_name, input->path);
	list_ranges(input->trace, input->within_name, ranges, sizeof(ranges));
	return error_set(error, "--within, in %s: %s%s%s%s", input->path, cause.text,
	                 *ranges ? " (or an NVTX range: " : "", ranges, *ranges ? ")" : "");
}

/* Its time is known only as shares of kernels, which others launch. */
static bool runs_only_in_kernels(const struct trace *trace, uint32_t region)
{
	bool found = false;

	vec_each (context, &trace->contexts) {
		const struct context *root = context;

		if (context->region != region)
			continue;
		while (root->parent != TRACE_NONE)
			root = &trace->contexts.items[root->parent];
		if (trace->regions.items[root->region].role != REGION_KERNEL)
			return false;
		found = true;
	}
	return found;
}

static int choose_routine(struct input *input, struct profile *all, struct error *error)
{
	const char **labels, *label;
	uint32_t row;

	if (profile_find_routine(all, input->within_name, &row, error))
		return refuse_name(input, error);
	labels = profile_labels(all);
	label = labels[row];
	free(labels);
	if (runs_only_in_kernels(input->trace, all->routines.items[row].region))
		return error_set(error,
		                 "--within: %s runs only inside kernels; name a routine that "
		                 "launches them, or see its lines with accreport source",
		                 label);
	within_choose(input, all->routines.items[row].region, label);
	return 0;
}

const char *within_sentence(const struct profile *profile)
{
	if (!profile->within)
		return NULL;
	return pool_format(&profile->trace->strings,
	                   profile->within->is_range ? "Only within the range '%s'."
	                                             : "Only within %s and its callees.",
	                   profile->within->label);
}

int within_resolve(struct input *input, struct error *error)
{
	struct trace *trace = input->trace;
	struct profile *all;
	uint32_t range;
	int failed;

	if (!input->within_name)
		return 0;
	range = find_range(trace, input->within_name);
	if (range != TRACE_NONE && !trace_tells(trace, TELLS_ORDER))
		return error_set(error,
		                 "%s holds totals, which do not say what happened in the range "
		                 "'%s'; give --within a routine, or record without --summary",
		                 input->path, input->within_name);
	if (range != TRACE_NONE) {
		within_choose(input, range, input->within_name);
		return 0;
	}
	all = profile_new(trace, &(struct profile_request){ 0 });
	vec_each (region, &trace->regions)
		if (role_is(region->role, IS_ROUTINE))
			vec_push(&all->routines,
			         routine_of_region(region, region - trace->regions.items));
	failed = choose_routine(input, all, error);
	profile_free(all);
	return failed;
}
