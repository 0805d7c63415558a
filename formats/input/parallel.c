/* Shares the selected locations among threads, of which the caller's is the first. */
#include <stdatomic.h>
#include <sys/param.h>

#include "formats/input/input.h"
#include "formats/parallel/thread_pool.h"

struct queue {
	const struct input *input;
	location_work *work;
	void *user;
	atomic_size_t next; /* an index into the selection */
};

struct worker {
	struct task task;
	struct queue *queue;
	unsigned number;
	size_t failed_at; /* an index into the selection, or SIZE_MAX */
	struct error error;
};

static void run_worker(void *argument)
{
	struct worker *worker = argument;
	struct queue *queue = worker->queue;
	size_t count = queue->input->selected.count;

	for (size_t i; (i = queue->next++) < count;) {
		if (queue->work(queue->user, worker->number, queue->input->selected.items[i],
		                &worker->error)) {
			worker->failed_at = i;
			queue->next = count;
		}
	}
}

int input_each_location(struct input *input, location_work *work, void *user, struct error *error)
{
	struct queue queue = { input, work, user, 0 };
	unsigned count = MAX(1, MIN(input->jobs, input->selected.count));
	struct worker *workers = mem_zeroed(count, sizeof(*workers));
	size_t failed_at = SIZE_MAX;

	for (unsigned i = 0; i < count; i++) {
		workers[i] = (struct worker){ .task = { run_worker, &workers[i], NULL },
			                      .queue = &queue,
			                      .number = i,
			                      .failed_at = SIZE_MAX };
		if (i > 0) /* if it gets no thread, the others do its share */
			task_start(&workers[i].task);
	}
	for (struct worker *worker = workers; worker < workers + count; worker++) {
		task_finish(&worker->task);
		if (worker->failed_at < failed_at) {
			failed_at = worker->failed_at;
			*error = worker->error;
		}
	}
	free(workers);
	return failed_at == SIZE_MAX ? 0 : -1;
}
