/*
 * Gets a walk past a frame for which something is lacking, by guesses that the code and the rest of
 * the stack must bear out. Each returns true if the walk can go on. Signal-safe.
 */
#ifndef ACCPROF_AGENT_WALK_SEARCH_H
#define ACCPROF_AGENT_WALK_SEARCH_H

#include "record/agent/walk_step.h"

/* Goes on from the caller of a blocking function, if the thread is still inside that call. */
bool resume_at_call(struct walk *walk, struct registers call);

/* For LACKS_FP. */
bool search_fp(struct walk *walk);
/* For LACKS_RULE: steps out of code without unwind tables, such as a BLAS kernel. */
bool search_return_address(struct walk *walk);
/* For LACKS_LINK: steps out of a sleeping function that calls no other. */
bool search_link(struct walk *walk, struct registers call);

#endif
