/* namespace LIBRARY: opens it with dlmopen, and works for 0.3 s. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>

#include "../sampling/clocks.h"

ROUTINE static void work(void)
{
	TIMED("work", BURN(0.3));
}

int main(int argc, char **argv)
{
	void *library = dlmopen(LM_ID_NEWLM, argv[1], RTLD_NOW);
	void (*start)(int) = library ? dlsym(library, "acc_init") : NULL;

	if (!start)
		return 1;
	start(2 /* acc_device_host */);
	work();
	return 0;
}
