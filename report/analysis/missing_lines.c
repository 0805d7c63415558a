#include "report/analysis/missing_lines.h"

#include "formats/base/text.h"
#include "formats/names/classes.h"

enum { LEAST_PERCENT = 1, MODULES_SHOWN = 3 };

struct lack {
	struct pool modules; /* their names */
	const struct routine *longest;
	uint64_t time;
	bool has_regions; /* their directives have no lines, however short they are on the host */
};

/* The finaliser notes why a module of the user's lacks lines. */
static bool has_cause(const struct profile *profile, const struct routine *routine,
                      const char *cause)
{
	char *key = mem_format(FACT_WITHOUT_LINES "%s", routine->module);
	const char *noted = profile_fact(profile, key);

	free(key);
	return noted && !strcmp(noted, cause);
}

static struct lack find_lack(const struct profile *profile, const char *cause)
{
	struct lack lack = { 0 };

	vec_each (routine, &profile->routines) {
		/* Folded routines that share a row have no line either, but their source is known.
		 */
		if (routine->role != REGION_USER || routine->line || *routine->file == '/' ||
		    !has_cause(profile, routine, cause))
			continue;
		pool_id(&lack.modules, file_name(routine->module));
		lack.longest = lack.longest ?: routine;
		lack.time += measured_or_0(routine->figures.of[FIGURE_WALL]);
		lack.has_regions |= measured_or_0(routine->figures.of[FIGURE_REGIONS]) > 0;
	}
	return lack;
}

static void warn_of(const struct profile *profile, const char *cause)
{
	uint64_t total = measured_or_0(profile->total.of[FIGURE_WALL]);
	struct lack lack = find_lack(profile, cause);
	struct trace *trace = profile->trace;
	struct cell_text share = real_text(UNIT_FRACTION, total ? (double)lack.time / total : 0);
	const char *modules = pool_list(&trace->strings, &lack.modules, MODULES_SHOWN, "and");
	bool matters = lack.has_regions || (lack.time && lack.time >= total / 100 * LEAST_PERCENT);

	if (matters && !strcmp(cause, CAUSE_STRIPPED))
		trace_warn(
			trace,
			"%s of the time is in stripped code (%s), which is shown as one row; build "
			"it with -g and do not strip it to see routines and lines.",
			share.text, modules);
	else if (matters)
		trace_warn(
			trace,
			"%s of the time is in code of %s that was built without -g, such as %s. It "
			"has no source lines, and inlined routines count as their callers; add -g, "
			"which does not slow it down.",
			share.text, modules, lack.longest->name);
	pool_free(&lack.modules);
}

void missing_lines_warn(const struct profile *profile)
{
	warn_of(profile, CAUSE_NO_DEBUG_INFO);
	warn_of(profile, CAUSE_STRIPPED);
}
