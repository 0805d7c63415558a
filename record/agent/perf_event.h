/*
 * A perf event that signals a thread after each period of its CPU time, if it is in its own code
 * just then. So it interrupts no system call. All this is for the watcher, whose descriptors the
 * program cannot see.
 */
#ifndef ACCPROF_AGENT_PERF_EVENT_H
#define ACCPROF_AGENT_PERF_EVENT_H

#include "record/agent/state.h"

/* The first event on a machine can take 20 ms, so call this with no lock held. */
bool perf_event_is_allowed(void);
/* Returns a descriptor, or -1. */
int perf_event_start(pid_t tid, uint64_t period);
/* Starts the count afresh. */
void perf_event_set_period(int event, uint64_t period);

#endif
