/*
 * Threads and processes whose critical path is known, around a main loop. Work that is on the path
 * prints "ROUTINE SECONDS" by its own clock.
 */
#include <omp.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define WORK(name, is_critical)                                                                    \
	static __attribute__((noinline)) void name(int milliseconds)                               \
	{                                                                                          \
		double begin = omp_get_wtime();                                                    \
                                                                                                   \
		usleep(milliseconds * 1000);                                                       \
		if (is_critical)                                                                   \
			dprintf(STDOUT_FILENO, #name " %f\n", omp_get_wtime() - begin);            \
	}

WORK(prepare, 1)
WORK(serial, 1)
WORK(large_share, 1)
WORK(small_share, 0)
WORK(in_thread, 1)
WORK(in_child, 1)

static void *run_thread(void *unused)
{
	in_thread(300);
	return NULL;
}

int main(void)
{
	pthread_t thread;

	prepare(300);
	for (int step = 0; step < 6; step++) {
		serial(80);
#pragma omp parallel num_threads(3)
		if (omp_get_thread_num() == 2)
			large_share(160);
		else
			small_share(50);
	}
	pthread_create(&thread, NULL, run_thread, NULL);
	small_share(100);
	pthread_join(thread, NULL);
	if (!fork()) {
		in_child(300);
		exit(0);
	}
	small_share(100);
	return wait(NULL) < 0;
}
