/* Reads locations in parallel. Whoever finishes a rank's last one adds the rank to the sum. */
#include "report/analysis/profile/rank.h"

struct rank_work {
	struct collector *collectors; /* while any of its locations is being read */
	uint32_t count, finished;
	uint32_t timelines; /* locations that count towards FIGURE_ELAPSED */
	struct overflow overflow;
};

struct seat {
	struct work *work;
	struct rank_work *rank; /* NULL if the location is not to be read */
	uint32_t collector;
};

struct work {
	struct input *input;
	const struct profile_request *request;
	struct path_tree *tree;
	struct cohorts cohorts;
	struct rank_work *ranks; /* by member */
	struct seat *seats;      /* by location */
	pthread_mutex_t lock;
	struct tally *sum;
};

static void plan(struct work *work)
{
	const struct trace *trace = work->input->trace;

	work->cohorts = cohorts_find(trace);
	work->ranks = mem_zeroed(work->cohorts.members.count, sizeof(*work->ranks));
	work->seats = mem_zeroed(trace->locations.count, sizeof(*work->seats));
	vec_each (index, &work->input->selected) {
		const struct location *location = &trace->locations.items[*index];
		struct rank_work *rank;

		if (location->kind == LOCATION_METRIC)
			continue;
		rank = &work->ranks[work->cohorts.member_of[location->process]];
		work->seats[*index] = (struct seat){ work, rank, rank->count++ };
		rank->timelines += location->kind != LOCATION_HELPER_THREAD;
		rank->overflow = OVERFLOW_INITIALISER;
	}
}

static void on_finish(void *state)
{
	struct work *work = ((struct seat *)state)->work;
	struct rank_work *rank = ((struct seat *)state)->rank;
	struct tally tally;

	if (__atomic_add_fetch(&rank->finished, 1, __ATOMIC_ACQ_REL) < rank->count)
		return;
	tally = rank_settle(work->tree, work->request,
	                    &work->cohorts.members.items[rank - work->ranks], rank->collectors,
	                    rank->count);
	overflow_close(&rank->overflow);
	free(rank->collectors);
	pthread_mutex_lock(&work->lock);
	tally_add(work->sum, &tally);
	pthread_mutex_unlock(&work->lock);
	tally_free(&tally);
}

static void attach(void *user, struct replay *replay)
{
	struct work *work = user;
	struct seat *seat = &work->seats[replay->location_index];
	struct rank_work *rank = seat->rank;
	bool needs_union;

	if (!rank)
		return;
	pthread_mutex_lock(&work->lock);
	if (!rank->collectors)
		rank->collectors = mem_zeroed(rank->count, sizeof(*rank->collectors));
	pthread_mutex_unlock(&work->lock);
	needs_union = (work->request->elapsed || work->input->within) && rank->timelines > 1 &&
	              trace_tells(work->input->trace, TELLS_ORDER);
	collector_attach(&rank->collectors[seat->collector], replay, work->request,
	                 needs_union ? &rank->overflow : NULL);
	replay_subscribe(replay, &(struct subscriber){ .finish = on_finish }, seat);
}

void tally_read(struct input *input, struct path_tree *tree, const struct profile_request *request,
                const struct participants *others, struct tally *sum)
{
	struct work work = { input, request, tree, .lock = PTHREAD_MUTEX_INITIALIZER, .sum = sum };
	struct participants all = others ? *others : (struct participants){ 0 };

	plan(&work);
	/* Last, since it takes the replay's times, and settling a rank holds up whoever follows. */
	all.items[all.count++] = (struct participant){ attach, &work };
	replay_pass(input, tree, &all);
	cohorts_free(&work.cohorts);
	free(work.ranks);
	free(work.seats);
}
