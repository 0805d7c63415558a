#include "record/agent/walk.h"

#include <sys/mman.h>
#include <sys/param.h>

#include "record/agent/definitions.h"
#include "record/agent/quick.h"
#include "record/agent/stand_in.h"
#include "record/common/system_call.h"

/* How much stack a blocking function of libc may use below its caller. */
enum { LIBC_FRAMES_SIZE = 1024 };

/* The largest frame whose frame pointer is searched for, and the calls checked for a candidate. */
enum { SEARCH_SIZE = 4 << 20, SEARCH_CALLS = 3 };

/* How far a return address is searched for, above code that has no unwind information. */
enum { BARE_FRAME_SIZE = 64 << 10 };

enum { KNOWN_FRAMES_MAX = 4096, KNOWN_FRAMES_GROWTH = 4, UNWIND_CACHE_MAX = 256 };

enum ending { GOES_ON, COMPLETE, BROKEN, LACKS_FP, LACKS_RULE };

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
};

void walker_start(struct walker *walker)
{
	walker->known = CACHE_IN(walker->first_known, KNOWN_FRAMES_MAX);
	walker->unwind_cache = CACHE_IN(walker->first_cached, UNWIND_CACHE_MAX);
}

void walker_free(struct walker *walker)
{
	cache_free(&walker->known);
	cache_free(&walker->unwind_cache);
}

/* A program that raises its own limit takes the first stack below the bounds that we found. */
bool walk_is_on_stack(const struct thread *thread, uintptr_t sp)
{
	uintptr_t page = sp - sp % SPOOL_PAGE;

	if (sp >= thread->stack_low + MACHINE_RED_ZONE)
		return sp < thread->stack_high;
	/* This fails if there is a hole, and the kernel keeps one below that stack. */
	return thread->has_first_stack &&
	       !system_call(SYS_msync, page, thread->stack_high - page, MS_ASYNC);
}

static struct walk walk_from(struct thread *thread, const struct thread *target,
                             struct registers start)
{
	struct walk walk = { .thread = thread,
		             .at = start,
		             .fp_known = true,
		             .stand_in = (uintptr_t)target->stand_in };

	/* On a stack of the program's own making we know no bounds, and read nothing. */
	if (walk_is_on_stack(target, start.sp)) {
		walk.low = start.sp - MACHINE_RED_ZONE;
		walk.high = target->stack_high;
	}
	return walk;
}

static bool peek(const struct walk *walk, uintptr_t address, uintptr_t *value)
{
	if (address < walk->low || address >= walk->high || address % sizeof(*value))
		return false;
	*value = *(const volatile uintptr_t *)address;
	return true;
}

static void note_word(struct walk *walk, uintptr_t address, uintptr_t value)
{
	struct cached_walk *cached = walk->cached;

	if (cached && cached->word_count == CACHED_WALK_WORDS) {
		walk->cached = NULL;
	} else if (cached) {
		cached->words[cached->word_count].address = (const uintptr_t *)address;
		cached->words[cached->word_count++].value = value;
	}
}

static bool load(struct walk *walk, uintptr_t address, uintptr_t *value)
{
	if (!peek(walk, address, value))
		return false;
	note_word(walk, address, *value);
	return true;
}

/* Most functions keep ordinary data in that register, so the cache checks it only once used. */
static uintptr_t use_fp(struct walk *walk)
{
	if (walk->cached && !walk->fp_noted) {
		if (walk->fp_slot)
			note_word(walk, walk->fp_slot, walk->at.fp);
		else
			walk->cached->fp = walk->at.fp;
	}
	walk->fp_noted = true;
	return walk->at.fp;
}

static void restore_fp(struct walk *walk, uintptr_t slot)
{
	walk->fp_known = slot && peek(walk, slot, &walk->at.fp);
	walk->fp_slot = slot;
	walk->fp_noted = false;
}

static enum ending step_over_signal(struct walk *walk)
{
	uintptr_t context = walk->at.sp;

	restore_fp(walk, context + MACHINE_SIGNAL_FP);
	walk->anchor_slot = context + MACHINE_SIGNAL_ANCHOR;
	walk->at_return_address = false;
	return load(walk, context + MACHINE_SIGNAL_PC, &walk->at.pc) &&
	                       load(walk, context + MACHINE_SIGNAL_SP, &walk->at.sp) &&
	                       walk->at.sp > context
	               ? GOES_ON
	               : BROKEN;
}

static enum ending find_cfa(struct walk *walk, struct frame_rule rule, uintptr_t *cfa)
{
	switch (rule.kind) {
	case FRAME_FROM_SP:
		*cfa = walk->at.sp + rule.cfa_offset;
		return GOES_ON;
	case FRAME_FROM_FP:
	case FRAME_STORED_AT_FP:
		if (!walk->fp_known)
			return LACKS_FP;
		*cfa = use_fp(walk) + rule.cfa_offset;
		return rule.kind == FRAME_FROM_FP || load(walk, *cfa, cfa) ? GOES_ON : BROKEN;
	case FRAME_FROM_ANCHOR:
		if (walk->anchor_slot && !load(walk, walk->anchor_slot, &walk->anchor))
			return BROKEN;
		*cfa = walk->anchor + rule.cfa_offset;
		return walk->anchor ? GOES_ON : LACKS_RULE;
	default:
		return rule.kind == FRAME_OUTERMOST ? COMPLETE : LACKS_RULE;
	}
}

/* Where the frame saved a register, or 0 if that cannot be known. */
static uintptr_t slot_of(const struct walk *walk, struct saved_register saved, uintptr_t cfa)
{
	if (saved.place == SAVED_AT_CFA)
		return cfa + saved.offset;
	return saved.place == SAVED_AT_FP && walk->fp_known ? walk->at.fp + saved.offset : 0;
}

static enum ending step(struct walk *walk, struct frame_rule rule)
{
	enum ending ending;
	uintptr_t cfa;

	if (rule.kind == FRAME_SIGNAL)
		return step_over_signal(walk);
	if ((ending = find_cfa(walk, rule, &cfa)) != GOES_ON)
		return ending;
	if (cfa <= walk->at.sp || !load(walk, cfa + MACHINE_RETURN_OFFSET, &walk->at.pc))
		return BROKEN;
	if (rule.anchor.place != SAVED_UNCHANGED) {
		walk->anchor = 0;
		walk->anchor_slot = slot_of(walk, rule.anchor, cfa);
	}
	/* GCC leaves that rule standing in an epilogue, after the register has been restored. */
	if (rule.fp.place != SAVED_UNCHANGED &&
	    (rule.fp.place != SAVED_AT_FP || rule.kind != FRAME_FROM_SP))
		restore_fp(walk, slot_of(walk, rule.fp, cfa));
	walk->at.sp = cfa;
	walk->at_return_address = true;
	return walk->at.pc ? GOES_ON : COMPLETE;
}

static struct known_frame *known_slot(const struct cache *cache, uintptr_t pc)
{
	return (struct known_frame *)cache->entries + (hash_words(pc, 0) & (cache->count - 1));
}

/* The result lasts until the next call. */
static const struct known_frame *know_frame(struct thread *thread, uintptr_t pc)
{
	struct known_frame *known = known_slot(&thread->walker.known, pc);
	uint32_t generation = modules_generation & INT32_MAX;
	struct module module;
	struct cache old;

	machine_touch(&known->pc);
	if (known->pc == pc && known->generation == generation)
		return known;
	if (cache_miss(&thread->walker.known, KNOWN_FRAMES_GROWTH, &old)) {
		cache_free(&old);
		known = known_slot(&thread->walker.known, pc);
	}
	if (!module_find(pc, &module)) {
		*known = (struct known_frame){ .module = SPOOL_UNKNOWN_CODE };
		return known;
	}
	*known = (struct known_frame){ .pc = pc,
		                       .rule = cfi_rule(module.frame_index, pc),
		                       .address = pc - module.bias,
		                       .generation = generation,
		                       .is_agent = module_is_agent(&module) };
	if (!known->is_agent)
		known->module = module_id(thread, &module);
	return known;
}

static uintptr_t current_pc(const struct walk *walk)
{
	return walk->at.pc - walk->at_return_address;
}

static void add_frame(struct walk *walk, const struct known_frame *known)
{
	walk->thread->walker.frames[walk->depth++] =
		(struct frame){ known->address, known->module };
}

/* After a step out of one of the agent's frames, which may have held the next stand-in. */
static void pass_stand_in(struct walk *walk)
{
	uintptr_t place = walk->stand_in, function;

	if (place && place < walk->at.sp &&
	    load(walk, place + offsetof(struct stand_in, function), &function) &&
	    peek(walk, place + offsetof(struct stand_in, outer), &walk->stand_in))
		add_frame(walk, know_frame(walk->thread, function));
}

static enum ending run(struct walk *walk)
{
	enum ending ending = GOES_ON;

	while (ending == GOES_ON) {
		const struct known_frame *known = know_frame(walk->thread, current_pc(walk));

		if (walk->depth == WALK_DEPTH_MAX)
			return BROKEN;
		if (!known->is_agent)
			add_frame(walk, known);
		ending = step(walk, known->rule);
		if (known->is_agent)
			pass_stand_in(walk);
	}
	return ending;
}

static uint32_t intern(const struct walk *walk, uint32_t base, enum ending ending)
{
	uint32_t path = base ? definition_path(walk->thread, base, SPOOL_FORKED, 0) : 0;

	if (ending != COMPLETE)
		path = definition_path(walk->thread, path, SPOOL_TRUNCATED, 0);
	for (const struct frame *first = walk->thread->walker.frames, *frame = first + walk->depth;
	     frame != first; frame--)
		path = definition_path(walk->thread, path, frame[-1].module, frame[-1].address);
	return path;
}

/* Goes on from the caller of the blocking function, if the thread is still inside that call. */
static bool resume_at_call(struct walk *walk, struct registers call)
{
	uintptr_t return_address;

	if (call.sp < walk->at.sp || call.sp - walk->at.sp > LIBC_FRAMES_SIZE ||
	    !peek(walk, call.sp + MACHINE_RETURN_OFFSET, &return_address) ||
	    return_address != call.pc)
		return false;
	if (call.sp == walk->at.sp && walk->depth)
		walk->depth--; /* it was that very frame that needed the frame pointer */
	walk->at = call;
	walk->anchor = walk->anchor_slot = 0;
	walk->at_return_address = walk->fp_known = true;
	return true;
}

/* How well the stack above fits a guess at the frame's rule or its frame pointer. */
static enum call_match try_step(struct walk walk, struct frame_rule rule)
{
	enum call_match first = CALL_IMPOSSIBLE, match;
	enum ending ending = GOES_ON;
	int calls = 0;

	walk.cached = NULL;
	for (; calls < WALK_DEPTH_MAX; calls++) {
		uintptr_t callee = current_pc(&walk);

		if ((ending = step(&walk, rule)) != GOES_ON)
			break;
		if (calls < SEARCH_CALLS && walk.at_return_address) {
			match = caller_match(walk.at.pc, callee);
			if (match == CALL_IMPOSSIBLE && first != CALL_CERTAIN)
				return CALL_IMPOSSIBLE;
			first = calls ? first : match;
		}
		rule = know_frame(walk.thread, current_pc(&walk))->rule;
	}
	return ending == COMPLETE || (ending == LACKS_FP && calls) ? first : CALL_IMPOSSIBLE;
}

/*
 * The last resort, for a sleep that no stub saw. Automatic arrays hold old return addresses, so a
 * candidate counts only if its call can lead to this function and the walk from it ends properly.
 */
static bool search_fp(struct walk *walk)
{
	const struct known_frame *known = know_frame(walk->thread, current_pc(walk));
	struct frame_rule rule = known->rule;
	bool is_listed = !known->is_agent;
	uintptr_t end = MIN(walk->high, walk->at.sp + SEARCH_SIZE);
	enum call_match best = CALL_IMPOSSIBLE, match;
	struct walk guess = *walk;

	guess.fp_known = true;
	for (guess.at.fp = roundup(walk->at.sp, MACHINE_STACK_ALIGNMENT);
	     best != CALL_CERTAIN && guess.at.fp < end; guess.at.fp += MACHINE_STACK_ALIGNMENT) {
		if ((match = try_step(guess, rule)) > best) {
			best = match;
			walk->at.fp = guess.at.fp;
		}
	}
	walk->fp_known = best != CALL_IMPOSSIBLE;
	walk->depth -= walk->fp_known && is_listed;
	return walk->fp_known;
}

/* Steps out of hand-written assembly, such as a BLAS kernel, by the same kind of search. */
static bool search_return_address(struct walk *walk)
{
	struct frame_rule rule = { .kind = FRAME_FROM_SP,
		                   .fp.place = SAVED_NOWHERE,
		                   .anchor.place = SAVED_NOWHERE };

	for (rule.cfa_offset = MACHINE_STACK_ALIGNMENT - walk->at.sp % MACHINE_STACK_ALIGNMENT;
	     rule.cfa_offset < BARE_FRAME_SIZE && walk->at.sp + rule.cfa_offset < walk->high;
	     rule.cfa_offset += MACHINE_STACK_ALIGNMENT)
		if (try_step(*walk, rule) != CALL_IMPOSSIBLE)
			return step(walk, rule) == GOES_ON;
	return false;
}

uint32_t walk_interrupted(struct thread *thread, const ucontext_t *context)
{
	struct walk walk = walk_from(thread, thread, machine_interrupted(context));
	enum ending ending;

	walk.anchor = machine_interrupted_anchor(context);
	ending = run(&walk);
	/* A search meets old addresses, of libraries that another thread may be unloading. */
	if ((ending == LACKS_RULE || ending == LACKS_FP) && modules_hold()) {
		if (ending == LACKS_RULE && search_return_address(&walk))
			ending = run(&walk);
		if (ending == LACKS_FP && search_fp(&walk))
			ending = run(&walk);
		modules_release();
	}
	return intern(&walk, team_base(thread), ending);
}

uint32_t walk_sleeper(struct thread *watcher, const struct thread *sleeper, struct registers start)
{
	struct registers call = *sleeper->sleep_call;
	struct walk walk = walk_from(watcher, sleeper, start.sp ? start : call);
	enum ending ending = LACKS_FP;

	walk.fp_known = false;
	if (start.sp)
		ending = run(&walk);
	if (ending == LACKS_FP && (resume_at_call(&walk, call) || (start.sp && search_fp(&walk))))
		ending = run(&walk);
	return intern(&walk, team_base(sleeper), ending);
}

static __attribute__((noinline)) void learn_path(struct thread *thread, struct registers start,
                                                 uint32_t base, struct cached_walk *cached)
{
	struct walk walk = walk_from(thread, thread, start);
	enum ending ending;

	modules_catch_up();
	*cached = (struct cached_walk){ .pc = start.pc,
		                        .base = base,
		                        .generation = modules_generation };
	walk.cached = cached;
	ending = run(&walk);
	cached->path = intern(&walk, base, ending);
	if (walk.cached && ending == COMPLETE)
		cached->sp = start.sp;
}

/* Fills a set from its first way, which is the quickest to find. */
static struct cached_walk *way_to_replace(struct walker *walker, struct cached_walk *set)
{
	for (int way = 0; way < UNWIND_CACHE_WAYS; way++)
		if (!set[way].sp || set[way].generation != modules_generation)
			return &set[way];
	return &set[walker->next_way++ % UNWIND_CACHE_WAYS];
}

const struct cached_walk *walk_cached(struct thread *thread, uintptr_t pc, uintptr_t sp,
                                      uintptr_t fp, const void *caller)
{
	struct cached_walk *set = unwind_cache_set(&thread->walker, sp, caller), *way;
	struct registers start = { pc, sp, fp };
	uint32_t base = team_base(thread);
	struct cache old;

	for (way = set; way < set + UNWIND_CACHE_WAYS; way++)
		if (cached_walk_holds(way, start, base))
			return way;
	/* In one step, so that no mapping is ever freed: callers keep pointers to entries. */
	if (cache_miss(&thread->walker.unwind_cache, UNWIND_CACHE_MAX, &old))
		set = unwind_cache_set(&thread->walker, sp, caller);
	way = way_to_replace(&thread->walker, set);
	learn_path(thread, start, base, way);
	return way;
}

__attribute__((noinline)) uint32_t agent_path(struct thread *thread)
{
	return quick_path(thread);
}

bool agent_frame_is_gone(struct thread *thread, uintptr_t stack)
{
	struct walk walk = walk_from(thread, thread, machine_here());
	bool was_agent = false;

	while (walk.at.sp < stack) {
		const struct known_frame *known = know_frame(thread, current_pc(&walk));

		if (step(&walk, known->rule) != GOES_ON)
			return false;
		was_agent = known->is_agent;
	}
	return walk.at.sp > stack || !was_agent;
}
