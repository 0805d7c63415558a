/*
 * A range is in no call path, so GPU work finds its ranges through the driver call that queued it.
 * Both pass through a sorter, which brings those with one correlation number together.
 */
#include "report/analysis/profile/range_work.h"

enum { KEY_PROCESS, KEY_CORRELATION, KEY_IS_WORK };
enum { VALUE_SITE, VALUE_ROLE, VALUE_COUNT, VALUE_TIME };

struct search {
	uint32_t process;
	struct sort_batch *batch;
	struct sort_record work; /* that is running; KEY_IS_WORK is 0 if it has no cause */
};

static void on_enter(void *state, const struct frame *frame, const struct entry *entry)
{
	struct search *search = state;
	uint64_t correlation = attribute_or(entry->attributes, ATTR_CORRELATION, 0);

	if (!attribute_has(entry->attributes, ATTR_CORRELATION))
		return;
	if (role_is(frame->role, IS_GPU_WORK)) {
		search->work = (struct sort_record){ { search->process, correlation, true },
			                             { TRACE_NONE, frame->role, frame->repeat } };
		return;
	}
	for (; frame->depth; frame--)
		if (frame->role == REGION_RANGE)
			sorter_add(search->batch,
			           &(struct sort_record){ { search->process, correlation },
			                                  { frame->path->site } });
}

static void on_leave(void *state, const struct frame *frame, uint64_t time,
                     const struct attributes *attributes)
{
	struct search *search = state;

	search->work.value[VALUE_TIME] = time - frame->begin;
	if (search->work.key[KEY_IS_WORK])
		sorter_add(search->batch, &search->work);
	search->work.key[KEY_IS_WORK] = false;
}

static void on_finish(void *state)
{
	sorter_give_back(((struct search *)state)->batch);
	free(state);
}

void range_work_attach(void *sorter, struct replay *replay)
{
	static const struct subscriber subscriber = { .roles = IS_HOST_SITE | IS_GPU_WORK,
		                                      .enter = on_enter,
		                                      .leave = on_leave,
		                                      .finish = on_finish };
	struct search *search = mem_zeroed(1, sizeof(*search));

	search->process = replay->location->process;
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
	}
}

int range_work_add(struct sorter *sorter, struct profile *profile, struct error *error)
{
	VEC(uint32_t) around = { 0 }; /* the ranges that were open at the current call */
	struct sort_record call = { 0 };

	if (profile->total.of[FIGURE_KERNEL] == NOT_MEASURED)
		return 0;
	for (const struct sort_record *record; (record = sorter_next(sorter));) {
		uint32_t site = profile_site_of(profile, record->value[VALUE_SITE]);

		if (record->key[KEY_PROCESS] != call.key[KEY_PROCESS] ||
		    record->key[KEY_CORRELATION] != call.key[KEY_CORRELATION])
			around.count = 0;
		call = *record;
		if (site != TRACE_NONE)
			vec_push(&around, site);
		for (size_t i = 0; record->key[KEY_IS_WORK] && i < around.count; i++)
			add_work(&profile->sites.items[around.items[i]], record->value);
	}
	vec_free(&around);
	return sorter_check(sorter, error);
}
