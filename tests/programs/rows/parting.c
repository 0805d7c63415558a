/* Threads that end with a jump into the C library. What they do there is not main's work. */
#include <pthread.h>
#include <unistd.h>

static void *(*volatile nap)(long) = (void *(*)(long))(void (*)(void))usleep;

static void *work(void *unused)
{
	usleep(50000);
	return nap(50000);
}

int main(void)
{
	for (int i = 0; i < 4; i++) {
		pthread_t thread;

		pthread_create(&thread, NULL, work, NULL);
		pthread_join(thread, NULL);
	}
	return 0;
}
