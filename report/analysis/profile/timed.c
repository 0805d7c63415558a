#include "report/analysis/profile/timed.h"

#include "formats/base/order.h"
#include "report/analysis/profile/attribution.h"

/* A routine as called from one place, down to the next timed routine. The first is the outside. */
struct zone {
	uint32_t path; /* which gets the time that no sample accounts for */
	uint64_t exact, sampled, shared_out;
};

struct zones {
	VEC(struct zone) all;
	struct map by_call;
	uint32_t *of_path;
};

/* Equal for a routine's frames at all of its lines. */
static uint64_t call_of(const struct path *frame)
{
	return map_key(frame->parent, frame->region);
}

static void find_zones(struct zones *zones, struct tally *tally, const struct trace *trace)
{
	vec_push(&zones->all, (struct zone){ .path = PATH_ROOT });
	vec_each (path, &tally->paths) {
		uint64_t call;

		if (path_role(trace, path) != REGION_TIMED_CALL)
			continue;
		call = call_of(&tally->paths.items[path->parent]);
		if (map_get(&zones->by_call, call) == MAP_ABSENT) {
			map_put(&zones->by_call, call, zones->all.count);
			vec_push(&zones->all, (struct zone){ .path = path->parent });
		}
		zones->all.items[map_get(&zones->by_call, call)].exact += path->exact;
		path->exact = 0;
	}
}

static void assign_paths(struct zones *zones, const struct tally *tally)
{
	zones->of_path = mem_zeroed(tally->paths.count, sizeof(*zones->of_path));
	for (uint32_t i = 0; i < tally->paths.count; i++) {
		const struct path *path = &tally->paths.items[i];
		uint32_t zone = map_get(&zones->by_call, call_of(path));

		if (i != PATH_ROOT)
			zones->of_path[i] =
				zone == MAP_ABSENT ? zones->of_path[path->parent] : zone;
		zones->all.items[zones->of_path[i]].sampled += weights_total(&path->sampled);
	}
}

static uint64_t share_of(uint64_t weight, const struct zone *zone)
{
	return weight ? (unsigned __int128)weight * zone->exact / zone->sampled : 0;
}

void timed_calls_settle(struct tally *tally, const struct trace *trace)
{
	struct zones zones = { 0 };
	uint64_t sampled = 0, timed = 0;

	find_zones(&zones, tally, trace);
	assign_paths(&zones, tally);
	vec_each (zone, &zones.all) {
		sampled += zone->sampled;
		timed += zone->exact;
	}
	zones.all.items[0].exact = sampled - MIN(timed, sampled);
	for (uint32_t i = 0; i < tally->paths.count; i++) {
		struct weights *weights = &tally->paths.items[i].sampled;
		struct zone *zone = &zones.all.items[zones.of_path[i]];

		*weights = (struct weights){ share_of(weights->cpu, zone),
			                     share_of(weights->blocked, zone),
			                     share_of(weights->preempted, zone) };
		zone->shared_out += weights_total(weights);
	}
	vec_each (zone, &zones.all)
		if (zone->path != PATH_ROOT || !zone->sampled)
			tally->paths.items[zone->path].sampled.cpu +=
				zone->exact - zone->shared_out;
	free(zones.of_path);
	map_free(&zones.by_call);
	vec_free(&zones.all);
}
