/* Forks while another thread holds the loader's lock, as it does for a moment in every dlopen. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static void *fork_and_wait(void *unused)
{
	pid_t child = fork();
	int status = -1;

	if (!child)
		_exit(0);
	waitpid(child, &status, 0);
	printf("the child ended with %d\n", status);
	return NULL;
}

static void limit_childs_life(void)
{
	alarm(10);
}

static int with_lock_held(struct dl_phdr_info *object, size_t size, void *unused)
{
	pthread_t forker;

	pthread_create(&forker, NULL, fork_and_wait, NULL);
	pthread_join(forker, NULL);
	return 1;
}

int main(void)
{
	pthread_atfork(NULL, NULL, limit_childs_life);
	dl_iterate_phdr(with_lock_held, NULL);
	return 0;
}
