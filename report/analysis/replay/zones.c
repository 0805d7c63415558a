#include "report/analysis/replay/zones.h"

#include "formats/base/order.h"

/* A routine as called from one place, or its constructs, down to the next zone. */
struct zone {
	const struct path *path; /* which gets the time that no sample accounts for */
	uint64_t exact, shared_out;
	uint64_t sampled, firm; /* the latter is the part that is right as it is */
};

struct zones {
	VEC(struct zone) all; /* the first is the outside */
	struct map by_call;
};

/* Equal for a routine's frames at all of its lines and depths of recursion. */
static uint64_t call_of(const struct path *frame, bool constructs)
{
	return (frame->callers + frame->region) * 2 + constructs;
}

bool zone_may_hold(const struct path *zone, const struct path *path)
{
	for (; zone->parent && path->parent; path = path->parent)
		if (call_of(path, false) == call_of(zone->parent, false))
			return true;
	return false;
}

static struct zone *zone_of(const struct zones *zones, const struct path *path, bool in_construct)
{
	for (; path->parent; path = path->parent) {
		uint32_t zone =
			in_construct ? map_get(&zones->by_call, call_of(path, true)) : MAP_ABSENT;

		if (zone == MAP_ABSENT)
			zone = map_get(&zones->by_call, call_of(path, false));
		if (zone != MAP_ABSENT)
			return &zones->all.items[zone];
	}
	return zones->all.items;
}

static void find_zones(struct zones *zones, const struct zone_times *zone_times)
{
	vec_each (node, &zone_times->paths.nodes) {
		const struct path *routine = node->path->parent;
		bool is_construct = node->path->role == REGION_HOST_COMPUTE;
		uint32_t zone;

		if (!node->clocked || (is_construct && !zone_times->knows_sides))
			continue;
		zone = map_index(&zones->by_call, call_of(routine, is_construct), &zones->all,
		                 (struct zone){ .path = routine });
		zones->all.items[zone].exact += node->clocked;
	}
	vec_each (node, &zone_times->paths.nodes)
		if (node->path->role == REGION_HOST_COMPUTE && !zone_times->knows_sides)
			zone_of(zones, node->path, false)->exact += node->clocked;
}

/* Chance moves running time across a zone's edges, but hardly sleep, nor the program's start. */
static bool runs_firmly(const struct path *path)
{
	while (path->parent && path->parent->parent)
		path = path->parent;
	return path->role == REGION_PSEUDO;
}

static void weigh(struct zones *zones, const struct path_times *times, bool in_construct)
{
	vec_each (node, &times->nodes) {
		uint64_t sampled = weights_total(&node->sampled);
		struct zone *zone = sampled ? zone_of(zones, node->path, in_construct) : NULL;

		if (zone) {
			zone->sampled += sampled;
			zone->firm += !in_construct && runs_firmly(node->path)
			                      ? sampled
			                      : node->sampled.blocked;
		}
	}
}

static uint64_t scaled(uint64_t weight, const struct zone *zone, bool is_firm)
{
	if (!weight || (is_firm && zone->firm <= zone->exact))
		return weight;
	if (zone->firm > zone->exact)
		return (unsigned __int128)weight * zone->exact / zone->sampled;
	return (unsigned __int128)weight * (zone->exact - zone->firm) /
	       (zone->sampled - zone->firm);
}

static void share_out(struct zones *zones, struct path_times *times, bool in_construct)
{
	vec_each (node, &times->nodes) {
		struct zone *zone;
		bool is_firm;

		if (!weights_total(&node->sampled))
			continue;
		zone = zone_of(zones, node->path, in_construct);
		is_firm = !in_construct && runs_firmly(node->path);
		node->sampled = (struct weights){ scaled(node->sampled.cpu, zone, is_firm),
			                          scaled(node->sampled.blocked, zone, true),
			                          scaled(node->sampled.preempted, zone, is_firm) };
		zone->shared_out += weights_total(&node->sampled);
	}
}

static void add_sampled(struct path_times *times, const struct path *path, struct weights sampled)
{
	uint32_t node = weights_total(&sampled) ? path_times_node(times, path) : MAP_ABSENT;

	if (node != MAP_ABSENT)
		weights_add(&times->nodes.items[node].sampled, &sampled);
}

static void scale_zones(struct zones *zones, struct zone_times *zone_times,
                        struct path_times *times)
{
	struct path_times *inside = &zone_times->paths;
	uint64_t sampled = 0, timed = 0;

	weigh(zones, times, false);
	weigh(zones, inside, true);
	vec_each (zone, &zones->all) {
		sampled += zone->sampled;
		timed += zone == zones->all.items ? 0 : zone->exact;
	}
	if (zone_times->heir)
		sampled = zone_times->total;
	zones->all.items[0].exact = sampled - MIN(timed, sampled);
	share_out(zones, times, false);
	share_out(zones, inside, true);
}

/* What rounding leaves of the outside is not worth a row of its own. */
static const struct path *heir_of_outside(const struct zones *zones, const struct path_times *times)
{
	const struct path_time *heir = NULL;

	vec_each (node, &times->nodes)
		if (node->sampled.cpu > (heir ? heir->sampled.cpu : 0) &&
		    !runs_firmly(node->path) &&
		    zone_of(zones, node->path, false) == zones->all.items)
			heir = node;
	return heir ? heir->path : zones->all.items[0].path;
}

void zones_settle(struct zone_times *zone_times, struct path_times *times, const struct path *root)
{
	struct zones zones = { 0 };

	vec_push(&zones.all, (struct zone){ .path = zone_times->heir ?: root });
	find_zones(&zones, zone_times);
	if (zones.all.count > 1 || zone_times->heir) {
		scale_zones(&zones, zone_times, times);
		zones.all.items[0].path = heir_of_outside(&zones, times);
		vec_each (zone, &zones.all)
			add_sampled(times, zone->path,
			            (struct weights){ .cpu = zone->exact - zone->shared_out });
	}
	vec_each (node, &zone_times->paths.nodes)
		add_sampled(times, node->path, node->sampled);
	map_free(&zones.by_call);
	vec_free(&zones.all);
	path_times_free(&zone_times->paths);
}
