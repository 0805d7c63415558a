/* Stack walks, from registers to a path id. Signal-safe; call inside the re-entrancy guard. */
#ifndef ACCPROF_AGENT_WALK_H
#define ACCPROF_AGENT_WALK_H

#include "record/agent/id_cache.h"
#include "record/agent/modules.h"
#include "record/agent/unwind/cfi.h"
#include "record/agent/unwind/machine.h"

enum { WALK_DEPTH_MAX = 4096, UNWIND_CACHE_WAYS = 8, CACHED_WALK_WORDS = 46 };

struct frame {
	uint64_t address;
	uint32_t module;
};

struct known_frame {
	uintptr_t pc;
	uint64_t address;
	struct frame_rule rule;
	uint32_t module;
	uint32_t generation : 31, is_agent : 1;
};

/*
 * An entry of the unwind cache. A walk depends only on where it starts and on the stack words it
 * uses. If those are unchanged the path is too, and comparing them is several times faster.
 */
struct cached_walk {
	uintptr_t pc, sp, fp; /* fp is 0 if the walk did not need the starting one */
	uint32_t base, generation, path, word_count;
	struct {
		const uintptr_t *address;
		uintptr_t value;
	} words[CACHED_WALK_WORDS];
};

/* A thread's working memory for walks. */
struct walker {
	struct cache known, unwind_cache;
	unsigned next_way;
	struct known_frame first_known[256];
	struct cached_walk first_cached[UNWIND_CACHE_WAYS];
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
AGENT_INLINE struct cached_walk *unwind_cache_set(struct walker *walker, uintptr_t sp,
                                                  const void *caller)
{
	uint64_t hash = hash_words(sp + (uintptr_t)caller, 0);
	struct cached_walk *all = walker->unwind_cache.entries;

	return &all[hash & (walker->unwind_cache.count - UNWIND_CACHE_WAYS)];
}

AGENT_INLINE bool cached_walk_holds(const struct cached_walk *cached, struct registers start,
                                    uint32_t base)
{
	if (cached->sp != start.sp || cached->pc != start.pc || cached->base != base ||
	    cached->generation != modules_generation || (cached->fp && cached->fp != start.fp))
		return false;
	for (uint32_t i = 0; i < cached->word_count; i++)
		if (*cached->words[i].address != cached->words[i].value)
			return false;
	return true;
}

/*
 * Finds or learns the path from registers that machine_here() gave, in a function that `caller`
 * called and that has not returned. They come apart so as to stay in registers.
 */
const struct cached_walk *walk_cached(struct thread *thread, uintptr_t pc, uintptr_t sp,
                                      uintptr_t fp, const void *caller);

/* After such a call, to keep it from becoming a tail call. */
#define KEEP_FRAME() __asm__ volatile("" ::: "memory")

#endif
