/* Reads locations in parallel. Whoever finishes a rank's last one adds the rank to the sum. */
#include "report/analysis/logs/logs.h"
#include "report/analysis/profile/rank.h"

struct rank_work {
	struct reading *readings; /* while any of its locations is being read */
	uint32_t count, started, finished;
	uint32_t timelines; /* locations that count towards FIGURE_ELAPSED */
	struct overflow overflow;
};

struct seat {
	struct rank_work *rank; /* NULL if the location is not to be read */
	uint32_t reading;
};

struct work {
	struct input *input;
	const struct profile_request *request;
	struct attribution_rules rules;
	struct rank_work *ranks;
	struct seat *seats; /* by location */
	pthread_mutex_t lock;
	struct tally *sum;
};

/* A forked worker, or the image after an exec, is a further process of the same rank. */
static void plan(struct work *work)
{
	const struct trace *trace = work->input->trace;
	struct map by_number = { 0 };

	work->ranks = mem_zeroed(trace->processes.count, sizeof(*work->ranks));
	work->seats = mem_zeroed(trace->locations.count, sizeof(*work->seats));
	vec_each (index, &work->input->selected) {
		const struct location *location = &trace->locations.items[*index];
		uint32_t number = trace->processes.items[location->process].rank;
		struct rank_work *rank;

		if (location->kind == LOCATION_METRIC)
			continue;
		if (map_get(&by_number, number) == MAP_ABSENT)
			map_put(&by_number, number, location->process);
		rank = &work->ranks[map_get(&by_number, number)];
		work->seats[*index] = (struct seat){ rank, rank->count++ };
		rank->timelines += location->kind != LOCATION_HELPER_THREAD;
		rank->overflow = OVERFLOW_INITIALISER;
	}
	map_free(&by_number);
}

static struct reading *start_reading(struct work *work, struct rank_work *rank, uint32_t location)
{
	pthread_mutex_lock(&work->lock);
	if (!rank->started++)
		rank->readings = mem_zeroed(rank->count, sizeof(*rank->readings));
	pthread_mutex_unlock(&work->lock);
	return &rank->readings[work->seats[location].reading];
}

static void finish_reading(struct work *work, struct rank_work *rank)
{
	struct tally *tally;

	if (__atomic_add_fetch(&rank->finished, 1, __ATOMIC_ACQ_REL) < rank->count)
		return;
	tally = rank_settle(&work->rules, work->request, rank->readings, rank->count);
	overflow_close(&rank->overflow);
	free(rank->readings);
	pthread_mutex_lock(&work->lock);
	tally_add(work->sum, tally, NULL);
	pthread_mutex_unlock(&work->lock);
	tally_free(tally);
}

static int read_location(void *user, unsigned worker, uint32_t location, struct error *error)
{
	struct work *work = user;
	const struct trace *trace = work->input->trace;
	struct rank_work *rank = work->seats[location].rank;
	bool needs_union;
	struct reader *reader;

	if (!rank)
		return 0;
	needs_union = work->request->elapsed && rank->timelines > 1 && !trace->summary;
	reader = reader_begin(trace, work->request, location, needs_union ? &rank->overflow : NULL,
	                      start_reading(work, rank, location));
	input_read_location(work->input, location, &reader_sink, reader);
	reader_end(reader);
	finish_reading(work, rank);
	return 0;
}

int tally_read(struct input *input, const struct profile_request *request, struct tally **out,
               struct error *error)
{
	struct work work = { .input = input,
		             .request = request,
		             .rules = attribution_rules(input->trace, request->libraries),
		             .lock = PTHREAD_MUTEX_INITIALIZER,
		             .sum = tally_new() };
	int failed;

	plan(&work);
	failed = input_each_location(input, read_location, &work, error);
	free(work.ranks);
	free(work.seats);
	if (failed)
		tally_free(work.sum);
	else
		*out = work.sum;
	return failed;
}

int profile_read(struct input *input, const struct profile_request *request, struct profile **out,
                 struct error *error)
{
	struct tally *tally = NULL;
	int failed;

	if (!input->trace)
		return profile_read_log(input, request, out, error);
	failed = tally_read(input, request, &tally, error) || input_conclude(input, error);
	if (!failed)
		*out = profile_from_tally(input, request, tally);
	tally_free(tally);
	return failed ? -1 : 0;
}
