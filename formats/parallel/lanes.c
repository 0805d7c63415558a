#include "formats/parallel/lanes.h"

#include "formats/base/order.h"
#include "formats/parallel/thread_pool.h"

enum { CACHE_LINE = 64 };

/* A lane pauses in the middle of an item, so each needs a thread even if few may run at once. */
struct lane_state {
	_Alignas(CACHE_LINE) struct lane lane; /* first, so that a cast leads from it to here */
	struct schedule *schedule;
	struct task task;
	sem_t turn;
	bool active; /* it still takes turns */
};

/* Only the lane whose turn it is may touch `next_item` or any lane's `active`. */
struct schedule {
	const struct lanes_job *job;
	sem_t permits; /* a lane holds one while it runs; there are job->threads */
	size_t next_item;
	struct lane_state lanes[LANE_COUNT];
};

static void await_turn(struct lane_state *state)
{
	semaphore_wait(&state->turn);
	semaphore_wait(&state->schedule->permits);
}

/* To the next active lane, which may be this one. */
static void pass_turn(struct lane_state *state)
{
	struct lane_state *next = state;

	do
		next = &state->schedule->lanes[(next->lane.number + 1) % LANE_COUNT];
	while (!next->active && next != state);
	sem_post(&next->turn);
}

/* Lets another lane run until it is this one's turn, and then delivers its block. */
static void deliver_in_turn(struct lane_state *state)
{
	const struct lanes_job *job = state->schedule->job;
	struct block *block = &state->lane.block;

	sem_post(&state->schedule->permits);
	await_turn(state);
	if (block->count && !job->deliver(job->user, block))
		state->schedule->next_item = job->items;
	block->count = 0;
}

void lane_hand_over(struct lane *lane)
{
	deliver_in_turn((struct lane_state *)lane);
	pass_turn((struct lane_state *)lane);
}

static void run_lane(void *argument)
{
	struct lane_state *state = argument;
	struct schedule *schedule = state->schedule;

	await_turn(state);
	while (schedule->next_item < schedule->job->items) {
		size_t item = schedule->next_item++;

		pass_turn(state);
		schedule->job->work(schedule->job->user, &state->lane, item);
		deliver_in_turn(state);
	}
	vec_free(&state->lane.block);
	state->active = false;
	sem_post(&schedule->permits);
	pass_turn(state);
}

int lanes_run(const struct lanes_job *job, struct error *error)
{
	struct schedule schedule = { .job = job };
	int failure = 0;

	sem_init(&schedule.permits, 0, MAX(job->threads, 1));
	/* Lane 0 has the first turn. It runs on this thread, once the others are waiting. */
	for (unsigned i = 0; i < LANE_COUNT; i++) {
		struct lane_state *state = &schedule.lanes[i];

		*state = (struct lane_state){ .lane.number = i,
			                      .schedule = &schedule,
			                      .task = { run_lane, state, NULL } };
		sem_init(&state->turn, 0, i == 0);
		if (i > 0 && i < job->items && !failure)
			failure = task_start(&state->task);
		state->active = i < job->items && !failure;
	}
	if (failure) /* fewer lanes would give the blocks in another order */
		schedule.next_item = job->items;
	for (unsigned i = 0; i < LANE_COUNT; i++)
		if (i == 0 || schedule.lanes[i].task.thread)
			task_finish(&schedule.lanes[i].task);
	if (failure)
		return error_set(error, "cannot start a thread: %s; raise `ulimit -u` or `-v`",
		                 strerror(failure));
	return 0;
}
