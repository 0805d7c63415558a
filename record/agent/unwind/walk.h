/* Stack walks, from registers to a path id. Signal-safe; the walker must be in the fence. */
#ifndef ACCPROF_AGENT_WALK_H
#define ACCPROF_AGENT_WALK_H

#include "record/agent/id_cache.h"
#include "record/agent/unwind/cfi.h"
#include "record/agent/unwind/machine.h"
#include "record/agent/unwind/modules.h"

enum { WALK_DEPTH_MAX = 4096, SHORTCUT_WAYS = 8, SHORTCUT_WORDS = 46 };

struct frame {
	uint64_t address;
	uint32_t module;
};

struct known_frame {
	uintptr_t pc;
	struct frame_rule rule;
	uint64_t address;
	uint32_t module;
	uint32_t generation : 31, is_agent : 1;
};

/*
 * A walk depends only on where it starts and on the stack words it uses. If those are unchanged
 * the path is too, and comparing them is several times faster than walking.
 */
struct shortcut {
	uintptr_t pc, sp, fp; /* fp is 0 if the walk did not need the starting one */
	uint32_t base, generation, path, word_count;
	struct {
		const uintptr_t *address;
		uintptr_t value;
	} words[SHORTCUT_WORDS];
};

/* A thread's working memory for walks. */
struct walker {
	struct cache known, shortcuts;
	unsigned next_way;
	struct known_frame first_known[256];
	struct shortcut first_shortcuts[SHORTCUT_WAYS];
	struct frame frames[WALK_DEPTH_MAX];
};

void walker_start(struct walker *walker);
void walker_free(struct walker *walker);

/* False for a stack of the program's own making. */
bool walk_is_on_stack(const struct thread *thread, uintptr_t sp);

/* The thread's own path at a signal. */
uint32_t walk_interrupted(struct thread *thread, const ucontext_t *context);
/* A sleeping thread's path. `start` has no frame pointer, and is zero if the kernel won't tell. */
uint32_t walk_sleeper(struct thread *watcher, const struct thread *sleeper, struct registers start);

/* What follows serves quick_path(). */
AGENT_INLINE struct shortcut *shortcut_set(struct walker *walker, uintptr_t sp, const void *caller)
{
	uint64_t hash = hash_words(sp + (uintptr_t)caller, 0);
	struct shortcut *all = walker->shortcuts.entries;

	return &all[hash & (walker->shortcuts.count - SHORTCUT_WAYS)];
}

AGENT_INLINE bool shortcut_holds(const struct shortcut *shortcut, struct registers start,
                                 uint32_t base)
{
	if (shortcut->sp != start.sp || shortcut->pc != start.pc || shortcut->base != base ||
	    shortcut->generation != modules_generation ||
	    (shortcut->fp && shortcut->fp != start.fp))
		return false;
	for (uint32_t i = 0; i < shortcut->word_count; i++)
		if (*shortcut->words[i].address != shortcut->words[i].value)
			return false;
	return true;
}

/*
 * Finds or learns the path from registers that machine_here() gave, in a function that `caller`
 * called and that has not returned. They come apart so as to stay in registers.
 */
const struct shortcut *walk_shortcut(struct thread *thread, uintptr_t pc, uintptr_t sp,
                                     uintptr_t fp, const void *caller);

/* After such a call, to keep it from becoming a tail call. */
#define KEEP_FRAME() __asm__ volatile("" ::: "memory")

#endif
