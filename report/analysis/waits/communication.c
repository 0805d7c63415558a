#include <string.h>

#include "report/analysis/waits/analysis.h"

struct pairing {
	struct analysis *analysis;
	struct sort_batch *waits;
};

static void add_message(struct volume *volume, uint64_t bytes)
{
	volume->messages++;
	volume->bytes += bytes;
}

/* Messages come ordered by sender and receiver. */
static void count_message(struct communication *result, const struct message_end *end)
{
	add_message(&result->sizes[end->bytes ? 64 - __builtin_clzll(end->bytes) : 0], end->bytes);
	if (end->sender == MESSAGE_NO_PEER || end->receiver == MESSAGE_NO_PEER)
		return;
	if (!result->pairs.count || vec_last(&result->pairs)->from != end->sender ||
	    vec_last(&result->pairs)->to != end->receiver)
		vec_push(&result->pairs,
		         (struct rank_pair){ .from = end->sender, .to = end->receiver });
	add_message(&vec_last(&result->pairs)->volume, end->bytes);
}

static void on_match(void *user, const struct message_end *send, const struct message_end *receive)
{
	struct pairing *pairing = user;
	const struct analysis *analysis = pairing->analysis;
	struct communication *result = analysis->result;
	const struct message_end *first = send ? send : receive;

	if (send && receive) {
		struct arrival arrival = events_sender(send);
		struct waiter waiter = events_receiver(receive);

		waits_add(pairing->waits, DELAY_LATE_SENDER, &waiter, &arrival);
	}
	if (first->time < analysis->from || first->time >= analysis->until ||
	    !(input_has_rank(analysis->input, first->sender) ||
	      input_has_rank(analysis->input, first->receiver)))
		return;
	count_message(result, first);
	if (send && receive)
		result->reversed += receive->time < send->time;
	else if (send)
		result->unmatched_sends++;
	else
		result->unmatched_receives++;
}

static int pair_messages(struct analysis *analysis, struct error *error)
{
	struct pairing pairing = { analysis, sorter_borrow(analysis->waits) };
	int result = matcher_run(analysis->matcher, on_match, &pairing, error);

	sorter_give_back(pairing.waits);
	return result;
}

/*
 * Matching counts from the start of the run, and a rank may wait for any other. So the window and
 * the choice of ranks are applied afterwards.
 */
static int read_whole_run(struct analysis *analysis, struct error *error)
{
	struct input *input = analysis->input;
	struct input chosen = { .selected = input->selected };
	int result;

	memset(&input->selected, 0, sizeof(input->selected));
	for (uint32_t i = 0; i < analysis->trace->locations.count; i++)
		vec_push(&input->selected, i);
	input->from = 0;
	input->until = UINT64_MAX;
	result = input_each_location(input, events_read, analysis, error);
	vec_free(&input->selected);
	input->selected = chosen.selected;
	input->from = analysis->from;
	input->until = analysis->until;
	return result ? result : input_conclude(input, error);
}

/* They were counted by process, and a job script may start a rank more than once. */
static void join_ranks(struct communication *result, const struct input *input)
{
	struct map rows = { 0 };
	size_t count = 0;

	for (size_t i = 0; i < result->ranks.count; i++) {
		struct rank_waits process = result->ranks.items[i], *row;

		if (map_get(&rows, process.rank) == MAP_ABSENT) {
			map_put(&rows, process.rank, count);
			result->ranks.items[count++] = (struct rank_waits){ .rank = process.rank };
		}
		if (!input_has_rank(input, process.rank))
			continue;
		row = &result->ranks.items[map_get(&rows, process.rank)];
		row->time += process.time;
		row->waited += process.waited;
		row->caused += process.caused;
	}
	result->ranks.count = count;
	map_free(&rows);
}

static int analyse(struct analysis *analysis, struct error *error)
{
	int result;

	vec_each (process, &analysis->trace->processes)
		vec_push(&analysis->result->ranks, (struct rank_waits){ .rank = process->rank });
	vec_each (thread, &analysis->profile->threads)
		analysis->result->ranks.items[analysis_process(analysis, thread->location)].time +=
			thread->mpi;
	analysis->paths = tally_new();
	analysis->matcher = matcher_new(analysis->trace);
	analysis->participations = sorter_new();
	analysis->waits = sorter_new();
	result = read_whole_run(analysis, error);
	if (!result) {
		mpi_sites_place(analysis);
		result = pair_messages(analysis, error) || collectives_join(analysis, error) ||
		         waits_sum(analysis, error);
	}
	join_ranks(analysis->result, analysis->input);
	free(analysis->site_of_path);
	free(analysis->routine_of_region);
	sorter_free(analysis->waits);
	sorter_free(analysis->participations);
	matcher_free(analysis->matcher);
	tally_free(analysis->paths);
	return result ? -1 : 0;
}

int communication_read(struct input *input, const struct profile *profile,
                       struct communication **out, struct error *error)
{
	struct communication *result = mem_zeroed(1, sizeof(*result));
	struct analysis analysis = {
		.input = input,
		.trace = profile->trace,
		.profile = profile,
		.result = result,
		.from = input->from,
		.until = input->until,
		.lock = PTHREAD_MUTEX_INITIALIZER,
	};

	result->has_events = !profile->from_log && !profile->trace->summary;
	mpi_sites_list(&analysis);
	if (result->has_events && result->sites.count && analyse(&analysis, error)) {
		communication_free(result);
		return -1;
	}
	*out = result;
	return 0;
}

void communication_free(struct communication *communication)
{
	if (!communication)
		return;
	vec_free(&communication->sites);
	vec_free(&communication->pairs);
	vec_free(&communication->delays);
	vec_free(&communication->ranks);
	free(communication);
}
