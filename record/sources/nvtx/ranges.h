/*
 * Ranges as regions. Regions nest and ranges need not, so a range that outlives one around it is
 * left with that one and entered again, with ATTR_REPEAT 0. Call these inside the guard.
 */
#ifndef ACCPROF_NVTX_RANGES_H
#define ACCPROF_NVTX_RANGES_H

#include "record/agent/agent.h"

/* Pushed ranges have a stack for each domain. Both return the range's level in it, or -1. */
int ranges_push(struct thread *thread, const void *domain, const char *name);
int ranges_pop(struct thread *thread, const void *domain);

/* Returns an id, or 0. Any thread may end the range. */
uint64_t ranges_start(struct thread *thread, const char *name);
void ranges_end(struct thread *thread, uint64_t id);

/* Whether the program has ever opened a range. Until then agent_emit_leave() will do. */
extern AGENT_HIDDEN atomic_bool ranges_in_use;

/* agent_emit_leave() for a region in which the program's own code runs, and may open ranges. */
void ranges_leave_region(struct thread *thread, uint64_t time);

#endif
