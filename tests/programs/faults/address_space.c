/*
 * address_space THREADS: prints its size in KiB while that many threads, which have worked, live.
 * address_space lock: locks all its memory, maps more, and prints how much is locked.
 */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "../sampling/clocks.h"

#ifdef PRIVATE_BYTES
__thread volatile char private_array[PRIVATE_BYTES];
#define SIZE_KEY "VmSize:" /* glibc gives any thread a copy at first */
#else
#define SIZE_KEY "VmPeak:"
#endif

static pthread_barrier_t barrier;

static void print_status(const char *key)
{
	FILE *status = fopen("/proc/self/status", "r");
	char line[256];

	while (fgets(line, sizeof(line), status))
		if (!strncmp(line, key, strlen(key)))
			printf("%ld\n", strtol(line + strlen(key), NULL, 10));
	fclose(status);
}

ROUTINE static void *work(void *unused)
{
	BURN(0.02);
	pthread_barrier_wait(&barrier);
	pthread_barrier_wait(&barrier);
	return NULL;
}

ROUTINE static int lock(void)
{
	static void *volatile more;

	if (mlockall(MCL_CURRENT | MCL_FUTURE) || !(more = malloc(1 << 20)))
		return 1;
	BURN(0.5);
	print_status("VmLck:");
	return 0;
}

int main(int argc, char **argv)
{
	int count = (int)strtol(argv[1], NULL, 10);
	pthread_t thread;

	if (!count)
		return lock();
	pthread_barrier_init(&barrier, NULL, count);
	for (int i = 1; i < count; i++)
		if (pthread_create(&thread, NULL, work, NULL))
			return 1;
	pthread_barrier_wait(&barrier);
	print_status(SIZE_KEY);
	pthread_barrier_wait(&barrier);
	return 0;
}
