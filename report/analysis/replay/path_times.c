#include "report/analysis/replay/path_times.h"

uint32_t path_times_add(struct path_times *times, const struct path *path)
{
	map_put(&times->index, path->index, times->nodes.count);
	vec_push(&times->nodes, (struct path_time){ .path = path, .site = TRACE_NONE });
	return times->nodes.count - 1;
}

void path_times_free(struct path_times *times)
{
	vec_free(&times->nodes);
	map_free(&times->index);
}

/* By region: the master's node of each OpenMP construct. */
static struct map find_forks(const struct path_times *master)
{
	struct map forks = { 0 };

	vec_each (node, &master->nodes) {
		uint32_t known = map_get(&forks, node->path->region);

		if (node->path->role == REGION_OMP_BODY &&
		    (known == MAP_ABSENT || node->entries > master->nodes.items[known].entries))
			map_put(&forks, node->path->region, node - master->nodes.items);
	}
	return forks;
}

void path_times_continue_forks(struct path_times *worker, const struct path_times *master,
                               struct path_tree *tree)
{
	struct map forks = find_forks(master);
	VEC(const struct path *) chain = { 0 };

	for (size_t i = 0; forks.count && i < worker->nodes.count; i++) {
		const struct path *path = worker->nodes.items[i].path;
		uint32_t fork;

		for (chain.count = 0; path->parent && path->parent->parent; path = path->parent)
			vec_push(&chain, path);
		fork = map_get(&forks, path->region);
		if (fork == MAP_ABSENT)
			continue;
		for (path = master->nodes.items[fork].path; chain.count; chain.count--) {
			const struct path *step = *vec_last(&chain);

			path = path_child(tree, path, step->region, step->detail, step->context);
		}
		worker->nodes.items[i].path = path;
	}
	vec_free(&chain);
	map_free(&forks);
}
