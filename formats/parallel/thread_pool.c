#include "formats/parallel/thread_pool.h"

#include <pthread.h>

#include "formats/base/vec.h"

struct pool_thread {
	sem_t start, done;
	struct task *task;
};

static pthread_mutex_t idle_lock = PTHREAD_MUTEX_INITIALIZER;
static VEC(struct pool_thread *) idle;

void semaphore_wait(sem_t *semaphore)
{
	while (sem_wait(semaphore))
		continue;
}

static _Noreturn void *serve(void *argument)
{
	for (struct pool_thread *thread = argument;; sem_post(&thread->done)) {
		semaphore_wait(&thread->start);
		thread->task->run(thread->task->argument);
	}
}

static int create_thread(struct pool_thread **out)
{
	struct pool_thread *thread = mem_zeroed(1, sizeof(*thread));
	pthread_t handle;
	int failure;

	sem_init(&thread->start, 0, 0);
	sem_init(&thread->done, 0, 0);
	failure = pthread_create(&handle, NULL, serve, thread);
	if (failure)
		free(thread);
	else
		*out = thread;
	return failure;
}

int task_start(struct task *task)
{
	int failure;

	pthread_mutex_lock(&idle_lock);
	task->thread = idle.count ? idle.items[--idle.count] : NULL;
	pthread_mutex_unlock(&idle_lock);
	if (!task->thread && (failure = create_thread(&task->thread)))
		return failure;
	task->thread->task = task;
	sem_post(&task->thread->start);
	return 0;
}

void task_finish(struct task *task)
{
	if (!task->thread) {
		task->run(task->argument);
		return;
	}
	semaphore_wait(&task->thread->done);
	pthread_mutex_lock(&idle_lock);
	vec_push(&idle, task->thread);
	pthread_mutex_unlock(&idle_lock);
	task->thread = NULL;
}
