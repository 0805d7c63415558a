/*
 * cuda_exits HOW: main and a second thread exit together, and there are as many exit handlers as
 * CUPTI brings. Main ends with 0 and the second thread with 3, while a handler on main does this:
 *   exit, return  It takes a moment; main ended in that way.
 *   join          It waits for the second thread.
 *   stuck         It waits for the second thread after a fault, as ending a context then does.
 *   locked        Likewise, and the second thread exits with a file locked.
 * With "fault", main is told of the fault and exits with 3, and the second thread is close behind.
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
static const char *how;

static bool is(const char *name)
{
	return !strcmp(how, name);
}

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
	if (is("stuck") || is("locked"))
		cuStreamSynchronize(NULL);
	sem_post(&exiting);
	if (!is("exit") && !is("return") && !pthread_equal(second, pthread_self()))
		pthread_join(second, NULL);
	usleep(100000);
}

static void *exit_too(void *unused)
{
	sem_wait(&exiting);
	usleep(5000);
	if (is("locked"))
		flockfile(stdout);
	exit(3);
}

int main(int argc, char **argv)
{
	how = argv[1];
	cuInit(0);
	puts("started");
	sem_init(&exiting, 0, 0);
	pthread_create(&second, NULL, exit_too, NULL);
	atexit(last_handler);
	for (int i = 0; i < 200; i++)
		atexit(do_nothing);
	atexit(first_handler);
	if (is("return"))
		return 0;
	if (is("fault") && cuStreamSynchronize(NULL)) {
		sem_post(&exiting);
		exit(3);
	}
	exit(0);
}
