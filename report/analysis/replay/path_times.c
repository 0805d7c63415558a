#include "report/analysis/replay/path_times.h"

#include "formats/base/order.h"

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

/* A routine as called from one place, down to the next timed routine. The first is the outside. */
struct zone {
	const struct path *path; /* which gets the time that no sample accounts for */
	uint64_t exact, sampled, shared_out;
};

struct zones {
	VEC(struct zone) all;
	struct map by_call;
};

/* Equal for a routine's frames at all of its lines and depths of recursion. */
static uint64_t call_of(const struct path *frame)
{
	return frame->callers + frame->region;
}

static void find_zones(struct zones *zones, struct path_times *times)
{
	vec_each (node, &times->nodes) {
		const struct path *routine = node->path->parent;
		uint32_t zone;

		if (node->path->role != REGION_TIMED_CALL)
			continue;
		zone = map_index(&zones->by_call, call_of(routine), &zones->all,
		                 (struct zone){ .path = routine });
		zones->all.items[zone].exact += node->clocked;
		node->clocked = 0;
	}
}

static struct zone *zone_of(const struct zones *zones, const struct path *path)
{
	for (; path->parent; path = path->parent) {
		uint32_t zone = map_get(&zones->by_call, call_of(path));

		if (zone != MAP_ABSENT)
			return &zones->all.items[zone];
	}
	return zones->all.items;
}

static uint64_t share_of(uint64_t weight, const struct zone *zone)
{
	return weight ? (unsigned __int128)weight * zone->exact / zone->sampled : 0;
}

void path_times_settle_timed_calls(struct path_times *times, const struct path *root)
{
	struct zones zones = { 0 };
	uint64_t sampled = 0, timed = 0;

	vec_push(&zones.all, (struct zone){ .path = root });
	find_zones(&zones, times);
	vec_each (node, &times->nodes)
		zone_of(&zones, node->path)->sampled += weights_total(&node->sampled);
	vec_each (zone, &zones.all) {
		sampled += zone->sampled;
		timed += zone->exact;
	}
	zones.all.items[0].exact = sampled - MIN(timed, sampled);
	vec_each (node, &times->nodes) {
		struct zone *zone = zone_of(&zones, node->path);

		node->sampled = (struct weights){ share_of(node->sampled.cpu, zone),
			                          share_of(node->sampled.blocked, zone),
			                          share_of(node->sampled.preempted, zone) };
		zone->shared_out += weights_total(&node->sampled);
	}
	vec_each (zone, &zones.all) {
		uint32_t node = path_times_node(times, zone->path);

		if (zone->path != root || !zone->sampled)
			times->nodes.items[node].sampled.cpu += zone->exact - zone->shared_out;
	}
	map_free(&zones.by_call);
	vec_free(&zones.all);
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
