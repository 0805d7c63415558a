#include "report/analysis/profile/sample_runs.h"

void sample_runs_count(struct sample_runs *runs, struct path_times *times, const struct path *path)
{
	size_t shared = runs->routines.count;

	if (path == runs->path)
		return;
	for (runs->path = path; path; path = path->parent)
		if (role_is(path->role, IS_ROUTINE))
			vec_push(&runs->chain, path);
	vec_reserve(&runs->routines, runs->chain.count);
	runs->routines.count = runs->chain.count;
	for (size_t depth = 0; runs->chain.count; depth++) {
		const struct path *frame = runs->chain.items[--runs->chain.count];
		uint32_t node;

		if (depth < shared && runs->routines.items[depth] == frame->region)
			continue;
		shared = 0;
		node = path_times_node(times, frame);
		times->nodes.items[node].sample_runs++;
		runs->routines.items[depth] = frame->region;
	}
}

void sample_runs_free(struct sample_runs *runs)
{
	vec_free(&runs->routines);
	vec_free(&runs->chain);
}
