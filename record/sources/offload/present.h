/* The present table that GCC's runtime would keep on a GPU. Thread-safe; uses malloc. */
#ifndef ACCPROF_OFFLOAD_PRESENT_H
#define ACCPROF_OFFLOAD_PRESENT_H

#include "record/sources/offload/construct.h"

struct prediction {
	uint64_t to_device, to_host;
	uintptr_t largest; /* the start of the largest item moved */
	size_t largest_size;
	const struct site *site; /* if set, the live output lists the blocks made and deleted */
};

/* Applies a call's clauses, and adds the user data that they would move to `prediction`. */
void present_apply(const struct clauses *clauses, struct prediction *prediction);

void present_after_fork(void);

#endif
