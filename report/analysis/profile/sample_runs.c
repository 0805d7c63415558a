#include "report/analysis/profile/sample_runs.h"

void sample_runs_count(struct sample_runs *runs, const struct trace *trace, struct tally *tally,
                       uint32_t path)
{
	struct path *paths = tally->paths.items;
	size_t shared = runs->routines.count;

	if (path == runs->path)
		return;
	for (runs->path = path; path != PATH_ROOT; path = paths[path].parent)
		if (role_is(trace->regions.items[paths[path].region].role, IS_ROUTINE))
			vec_push(&runs->chain, path);
	vec_reserve(&runs->routines, runs->chain.count);
	runs->routines.count = runs->chain.count;
	for (size_t depth = 0; runs->chain.count; depth++) {
		struct path *frame = &paths[runs->chain.items[--runs->chain.count]];

		if (depth < shared && runs->routines.items[depth] == frame->region)
			continue;
		shared = 0;
		frame->sample_runs++;
		runs->routines.items[depth] = frame->region;
	}
}

void sample_runs_free(struct sample_runs *runs)
{
	vec_free(&runs->routines);
	vec_free(&runs->chain);
}
