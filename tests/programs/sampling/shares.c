/* shares THREADS: main and its workers each compute for 2 s, 70% of it in one routine. */
#include <pthread.h>
#include <stdlib.h>

#include "clocks.h"

ROUTINE static void major_part(void)
{
	BURN(0.14);
}

ROUTINE static void minor_part(void)
{
	BURN(0.06);
}

ROUTINE static void *alternate(void *unused)
{
	for (int i = 0; i < 10; i++) {
		TIMED("major_part", major_part());
		TIMED("minor_part", minor_part());
	}
	return NULL;
}

int main(int argc, char **argv)
{
	long count = strtol(argv[1], NULL, 10) - 1;
	pthread_t workers[count];

	for (long i = 0; i < count; i++)
		pthread_create(&workers[i], NULL, alternate, NULL);
	alternate(NULL);
	for (long i = 0; i < count; i++)
		pthread_join(workers[i], NULL);
	return 0;
}
