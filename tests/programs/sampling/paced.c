/*
 * paced HOW PERIOD_US SECONDS: a loop that keeps time. first() has a quarter of each step's work
 * and second() the rest. HOW is the way in which it keeps time:
 *
 *   watch    both work until the clock says so
 *   cpu      the same by the CPU clock, which is read in the kernel
 *   read     first() spends its quarter in system calls
 *   sleep    they work for a third of the step, and rest() sleeps until the next
 *   timer    the same, with rest() reading a timerfd
 */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "clocks.h"

static clockid_t pace = CLOCK_MONOTONIC;
static int zeros = -1, timer = -1;
static volatile double sum;

static struct timespec as_timespec(double seconds)
{
	return (struct timespec){ (time_t)seconds, (long)((seconds - (time_t)seconds) * 1e9) };
}

#define WORK_UNTIL(end)                                                                            \
	while (SECONDS(pace) < (end))                                                              \
		for (int i = 0; i < 200; i++)                                                      \
	sum += i

ROUTINE void first(double end)
{
	static char page[1 << 18];

	while (zeros >= 0 && WALL() < end)
		sum += read(zeros, page, sizeof(page));
	WORK_UNTIL(end);
}

ROUTINE void second(double end)
{
	WORK_UNTIL(end);
	sum++;
}

ROUTINE void rest(double end)
{
	struct timespec deadline = as_timespec(end);
	long expiries;

	if (timer >= 0)
		sum += read(timer, &expiries, sizeof(expiries));
	else
		sum += clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &deadline, NULL);
}

int main(int argc, char **argv)
{
	int sleeps = !strcmp(argv[1], "sleep") || !strcmp(argv[1], "timer");
	double period = atof(argv[2]) * 1e-6, work = sleeps ? period / 3 : period, begin;
	double own[3] = { 0 }, cpu[4];

	if (!strcmp(argv[1], "cpu"))
		pace = CLOCK_THREAD_CPUTIME_ID;
	if (!strcmp(argv[1], "read"))
		zeros = open("/dev/zero", O_RDONLY);
	begin = SECONDS(pace);
	if (!strcmp(argv[1], "timer")) {
		timer = timerfd_create(CLOCK_MONOTONIC, 0);
		timerfd_settime(timer, 0,
		                &(struct itimerspec){ as_timespec(period), as_timespec(period) },
		                NULL);
	}
	for (int step = 0; step < atof(argv[3]) / period; step++) {
		double start = sleeps ? WALL() : begin + step * period;

		cpu[0] = CPU();
		first(start + work / 4);
		cpu[1] = CPU();
		second(start + work);
		cpu[2] = CPU();
		if (sleeps)
			rest(begin + (step + 1) * period);
		cpu[3] = CPU();
		for (int i = 0; i < 3; i++)
			own[i] += cpu[i + 1] - cpu[i];
	}
	printf("first 0 %.6f\nsecond 0 %.6f\nrest 0 %.6f\n", own[0], own[1], own[2]);
	return 0;
}
