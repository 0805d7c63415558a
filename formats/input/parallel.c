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

static void work_off(void *argument)
{
	struct queue *queue = argument;

	for (size_t i; (i = queue->next++) < queue->input->selected.count;)
		queue->work(queue->user, queue->input->selected.items[i]);
}

void input_each_location(const struct input *input, location_work *work, void *user)
{
	struct queue queue = { input, work, user, 0 };
	unsigned count = MIN(input->jobs, input->selected.count);
	struct task *tasks = mem_zeroed(count, sizeof(*tasks));

	for (unsigned i = 0; i < count; i++) {
		tasks[i] = (struct task){ work_off, &queue, NULL };
		if (i > 0) /* if it gets no thread, the others do its share */
			task_start(&tasks[i]);
	}
	for (unsigned i = 0; i < count; i++)
		task_finish(&tasks[i]);
	free(tasks);
}
