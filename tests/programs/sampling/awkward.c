/*
 * awkward HOW: first() and second() divide the work 1 to 3, in a way that tries the call gate.
 *
 *   calls     a brief write follows each 10 to 30 microseconds of work
 *   handler   they run in the handler of a timer's signal, while main() is in pause()
 *   jump      they keep time, after a longjmp out of a sleep
 */
#include <fcntl.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

#include "clocks.h"

static sigjmp_buf way_out;
static volatile double sum, seconds[2];

#define WORK_UNTIL(end, total)                                                                     \
	do {                                                                                       \
		double begin = WALL();                                                             \
		while (WALL() < (end))                                                             \
			for (int i = 0; i < 300; i++)                                              \
				sum += i;                                                          \
		(total) += WALL() - begin;                                                         \
	} while (0)

ROUTINE void first(double end)
{
	WORK_UNTIL(end, seconds[0]);
}

ROUTINE void second(double end)
{
	WORK_UNTIL(end, seconds[1]);
}

static void step(double begin, double length)
{
	first(begin + length / 4);
	second(begin + length);
}

static void work(int number)
{
	step(WALL(), 0.004);
}

static void jump(int number)
{
	siglongjmp(way_out, 1);
}

int main(int argc, char **argv)
{
	int nowhere = open("/dev/null", O_WRONLY);
	double begin = WALL();

	if (!strcmp(argv[1], "calls")) {
		while (WALL() < begin + 1.2) {
			step(WALL(), 0.00001 + 0.00002 * drand48());
			sum += write(nowhere, "", 1);
		}
	} else if (!strcmp(argv[1], "handler")) {
		signal(SIGALRM, work);
		setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 5300 }, { 0, 5300 } }, NULL);
		while (WALL() < begin + 1.2)
			pause();
		signal(SIGALRM, SIG_IGN);
	} else {
		signal(SIGALRM, jump);
		if (!sigsetjmp(way_out, 1))
			sum += ualarm(1000, 0) + sleep(10);
		for (int i = 0; i < 300; i++)
			step(begin + i * 0.004, 0.004);
	}
	printf("first 0 %.6f\nsecond 0 %.6f\n", seconds[0], seconds[1]);
	return 0;
}
