/* ending HOW: works for 0.4 s, says how long that took, and ends in the way named. */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../sampling/clocks.h"

ROUTINE static void work(void)
{
	BURN(0.4);
}

ROUTINE static int hang(void)
{
	printf("pid %d\n", getpid());
	fflush(stdout);
	return pause() + 1;
}

static void *outlive_main(void *unused)
{
	usleep(100000);
	puts("last thread"); /* reaches a pipe only if exit() flushes it */
	return NULL;
}

static void exit_from_handler(int number)
{
	_exit(3);
}

static void *exit_with_the_others(void *barrier)
{
	pthread_barrier_wait(barrier);
	exit(5);
}

static void exit_together(void)
{
	static pthread_barrier_t barrier;
	pthread_t other;

	pthread_barrier_init(&barrier, NULL, 8);
	for (int i = 1; i < 8; i++)
		pthread_create(&other, NULL, exit_with_the_others, &barrier);
	exit_with_the_others(&barrier);
}

int main(int argc, char **argv)
{
	const char *how = argv[1];
	pthread_t last;

	TIMED("work", work());
	fflush(stdout);
	if (!strcmp(how, "kill-both"))
		kill(getppid(), SIGKILL);
	if (!strcmp(how, "kill") || !strcmp(how, "kill-both"))
		raise(SIGKILL);
	if (!strcmp(how, "kill-group"))
		kill(0, SIGKILL);
	if (!strcmp(how, "handler"))
		signal(SIGTERM, exit_from_handler);
	if (!strcmp(how, "term") || !strcmp(how, "handler"))
		raise(SIGTERM);
	if (!strcmp(how, "segfault"))
		*(volatile int *)argv[argc] = 0;
	if (!strcmp(how, "abort"))
		abort();
	if (!strcmp(how, "quick_exit"))
		quick_exit(4);
	if (!strcmp(how, "together"))
		exit_together();
	if (!strcmp(how, "hang"))
		hang();
	if (!strcmp(how, "pthread_exit")) {
		pthread_create(&last, NULL, outlive_main, NULL);
		pthread_exit(NULL);
	}
	return 0;
}
