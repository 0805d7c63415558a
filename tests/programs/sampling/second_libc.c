/* Loads a second copy of the threads library, waits a second, and works. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <unistd.h>

#include "clocks.h"

static ROUTINE void work(void)
{
	TIMED("work", BURN(0.3));
}

int main(void)
{
	if (!dlmopen(LM_ID_NEWLM, "libpthread.so.0", RTLD_NOW))
		return 1;
	sleep(1);
	work();
	return 0;
}
