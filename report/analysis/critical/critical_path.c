#include "report/analysis/critical/dependencies.h"

void dependency_add(struct sort_batch *batch, struct dependency dependency)
{
	sorter_add(batch, &(struct sort_record){ { ~dependency.time, dependency.kind,
	                                           dependency.location, dependency.other },
	                                         { dependency.begin, dependency.detail } });
}

bool dependency_next(struct sorter *sorter, struct dependency *out)
{
	const struct sort_record *record = sorter_next(sorter);

	if (record)
		*out = (struct dependency){ record->key[1],   record->key[2],  record->key[3],
			                    record->value[0], ~record->key[0], record->value[1] };
	return record;
}

struct path_search *path_search_new(const struct input *input)
{
	const struct trace *trace = input->trace;
	struct path_search *search = mem_zeroed(1, sizeof(*search));
	size_t locations = trace->locations.count;

	*search = (struct path_search){
		.input = input,
		.trace = trace,
		.dependencies = sorter_new(),
		.launches = sorter_new(),
		.is_chosen = mem_zeroed(locations, sizeof(bool)),
		.polls = mem_zeroed(locations, sizeof(bool)),
		.lives = mem_zeroed(locations, sizeof(struct interval)),
		.first_locations = mem_zeroed(trace->processes.count + 1, sizeof(uint32_t)),
	};
	search->of_messages = sorter_borrow(search->dependencies);
	vec_each (index, &input->selected)
		search->is_chosen[*index] =
			trace->locations.items[*index].kind == LOCATION_THREAD ||
			trace->locations.items[*index].kind == LOCATION_STREAM;
	vec_each (location, &trace->locations)
		search->first_locations[location->process + 1]++;
	for (size_t i = 0; i < trace->processes.count; i++)
		search->first_locations[i + 1] += search->first_locations[i];
	return search;
}

void path_search_free(struct path_search *search)
{
	if (!search)
		return;
	if (search->of_messages)
		sorter_give_back(search->of_messages);
	sorter_free(search->dependencies);
	sorter_free(search->launches);
	free(search->is_chosen);
	free(search->polls);
	free(search->lives);
	free(search->first_locations);
	free(search);
}

void path_search_attach(void *user, struct replay *replay)
{
	struct path_search *search = user;

	if (search->is_chosen[replay->location_index])
		(replay->on_stream ? launches_attach_stream : thread_waits_attach)(search, replay);
}

static void add_between_ranks(struct path_search *search, struct dependency dependency)
{
	if (search->is_chosen[dependency.location] && search->is_chosen[dependency.other] &&
	    dependency.location != dependency.other)
		dependency_add(search->of_messages, dependency);
}

static void on_wait(void *search, uint32_t location, struct interval time, uint32_t awaited)
{
	add_between_ranks(search, (struct dependency){ WAITS_FOR_RANK, location, awaited,
	                                               time.begin, time.end, 0 });
}

/*
 * A large message leaves only when its receive is posted and, in most libraries, when the receiver
 * is in MPI again. Whether the sender was still waiting by then is for the walk to see.
 */
static void on_match(void *user, const struct message_end *send, const struct message_end *receive,
                     uint64_t call_begin)
{
	struct path_search *search = user;
	uint64_t moments[] = { call_begin, receive->posted };
	uint64_t last = send->completed > send->time ? send->completed : UINT64_MAX;

	for (size_t i = 0; i < 1U + (receive->posted < call_begin); i++)
		if (moments[i] > send->time && moments[i] < last)
			add_between_ranks(search,
			                  (struct dependency){ RECEIVER_READY, send->location,
			                                       receive->location, send->completed,
			                                       moments[i], 0 });
}

static void on_ready(void *user, uint32_t location, struct interval time, uint32_t awaited)
{
	struct path_search *search = user;

	if (search->polls[location])
		add_between_ranks(search, (struct dependency){ PARTNER_READY, location, awaited,
		                                               time.end, time.begin, 0 });
}

struct wait_listener path_search_listener(struct path_search *search)
{
	return search ? (struct wait_listener){ on_wait, on_ready, on_match, search }
	              : (struct wait_listener){ 0 };
}

int path_search_conclude(struct path_search *search, struct segments *out, struct error *error)
{
	struct sorter *found = sorter_new();
	struct sort_batch *batch = sorter_borrow(found);
	int failed;

	sorter_give_back(search->of_messages);
	search->of_messages = NULL;
	launches_join(search);
	walk_backwards(search, batch);
	sorter_give_back(batch);
	segments_store(out, found, search->trace->locations.count);
	failed = sorter_check(search->launches, error) ||
	         sorter_check(search->dependencies, error) || sorter_check(found, error) ||
	         segments_check(out, error);
	sorter_free(found);
	return -failed;
}
