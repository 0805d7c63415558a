/* A library of the user's, for an interpreter to load. */
#include <math.h>

double grid[100];

void sweep(void)
{
#pragma acc parallel loop copy(grid)
	for (int i = 0; i < 100; i++)
		for (int k = 0; k < 200000; k++)
			grid[i] = sqrt(grid[i] + 1);
}
