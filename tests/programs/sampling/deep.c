/* deep DEPTH: two routines call each other so many times, and the innermost one works. */
#include <stdlib.h>

#include "clocks.h"

static volatile int returns;

ROUTINE void pong(int depth);

ROUTINE void ping(int depth)
{
	if (depth > 0)
		pong(depth - 1);
	else
		BURN(0.3);
	returns++;
}

ROUTINE void pong(int depth)
{
	ping(depth - 1);
	returns += 2;
}

int main(int argc, char **argv)
{
	TIMED("ping", ping(atoi(argv[1])));
	return 0;
}
