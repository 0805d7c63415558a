/* blocking HOW CPU_SECONDS SLEEP_SECONDS: a() computes and then blocks; b() only computes. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <linux/futex.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/select.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "../raw_call.h"
#include "clocks.h"

static struct timespec span(double seconds)
{
	return (struct timespec){ (long)seconds, (long)((seconds - (long)seconds) * 1e9) };
}

static int expiring_file(double seconds)
{
	int timer = timerfd_create(CLOCK_MONOTONIC, 0);

	timerfd_settime(timer, 0, &(struct itimerspec){ .it_value = span(seconds) }, NULL);
	return timer;
}

ROUTINE static long a(const char *how, double work, double sleep)
{
#ifdef AUTOMATIC_ARRAY
	volatile char automatic[strlen(how) * 1000];
#else
	volatile char automatic[8];
#endif
	static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
	static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
	struct timespec length = span(sleep), deadline;
	long word = 0;

	automatic[0] = 0;
	BURN(work);
	if (!strcmp(how, "select")) {
		select(0, NULL, NULL, NULL,
		       &(struct timeval){ length.tv_sec, length.tv_nsec / 1000 });
	} else if (!strcmp(how, "poll")) {
		poll(NULL, 0, (int)(sleep * 1000));
	} else if (!strcmp(how, "nanosleep")) {
		nanosleep(&length, NULL);
	} else if (!strcmp(how, "read")) {
		word = read(expiring_file(sleep), &word, sizeof(word));
	} else if (!strcmp(how, "condition")) {
		deadline = span(SECONDS(CLOCK_REALTIME) + sleep);
		pthread_mutex_lock(&mutex);
		pthread_cond_timedwait(&condition, &mutex, &deadline);
	} else if (!strcmp(how, "futex")) {
		syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 0, &length);
	} else if (!strcmp(how, "instruction")) {
		RAW_CALL(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 0, &length);
	} else {
		exit(2);
	}
	return word + automatic[0];
}

ROUTINE static void b(double work)
{
	BURN(work);
}

int main(int argc, char **argv)
{
	double work = strtod(argv[2], NULL), sleep = strtod(argv[3], NULL);

	TIMED("a", a(argv[1], work, sleep));
	TIMED("b", b(work));
	return 0;
}
