/*
 * Finds the critical path: the chain of work, from the start of the run to its end, in which
 * nothing waited. Wherever a thread or a stream waits, the chain passes to what it waited for.
 *
 *     path_search_new
 *     a pass over the whole run with path_search_attach, and the wait analysis with its listener
 *     path_search_conclude
 */
#ifndef ACCPROF_CRITICAL_CRITICAL_PATH_H
#define ACCPROF_CRITICAL_CRITICAL_PATH_H

#include "report/analysis/critical/segments.h"
#include "report/analysis/waits/communication.h"

struct path_search;

/* The path keeps to the input's ranks. Waiting for another stays with the rank that waits. */
struct path_search *path_search_new(const struct input *input);
void path_search_free(struct path_search *search); /* accepts NULL */

/* For a participant whose `user` is the search. */
void path_search_attach(void *search, struct replay *replay);
struct wait_listener path_search_listener(struct path_search *search);

/* The caller frees the segments, also after a failure. */
int path_search_conclude(struct path_search *search, struct segments *out, struct error *error);

#endif
