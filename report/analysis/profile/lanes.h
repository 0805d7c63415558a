/*
 * Threads that live one after another do one thread's work: libgomp ends and re-creates its own
 * when the size of the team changes. So a routine's threads are laid into lanes, each of threads
 * that did not live at the same time, and it is the lanes that are compared.
 */
#ifndef ACCPROF_PROFILE_LANES_H
#define ACCPROF_PROFILE_LANES_H

#include "report/analysis/profile/profile.h"

/* A thread that is told to end may linger for this part of a life while its successor starts. */
enum { LINGERING_DIVISOR = 10 };

struct thread_work {
	uint32_t routine, location;
	struct interval life; /* of the thread */
	uint64_t busy;
};

/* For qsort: by routine, and then in the order in which the threads began. */
int compare_thread_work(const void *left, const void *right);

/* Of one routine's items, in that order. A lane has the location of its first thread. */
struct spread spread_over_lanes(const struct thread_work *first, const struct thread_work *end);

#endif
