/*
 * workers brief: 100 threads in turn each compute for 8 ms in one routine, then 16 ms in another.
 * workers napping: one thread computes, and sleeps briefly every 0.3 s.
 */
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "clocks.h"

ROUTINE static void head(void)
{
	BURN(0.008);
}

ROUTINE static void tail(void)
{
	BURN(0.016);
}

ROUTINE static void compute(void)
{
	BURN(0.3);
}

ROUTINE static int nap(void)
{
	return usleep(15000) + 1;
}

static void *live_briefly(void *unused)
{
	TIMED("head", head());
	TIMED("tail", tail());
	return NULL;
}

static void *nap_seldom(void *unused)
{
	for (int i = 0; i < 10; i++) {
		compute();
		TIMED("nap", nap());
	}
	return NULL;
}

int main(int argc, char **argv)
{
	int brief = !strcmp(argv[1], "brief");
	pthread_t worker;

	for (int i = 0; i < (brief ? 100 : 1); i++) {
		pthread_create(&worker, NULL, brief ? live_briefly : nap_seldom, NULL);
		pthread_join(worker, NULL);
	}
	return 0;
}
