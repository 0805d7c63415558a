/*
 * A range is in no call path, so GPU work finds its ranges through the driver call that queued it.
 * Both pass through a sorter, which brings those with one correlation number together. A second
 * sort, by the time of that call, finds the ranges that other threads then had open.
 */
#include "report/analysis/profile/range_work.h"

#include <string.h>

/* The edges of ranges follow all else, with their time in place of a correlation. */
enum { KEY_IS_EDGE, KEY_PROCESS, KEY_NUMBER, KEY_KIND };
enum kind { KIND_CALL, KIND_AROUND, KIND_CLOSE, KIND_OPEN, KIND_WORK };
enum { VALUE_SITE, VALUE_LOCATION, VALUE_COUNT, VALUE_TIME };
enum { VALUE_ROLE = VALUE_SITE }; /* of work */

struct search {
	uint32_t process, location;
	bool has_peers; /* in its process, which also has streams */
	struct sort_batch *batch;
	struct sort_record work; /* that is running; its kind is KIND_CALL if it has no cause */
};

static void add_host_record(struct search *search, enum kind kind, uint64_t number,
                            const struct frame *frame)
{
	sorter_add(search->batch, &(struct sort_record){ { kind == KIND_OPEN || kind == KIND_CLOSE,
	                                                   search->process, number, kind },
	                                                 { frame->path->site, search->location, 0,
	                                                   frame->begin } });
}

static void on_enter(void *state, const struct frame *frame, const struct entry *entry)
{
	struct search *search = state;
	uint64_t correlation = attribute_or(entry->attributes, ATTR_CORRELATION, 0);

	if (!attribute_has(entry->attributes, ATTR_CORRELATION))
		return;
	if (role_is(frame->role, IS_GPU_WORK)) {
		search->work =
			(struct sort_record){ { false, search->process, correlation, KIND_WORK },
			                      { frame->role, 0, frame->repeat } };
		return;
	}
	if (search->has_peers)
		add_host_record(search, KIND_CALL, correlation, frame);
	for (; frame->depth; frame--)
		if (frame->role == REGION_RANGE)
			add_host_record(search, KIND_AROUND, correlation, frame);
}

static void on_leave(void *state, const struct frame *frame, uint64_t time,
                     const struct attributes *attributes)
{
	struct search *search = state;

	if (frame->role == REGION_RANGE && search->has_peers && time > frame->begin) {
		add_host_record(search, KIND_OPEN, frame->begin, frame);
		add_host_record(search, KIND_CLOSE, time, frame);
	}
	search->work.value[VALUE_TIME] = time - frame->begin;
	if (search->work.key[KEY_KIND] == KIND_WORK)
		sorter_add(search->batch, &search->work);
	search->work.key[KEY_KIND] = KIND_CALL;
}

static void on_finish(void *state)
{
	sorter_give_back(((struct search *)state)->batch);
	free(state);
}

/* A process's threads stand together, and its streams follow them. */
static bool has_peers(const struct trace *trace, const struct location *thread)
{
	const struct location *next = thread + 1, *last = vec_last(&trace->locations);

	while (next <= last && next->process == thread->process && next->kind != LOCATION_STREAM)
		next++;
	return next <= last && next->process == thread->process &&
	       (location_is_thread(thread + 1) ||
	        (thread > trace->locations.items && thread[-1].process == thread->process));
}

void range_work_attach(void *sorter, struct replay *replay)
{
	static const struct subscriber subscriber = { .roles = IS_HOST_SITE | IS_GPU_WORK,
		                                      .enter = on_enter,
		                                      .leave = on_leave,
		                                      .finish = on_finish };
	struct search *search = mem_zeroed(1, sizeof(*search));

	search->process = replay->location->process;
	search->location = replay->location_index;
	search->has_peers =
		location_is_thread(replay->location) && has_peers(replay->trace, replay->location);
	search->batch = sorter_borrow(sorter);
	replay_subscribe(replay, &subscriber, search);
}

static void add_work(struct site *site, const uint64_t *work)
{
	if (work[VALUE_ROLE] == REGION_KERNEL) {
		site->figures.of[FIGURE_KERNELS] += work[VALUE_COUNT];
		site->figures.of[FIGURE_KERNEL] += work[VALUE_TIME];
	} else if (work[VALUE_ROLE] == REGION_COPY) {
		site->figures.of[FIGURE_COPY] += work[VALUE_TIME];
	} else if (work[VALUE_ROLE] == REGION_MEMSET) {
		site->figures.of[FIGURE_MEMSET] += work[VALUE_TIME];
	}
}

/* Moves the work to the time and the thread of its call. */
static void add_launch(struct sort_batch *by_time, const struct sort_record *call,
                       const struct sort_record *work)
{
	struct sort_record launch = *work;

	launch.key[KEY_IS_EDGE] = true;
	launch.key[KEY_NUMBER] = call->value[VALUE_TIME];
	launch.value[VALUE_LOCATION] = call->value[VALUE_LOCATION];
	if (call->key[KEY_KIND] == KIND_CALL && work->value[VALUE_ROLE] != REGION_MEMSET)
		sorter_add(by_time, &launch);
}

static void join_by_correlation(struct sorter *sorter, struct profile *profile,
                                struct sort_batch *by_time)
{
	VEC(uint32_t) around = { 0 }; /* the ranges that were open at the current call */
	struct sort_record first = { .key[KEY_IS_EDGE] = true }; /* with that correlation */

	for (const struct sort_record *record; (record = sorter_next(sorter));) {
		uint32_t site = profile_site_of(profile, record->value[VALUE_SITE]);

		if (record->key[KEY_IS_EDGE]) {
			sorter_add(by_time, record);
			continue;
		}
		if (memcmp(record->key, first.key, KEY_KIND * sizeof(*first.key)) != 0) {
			around.count = 0;
			first = *record;
		}
		if (record->key[KEY_KIND] == KIND_AROUND && site != TRACE_NONE)
			vec_push(&around, site);
		if (record->key[KEY_KIND] != KIND_WORK)
			continue;
		vec_each (range, &around)
			add_work(&profile->sites.items[*range], record->value);
		add_launch(by_time, &first, record);
	}
	vec_free(&around);
}

struct open_range {
	uint32_t site;
	uint32_t entries; /* on all threads */
};

/* The ranges that are open at one time, each once. */
struct sweep {
	VEC(struct open_range) open;
	struct map depths; /* by site and location: its entries there */
};

static uint32_t depth_of(const struct sweep *sweep, uint32_t site, uint32_t location)
{
	uint32_t depth = map_get(&sweep->depths, map_key(site, location));

	return depth == MAP_ABSENT ? 0 : depth;
}

static void pass_edge(struct sweep *sweep, uint32_t site, uint32_t location, int change)
{
	size_t at = 0;

	map_put(&sweep->depths, map_key(site, location), depth_of(sweep, site, location) + change);
	while (at < sweep->open.count && sweep->open.items[at].site != site)
		at++;
	if (at == sweep->open.count)
		vec_push(&sweep->open, (struct open_range){ site, 0 });
	if (!(sweep->open.items[at].entries += change))
		sweep->open.items[at] = sweep->open.items[--sweep->open.count];
}

/* A thread that has the same range open has its work in that row already. */
static void sweep_by_time(struct sorter *sorter, struct profile *profile)
{
	struct sweep sweep = { 0 };

	for (const struct sort_record *record; (record = sorter_next(sorter));) {
		uint32_t site = profile_site_of(profile, record->value[VALUE_SITE]);
		uint32_t location = record->value[VALUE_LOCATION];

		if (record->key[KEY_KIND] != KIND_WORK) {
			if (site != TRACE_NONE)
				pass_edge(&sweep, site, location,
				          record->key[KEY_KIND] == KIND_OPEN ? 1 : -1);
			continue;
		}
		vec_each (range, &sweep.open) {
			struct work_beside *beside = &profile->sites.items[range->site].beside;

			if (depth_of(&sweep, range->site, location))
				continue;
			beside->count += record->value[VALUE_COUNT];
			beside->time += record->value[VALUE_TIME];
		}
	}
	vec_free(&sweep.open);
	map_free(&sweep.depths);
}

int range_work_add(struct sorter *sorter, struct profile *profile, struct error *error)
{
	struct sorter *by_time;
	struct sort_batch *batch;
	int failed;

	if (profile->total.of[FIGURE_KERNEL] == NOT_MEASURED)
		return 0;
	by_time = sorter_new();
	batch = sorter_borrow(by_time);
	join_by_correlation(sorter, profile, batch);
	sorter_give_back(batch);
	if (trace_tells(profile->trace, TELLS_ORDER)) {
		sweep_by_time(by_time, profile);
		vec_each (site, &profile->sites)
			site->beside.is_known = true;
	}
	failed = sorter_check(sorter, error) || sorter_check(by_time, error);
	sorter_free(by_time);
	return -failed;
}
