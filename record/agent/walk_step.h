/* A walk in progress, for walk.c and walk_search.c. Signal-safe. */
#ifndef ACCPROF_AGENT_WALK_STEP_H
#define ACCPROF_AGENT_WALK_STEP_H

#include "record/agent/walk.h"

enum ending { GOES_ON, COMPLETE, BROKEN, LACKS_FP, LACKS_LINK, LACKS_RULE };

struct walk {
	struct thread *thread; /* that walks */
	struct registers at;
	bool at_return_address, fp_known;
	uintptr_t low, high; /* the stack that may be read */
	size_t depth;
	uintptr_t stand_in;         /* the next one up the stack, or 0 */
	struct cached_walk *cached; /* being learnt, or NULL */
	bool fp_noted;
	uintptr_t fp_slot; /* where at.fp came from; 0 for the starting register */
	/* Few frames need the anchor, so it is read only then: from its slot, if it was saved. */
	uintptr_t anchor, anchor_slot; /* both 0 if it is unknown */
	uintptr_t link; /* the link register, in a frame that a signal interrupted; otherwise 0 */
};

static inline bool walk_peek(const struct walk *walk, uintptr_t address, uintptr_t *value)
{
	if (address < walk->low || address >= walk->high || address % sizeof(*value))
		return false;
	*value = *(const volatile uintptr_t *)address;
	return true;
}

/* An address within the instruction at which the frame stands. */
static inline uintptr_t walk_pc(const struct walk *walk)
{
	return walk->at.pc - walk->at_return_address;
}

/* The result lasts until the next call. */
const struct known_frame *walk_know_frame(struct thread *thread, uintptr_t pc);

/* Moves to the caller's frame. Where something is lacking, the walk stays as it was. */
enum ending walk_step(struct walk *walk, struct frame_rule rule);

#endif
