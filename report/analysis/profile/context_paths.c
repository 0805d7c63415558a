#include "report/analysis/profile/paths.h"

uint32_t context_paths_find(struct context_paths *paths, const struct trace *trace,
                            struct tally *tally, uint32_t context)
{
	const struct context *contexts = trace->contexts.items;
	uint32_t path = MAP_ABSENT;

	for (; context < trace->contexts.count; context = contexts[context].parent) {
		path = map_get(&paths->known, context);
		if (path != MAP_ABSENT)
			break;
		vec_push(&paths->chain, context);
	}
	if (path == MAP_ABSENT)
		path = PATH_ROOT;
	while (paths->chain.count) {
		uint32_t id = paths->chain.items[--paths->chain.count];
		uint32_t region = contexts[id].region;
		bool has_line =
			contexts[id].line && role_is(trace->regions.items[region].role, IS_FRAME);

		path = tally_path(tally, path, region, has_line ? id + 1 : 0);
		map_put(&paths->known, id, path);
	}
	return path;
}

void context_paths_free(struct context_paths *paths)
{
	map_free(&paths->known);
	vec_free(&paths->chain);
}
