#include "formats/parallel/lanes.h"

#include <pthread.h>

#include "formats/base/order.h"

enum { CACHE_LINE = 64 };

struct runner {
	_Alignas(CACHE_LINE) struct lane lane; /* first, so that a lane is its runner */
	struct relay *relay;
	pthread_t thread;
	pthread_cond_t called;
	bool retired;
};

struct relay {
	const struct lanes_job *job;
	pthread_mutex_t lock;
	unsigned turn, idle_threads;
	size_t next_item; /* belongs to the lane whose turn it is */
	struct runner runners[LANE_COUNT];
};

/* Gives up the runner's thread, if it has one, and waits for both its turn and a thread. */
static void await_turn(struct runner *runner, bool has_thread)
{
	struct relay *relay = runner->relay;

	pthread_mutex_lock(&relay->lock);
	relay->idle_threads += has_thread;
	pthread_cond_signal(&relay->runners[relay->turn].called);
	while (relay->turn != runner->lane.number || !relay->idle_threads)
		pthread_cond_wait(&runner->called, &relay->lock);
	relay->idle_threads--;
	pthread_mutex_unlock(&relay->lock);
}

static void pass_turn(struct runner *runner, bool retire)
{
	struct relay *relay = runner->relay;

	pthread_mutex_lock(&relay->lock);
	runner->retired = retire;
	relay->idle_threads += retire;
	do
		relay->turn = (relay->turn + 1) % LANE_COUNT;
	while (relay->runners[relay->turn].retired && relay->turn != runner->lane.number);
	if (relay->idle_threads)
		pthread_cond_signal(&relay->runners[relay->turn].called);
	pthread_mutex_unlock(&relay->lock);
}

static void deliver(struct runner *runner)
{
	const struct lanes_job *job = runner->relay->job;
	struct block *block = &runner->lane.block;

	if (block->count && !job->deliver(job->user, block))
		runner->relay->next_item = job->items;
	block->count = 0;
}

void lane_hand_over(struct lane *lane)
{
	struct runner *runner = (struct runner *)lane;

	await_turn(runner, true);
	deliver(runner);
	pass_turn(runner, false);
}

static void *run(void *argument)
{
	struct runner *runner = argument;
	struct relay *relay = runner->relay;

	await_turn(runner, false);
	while (relay->next_item < relay->job->items) {
		size_t item = relay->next_item++;

		pass_turn(runner, false);
		relay->job->work(relay->job->user, &runner->lane, item);
		await_turn(runner, true);
		deliver(runner);
	}
	pass_turn(runner, true);
	return NULL;
}

int lanes_run(const struct lanes_job *job, struct error *error)
{
	struct relay relay = { .job = job,
		               .lock = PTHREAD_MUTEX_INITIALIZER,
		               .idle_threads = MAX(job->threads, 1) };
	int failure = 0;
	unsigned started = 0;

	pthread_mutex_lock(&relay.lock);
	for (unsigned i = 0; i < LANE_COUNT; i++) {
		struct runner *runner = &relay.runners[i];

		*runner = (struct runner){ .lane.number = i,
			                   .relay = &relay,
			                   .called = PTHREAD_COND_INITIALIZER };
		if (!failure && i < job->items)
			failure = pthread_create(&runner->thread, NULL, run, runner);
		runner->retired = failure || i >= job->items;
		started += !runner->retired;
	}
	if (failure)
		relay.next_item = job->items;
	pthread_mutex_unlock(&relay.lock);
	for (struct runner *runner = relay.runners; runner < relay.runners + LANE_COUNT; runner++) {
		if (runner < relay.runners + started)
			pthread_join(runner->thread, NULL);
		vec_free(&runner->lane.block);
	}
	return failure ? error_set(error, "cannot start a thread: %s", strerror(failure)) : 0;
}
