/*
 * cuda_exits HOW: two threads end with status 3 together, and there are as many exit handlers as
 * CUPTI brings.
 *   exit, return  The second calls exit() while main, having ended so, is in a handler.
 *   join          That handler waits for the second thread, as ending a context may.
 *   fault         Likewise, but main was told of a fault, and the second thread is close behind.
 */
#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int cuInit(unsigned flags);
int cuStreamSynchronize(void *stream);

static sem_t exiting;
static pthread_t second;
static bool joins;

static void do_nothing(void)
{
}

static void last_handler(void)
{
	usleep(300000);
	puts("last handler");
}

static void first_handler(void)
{
	sem_post(&exiting);
	if (joins && !pthread_equal(second, pthread_self()))
		pthread_join(second, NULL);
	usleep(100000);
}

static void *exit_too(void *unused)
{
	sem_wait(&exiting);
	usleep(10000);
	exit(3);
}

int main(int argc, char **argv)
{
	bool faults = !strcmp(argv[1], "fault");

	joins = faults || !strcmp(argv[1], "join");
	cuInit(0);
	puts("started");
	sem_init(&exiting, 0, 0);
	pthread_create(&second, NULL, exit_too, NULL);
	atexit(last_handler);
	for (int i = 0; i < 200; i++)
		atexit(do_nothing);
	atexit(first_handler);
	if (faults && cuStreamSynchronize(NULL))
		sem_post(&exiting);
	if (!strcmp(argv[1], "return"))
		return 3;
	exit(3);
}
