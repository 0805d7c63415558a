/*
 * Keeps time, and so gets samples between the ticks. Meanwhile one thread makes calls that a signal
 * would leave half done, and another sleeps past the C library. Prints how many were cut short.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/random.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "../raw_call.h"
#include "clocks.h"

enum { SIZE = 1 << 20, ROUNDS = 400 };

static _Atomic int cut_short;

static void *sleep_raw(void *unused)
{
	const struct timespec nap = { 0, 500000 };

	for (int i = 0; i < 2 * ROUNDS; i++) {
		BURN(0.0001);
		cut_short += RAW_CALL(SYS_nanosleep, &nap, 0, 0, 0) == -EINTR;
	}
	return NULL;
}

int main(void)
{
	static char bytes[SIZE];
	int zeros = open("/dev/zero", O_RDONLY);
	pthread_t other;

	pthread_create(&other, NULL, sleep_raw, NULL);
	for (int i = 0; i < ROUNDS; i++) {
		BURN(0.0005);
		cut_short += read(zeros, bytes, SIZE) != SIZE;
		cut_short += preadv2(zeros, &(struct iovec){ bytes, SIZE }, 1, 0, 0) != SIZE;
		cut_short += getrandom(bytes, SIZE / 16, 0) != SIZE / 16;
		cut_short += syscall(SYS_getrandom, bytes, SIZE / 16, 0) != SIZE / 16;
		cut_short += usleep(100) != 0;
	}
	pthread_join(other, NULL);
	printf("%d cut short\n", cut_short);
	return 0;
}
