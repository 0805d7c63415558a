#include "record/agent/walk.h"

#include <sys/mman.h>

#include "record/agent/definitions.h"
#include "record/agent/memory.h"
#include "record/agent/quick.h"
#include "record/agent/stand_in.h"
#include "record/agent/walk_search.h"
#include "record/common/system_call.h"

enum { KNOWN_FRAMES_MAX = 4096, KNOWN_FRAMES_GROWTH = 4, UNWIND_CACHE_MAX = 256 };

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
	uintptr_t page = memory_page_of(sp);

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
	if (!walk_peek(walk, address, value))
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
	walk->fp_known = slot && walk_peek(walk, slot, &walk->at.fp);
	walk->fp_slot = slot;
	walk->fp_noted = false;
}

static enum ending step_over_signal(struct walk *walk)
{
	uintptr_t context = walk->at.sp;

	restore_fp(walk, context + MACHINE_SIGNAL_FP);
	walk->anchor_slot = context + MACHINE_SIGNAL_ANCHOR;
	walk->at_return_address = false;
	if (MACHINE_HAS_LINK && !load(walk, context + MACHINE_SIGNAL_LINK, &walk->link))
		return BROKEN;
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

/* With a link register, a function that calls no other may have no frame at all. */
static enum ending find_return_address(struct walk *walk, struct frame_rule rule, uintptr_t cfa)
{
	uintptr_t address = walk->link;

	if (MACHINE_HAS_LINK && rule.return_address.place == SAVED_UNCHANGED) {
		if (!address)
			return walk->at_return_address ? BROKEN : LACKS_LINK;
		if (cfa < walk->at.sp)
			return BROKEN;
	} else if (cfa <= walk->at.sp ||
	           !load(walk, slot_of(walk, rule.return_address, cfa), &address)) {
		return BROKEN;
	}
	walk->at.pc = machine_strip(address);
	walk->link = 0;
	return GOES_ON;
}

enum ending walk_step(struct walk *walk, struct frame_rule rule)
{
	enum ending ending;
	uintptr_t cfa;

	if (rule.kind == FRAME_SIGNAL)
		return step_over_signal(walk);
	if ((ending = find_cfa(walk, rule, &cfa)) != GOES_ON ||
	    (ending = find_return_address(walk, rule, cfa)) != GOES_ON)
		return ending;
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

static struct frame_rule rule_at(const struct module *module, uintptr_t pc)
{
	struct frame_rule rule = cfi_rule(module->frame_index, pc);
	struct code_range code;

	if (rule.kind == FRAME_UNKNOWN && module_code_at(module, pc, &code) &&
	    machine_is_signal_return(code.start, code.end, pc))
		rule.kind = FRAME_SIGNAL;
	return rule;
}

const struct known_frame *walk_know_frame(struct thread *thread, uintptr_t pc)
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
		                       .rule = rule_at(&module, pc),
		                       .address = pc - module.bias,
		                       .generation = generation,
		                       .is_agent = module_is_agent(&module) };
	if (!known->is_agent)
		known->module = module_id(thread, &module);
	return known;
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
	    walk_peek(walk, place + offsetof(struct stand_in, outer), &walk->stand_in))
		add_frame(walk, walk_know_frame(walk->thread, function));
}

static enum ending run(struct walk *walk)
{
	enum ending ending = GOES_ON;

	while (ending == GOES_ON) {
		const struct known_frame *known = walk_know_frame(walk->thread, walk_pc(walk));

		if (walk->depth == WALK_DEPTH_MAX)
			return BROKEN;
		if (!known->is_agent)
			add_frame(walk, known);
		ending = walk_step(walk, known->rule);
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

uint32_t walk_interrupted(struct thread *thread, const ucontext_t *context)
{
	struct walk walk = walk_from(thread, thread, machine_interrupted(context));
	enum ending ending;

	walk.anchor = machine_interrupted_anchor(context);
	walk.link = machine_interrupted_link(context);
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
	if (ending == LACKS_LINK && search_link(&walk, call))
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
		const struct known_frame *known = walk_know_frame(thread, walk_pc(&walk));

		if (walk_step(&walk, known->rule) != GOES_ON)
			return false;
		was_agent = known->is_agent;
	}
	return walk.at.sp > stack || !was_agent;
}
