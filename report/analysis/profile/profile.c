#include "report/analysis/profile/profile.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

struct profile *profile_new(struct trace *trace, const struct profile_request *request)
{
	struct profile *profile = mem_zeroed(1, sizeof(*profile));

	profile->trace = trace;
	profile->request = *request;
	profile->files = mem_zeroed(1, sizeof(*profile->files));
	return profile;
}

void profile_free(struct profile *profile)
{
	if (!profile)
		return;
	path_tree_free(profile->paths);
	free(profile->routine_rows);
	vec_free(&profile->site_rows);
	vec_free(&profile->host_paths);
	vec_free(&profile->routines);
	vec_free(&profile->lines);
	vec_free(&profile->kernel_lines);
	vec_free(&profile->calls);
	vec_free(&profile->sites);
	vec_free(&profile->threads);
	vec_each (program, &profile->programs)
		vec_free(&program->rank_numbers);
	vec_free(&profile->programs);
	vec_free(&profile->shares);
	vec_free(&profile->loads);
	vec_free(&profile->load_figures);
	short_paths_free(profile->files);
	free(profile->files);
	free(profile);
}

struct routine routine_of_region(const struct region *region, uint32_t index)
{
	return (struct routine){ .name = region->name,
		                 .scope = region->scope,
		                 .file = region->file,
		                 .module = region->module,
		                 .line = region->line,
		                 .end_line = region->end_line,
		                 .region = index,
		                 .role = region->role,
		                 .language = region->language };
}

double routine_peers(const struct profile *profile, const struct routine *routine)
{
	if (profile->cohorts < 2 || !routine->mean)
		return profile->ranks_at_once;
	return (double)routine->ranks.sum / routine->mean;
}

const char *profile_fact(const struct profile *profile, const char *key)
{
	vec_each (fact, &profile->trace->facts)
		if (!strcmp(fact->key, key))
			return fact->value;
	return NULL;
}

double profile_longest_period(const struct profile *profile)
{
	const char *seconds = profile_fact(profile, "longest_period_s");

	return fmax(seconds ? strtod(seconds, NULL) * 1e9 : 0, profile->trace->sample_period);
}

bool routine_uses_openmp(const struct profile *profile, uint32_t routine)
{
	int own = 0, all = 0;

	vec_each (site, &profile->sites) {
		int vote = !role_is(site->role, IS_REQUEST)    ? 0
		           : site->paradigm == PARADIGM_OPENMP ? 1
		                                               : -1;

		all += vote;
		own += site->routine == routine ? vote : 0;
	}
	return (own ?: all) > 0;
}

const char *directive_word(enum region_role role)
{
	static const char *const words[REGION_ROLE_COUNT] = {
		[REGION_COMPUTE] = "compute",       [REGION_HOST_COMPUTE] = "host compute",
		[REGION_DATA_ENTER] = "data enter", [REGION_DATA_EXIT] = "data exit",
		[REGION_UPDATE] = "update",         [REGION_WAIT] = "wait",
		[REGION_OFFLOAD_API] = "call",
	};

	return words[role];
}

uint64_t profile_fixed_time(const struct profile *profile)
{
	uint64_t fixed = measured_or_0(profile->total.of[FIGURE_STARTUP]);

	vec_each (site, &profile->sites)
		if (site->traits & (TRAIT_STARTS_MPI | TRAIT_ENDS_RUNTIME))
			fixed += measured_or_0(site->totals.total);
	return fixed / profile->ranks_at_once;
}
