/*
 * Hooks the calls that change mappings, as UCX and libfabric do, and says how often a signal
 * handler made one while their lock was held.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <stddef.h>

#include "../sampling/clocks.h"

static __thread volatile int holds_lock;
static int deadlocks;

#define HOOK(name)                                                                                 \
	long name(long a, long b, long c, long d, long e, long f)                                  \
	{                                                                                          \
		deadlocks += holds_lock;                                                           \
		return ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))(a, b, c, d, e, f);            \
	}

HOOK(mmap)
HOOK(munmap)
HOOK(mremap)
HOOK(madvise)

int main(void)
{
	holds_lock = 1;
	BURN(1);
	holds_lock = 0;
	printf("deadlocks: %d\n", deadlocks);
	return 0;
}
