/*
 * A range is in no call path, so GPU work finds its ranges through the driver call that queued it.
 * Both pass through a sorter, which brings those with one correlation number together.
 */
#include "report/analysis/profile/range_work.h"

#include <pthread.h>

#include "formats/parallel/sorter.h"
#include "report/analysis/profile/attribution.h"
#include "report/analysis/profile/order.h"

enum { KEY_PROCESS, KEY_CORRELATION, KEY_IS_WORK };
enum { VALUE_PATH, VALUE_KIND, VALUE_COUNT, VALUE_TIME };

struct search {
	struct input *input;
	struct profile *profile;
	pthread_mutex_t lock; /* for `paths` */
	struct tally *paths;
	struct sorter *sorter;
};

struct open_region {
	uint32_t range; /* its path, or TRACE_NONE if it is no range */
	uint64_t begin;
	struct sort_record work; /* KEY_IS_WORK is 0 unless it is a kernel or copy with a cause */
};

struct walk {
	struct search *search;
	uint32_t process;
	struct sort_batch *batch;
	struct context_paths context_paths;
	VEC(struct open_region) stack;
};

static uint32_t path_of_range(struct walk *walk, uint32_t context)
{
	struct search *search = walk->search;
	uint32_t path;

	pthread_mutex_lock(&search->lock);
	path = context_paths_find(&walk->context_paths, search->input->trace, search->paths,
	                          context);
	pthread_mutex_unlock(&search->lock);
	return path;
}

static void add_open_ranges(struct walk *walk, uint64_t correlation)
{
	vec_each (open, &walk->stack)
		if (open->range != TRACE_NONE)
			sorter_add(walk->batch,
			           &(struct sort_record){ { walk->process, correlation },
			                                  { open->range } });
}

static void on_enter(void *user, const struct entry *entry)
{
	struct walk *walk = user;
	enum region_role role = walk->search->input->trace->regions.items[entry->region].role;
	struct open_region open = { .range = TRACE_NONE, .begin = entry->time };
	bool correlated = attribute_has(entry->attributes, ATTR_CORRELATION);
	uint64_t correlation = attribute_or(entry->attributes, ATTR_CORRELATION, 0);

	if (role == REGION_RANGE && entry->context != TRACE_NONE)
		open.range = path_of_range(walk, entry->context);
	else if (correlated && role_is(role, IS_GPU_WORK))
		open.work = (struct sort_record){
			{ walk->process, correlation, true },
			{ TRACE_NONE, role, attribute_or(entry->attributes, ATTR_REPEAT, 1) },
		};
	else if (correlated)
		add_open_ranges(walk, correlation);
	vec_push(&walk->stack, open);
}

static void on_leave(void *user, uint64_t time, const struct attributes *attributes)
{
	struct walk *walk = user;
	struct open_region *open;

	if (!walk->stack.count)
		return;
	open = &walk->stack.items[--walk->stack.count];
	open->work.value[VALUE_TIME] = time - open->begin;
	if (open->work.key[KEY_IS_WORK])
		sorter_add(walk->batch, &open->work);
}

static int read_location(void *user, unsigned worker, uint32_t location, struct error *error)
{
	static const struct event_sink sink = { .enter = on_enter, .leave = on_leave };
	struct search *search = user;
	struct walk walk = { .search = search,
		             .process = search->input->trace->locations.items[location].process,
		             .batch = sorter_borrow(search->sorter) };

	input_read_location(search->input, location, &sink, &walk);
	sorter_give_back(walk.batch);
	context_paths_free(&walk.context_paths);
	vec_free(&walk.stack);
	return 0;
}

static struct site *find_site(const struct search *search, const struct attribution *attribution,
                              const uint32_t *rows, uint32_t path)
{
	const struct profile *profile = search->profile;
	const struct position *position = &attribution->placements[path].own;
	uint32_t region = search->paths->paths.items[path].region;
	struct site wanted = { .routine = rows[attribution_routine(attribution, position)],
		               .line = position->line,
		               .file = position->file,
		               .name = profile->trace->regions.items[region].name,
		               .role = REGION_RANGE,
		               .variable = "" };

	return bsearch(&wanted, profile->sites.items, profile->sites.count, sizeof(wanted),
	               compare_sites);
}

/* By path, and NULL for those that are no range. */
static struct site **find_sites(const struct search *search)
{
	const struct profile *profile = search->profile;
	struct attribution_rules rules =
		attribution_rules(profile->trace, profile->request.libraries);
	uint32_t *rows = attribution_rows(&rules, profile);
	struct site **sites = mem_zeroed(search->paths->paths.count, sizeof(struct site *));
	struct attribution attribution;

	attribution_build(&attribution, &rules, search->paths);
	for (uint32_t i = 0; i < search->paths->paths.count; i++)
		if (path_role(profile->trace, &search->paths->paths.items[i]) == REGION_RANGE)
			sites[i] = find_site(search, &attribution, rows, i);
	attribution_free(&attribution);
	free(rows);
	return sites;
}

static void add_work(struct site *site, const uint64_t *work)
{
	if (work[VALUE_KIND] == REGION_KERNEL) {
		site->figures.of[FIGURE_KERNELS] += work[VALUE_COUNT];
		site->figures.of[FIGURE_KERNEL] += work[VALUE_TIME];
	} else if (work[VALUE_KIND] == REGION_COPY) {
		site->figures.of[FIGURE_COPY] += work[VALUE_TIME];
	}
}

static void join(struct search *search)
{
	struct site **sites = find_sites(search);
	VEC(struct site *) around = { 0 }; /* the ranges that were open at the current call */
	struct sort_record call = { 0 };

	for (const struct sort_record *record; (record = sorter_next(search->sorter));) {
		if (record->key[KEY_PROCESS] != call.key[KEY_PROCESS] ||
		    record->key[KEY_CORRELATION] != call.key[KEY_CORRELATION])
			around.count = 0;
		call = *record;
		if (record->key[KEY_IS_WORK]) {
			vec_each (site, &around)
				add_work(*site, record->value);
		} else if (sites[record->value[VALUE_PATH]]) {
			vec_push(&around, sites[record->value[VALUE_PATH]]);
		}
	}
	vec_free(&around);
	free(sites);
}

static bool has_ranges_and_work(const struct profile *profile)
{
	bool has_ranges = false, has_work = false;

	vec_each (site, &profile->sites) {
		has_ranges |= site->role == REGION_RANGE;
		has_work |= role_is(site->role, IS_GPU_WORK);
	}
	return has_ranges && has_work && !profile->from_log;
}

int range_work_read(struct input *input, struct profile *profile, struct error *error)
{
	struct search search = { input, profile, PTHREAD_MUTEX_INITIALIZER, NULL, NULL };
	int failed;

	if (!has_ranges_and_work(profile))
		return 0;
	search.paths = tally_new();
	search.sorter = sorter_new();
	failed = input_each_location(input, read_location, &search, error) ||
	         input_conclude(input, error);
	if (!failed) {
		join(&search);
		failed = sorter_check(search.sorter, error);
	}
	sorter_free(search.sorter);
	tally_free(search.paths);
	return failed ? -1 : 0;
}
