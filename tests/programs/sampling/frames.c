/*
 * frames HOW: main() calls outer(), and that calls the routine HOW for half a second. Each is of a
 * kind whose callers are hard to find where calls leave their return address in a register.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "../raw_call.h"
#include "clocks.h"

#ifdef __ARM_FEATURE_SVE
#include <arm_sve.h>
#endif

#define UNTIL_THE_END for (double until = WALL() + 0.5; WALL() < until;)

static const struct timespec half_second = { 0, 500000000 };
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static volatile long sum;

ROUTINE void spin(void)
{
	for (int i = 0; i < 100000; i++)
		sum += i;
}

ROUTINE void doze(void)
{
	sum += RAW_CALL(SYS_nanosleep, &half_second, 0, 0, 0);
}

ROUTINE void leaf(void)
{
	UNTIL_THE_END
	spin();
}

ROUTINE void large_frame(void)
{
	volatile char array[200000];

	array[0] = 1;
	UNTIL_THE_END
	spin();
	sum += array[0];
}

#ifdef __ARM_FEATURE_SVE
ROUTINE void vector_frame(void)
{
	volatile svint64_t vector = svdup_s64(sum);

	UNTIL_THE_END
	spin();
	sum += svaddv(svptrue_b64(), vector);
}
#endif

/* Neither the kernel's code for this nor the linkage table need have unwind tables. */
ROUTINE void reads_clock(void)
{
	volatile char automatic[sum % 8 + 100000];

	automatic[0] = 1;
	UNTIL_THE_END
	sum += automatic[0];
}

ROUTINE void sleeping_leaf(void)
{
	doze();
	sum++;
}

ROUTINE void sleeping_leaf_under_array(void)
{
	volatile char automatic[sum % 8 + 1000];

	automatic[0] = 1;
	doze();
	sum += automatic[0];
}

static void *release_later(void *file)
{
	nanosleep(&half_second, NULL);
	pthread_mutex_unlock(&mutex);
	close(*(int *)file);
	return NULL;
}

/* Returns the same file, opened again. */
static int hold_locks(void)
{
	static int file;
	pthread_t thread;

	file = open("lock", O_CREAT | O_RDWR, 0600);
	flock(file, LOCK_EX);
	pthread_mutex_lock(&mutex);
	pthread_create(&thread, NULL, release_later, &file);
	return open("lock", O_RDWR);
}

ROUTINE void waits_for_mutex(void)
{
	hold_locks();
	sum += pthread_mutex_lock(&mutex);
}

ROUTINE void waits_for_file(void)
{
	sum += flock(hold_locks(), LOCK_EX);
}

/* Leaves old return addresses where the later frames will be. */
ROUTINE int litter(int depth)
{
	volatile int frame = depth;

	return (depth ? litter(depth - 1) : 0) + frame;
}

#define CASE(routine)                                                                              \
	if (!strcmp(how, #routine))                                                                \
	routine()

ROUTINE void outer(const char *how)
{
	sum += litter(400);
	CASE(leaf);
	CASE(large_frame);
#ifdef __ARM_FEATURE_SVE
	CASE(vector_frame);
#endif
	CASE(reads_clock);
	CASE(sleeping_leaf);
	CASE(sleeping_leaf_under_array);
	CASE(waits_for_mutex);
	CASE(waits_for_file);
	sum++;
}

int main(int argc, char **argv)
{
	TIMED("outer", outer(argv[1]));
	return 0;
}
