/*
 * Threads that the C library did not make, such as Go's from a raw clone, cannot be sampled. Their
 * CPU time is what the process's clock shows beyond the clocks of the threads that are known.
 */
#ifndef ACCPROF_AGENT_STRAYS_H
#define ACCPROF_AGENT_STRAYS_H

#include "record/agent/thread.h"

/* The watcher's notes. Zeroed ones are ready. */
struct strays {
	uint64_t time;
	int64_t most;   /* the time of all threads that were not listed then, at most */
	bool continues; /* cleared when a thread leaves the list, and takes its time along */
	unsigned stopped;
};

/* For every round of the watcher, with the list of threads locked. */
void strays_update(struct strays *strays, uint64_t now);

/* A library that the agent called has made a thread, as CUPTI does, which would pass for one. */
void strays_ignore(void);

#endif
