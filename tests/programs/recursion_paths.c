/* recursion_paths SECONDS: descends a random way through two routines, so few samples share a path.
 */
#include <stdlib.h>
#include <time.h>

enum { DEPTH = 24 };

static volatile long sink;

static void odd(int depth, long way);

#define DESCEND(name)                                                                              \
	__attribute__((noinline)) static void name(int depth, long way)                            \
	{                                                                                          \
		if (depth)                                                                         \
			(way & 1 ? odd : even)(depth - 1, way >> 1);                               \
		for (int i = 0; i < (depth ? 1 : 2000); i++)                                       \
			sink += __LINE__;                                                          \
	}

DESCEND(even)
DESCEND(odd)

int main(int argc, char **argv)
{
	double seconds = argc > 1 ? strtod(argv[1], NULL) : 1;

	while (clock() < seconds * CLOCKS_PER_SEC)
		for (int i = 0; i < 100; i++)
			even(DEPTH, random());
	return 0;
}
