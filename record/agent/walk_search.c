#include "record/agent/walk_search.h"

#include <sys/param.h>

#include "record/agent/callers.h"

/* How much stack a blocking function of libc may use below its caller. */
enum { LIBC_FRAMES_SIZE = 1024 };

/* The largest frame whose frame pointer is searched for, and the calls checked for a candidate. */
enum { SEARCH_SIZE = 4 << 20, SEARCH_CALLS = 3 };

/* How far a return address is searched for, above code that has no unwind information. */
enum { BARE_FRAME_SIZE = 64 << 10 };

/* How far a frame may reach above its return address, where no frame pointer tells. */
enum { ABOVE_RETURN_ADDRESS = 512 };

enum { WORD = sizeof(uintptr_t) };

static struct frame_rule rule_of(const struct walk *walk)
{
	return walk_know_frame(walk->thread, walk_pc(walk))->rule;
}

static bool peek_return_address(const struct walk *walk, uintptr_t slot, uintptr_t *address)
{
	if (!walk_peek(walk, slot, address))
		return false;
	*address = machine_strip(*address);
	return true;
}

/* Whether the call's return address is still on the stack, where its callee would keep it. */
static bool is_under_way(const struct walk *walk, struct registers call)
{
	uintptr_t lowest = MACHINE_HAS_LINK ? walk->at.sp : call.sp - WORD, address;

	for (uintptr_t slot = lowest; slot < call.sp; slot += WORD)
		if (peek_return_address(walk, slot, &address) && address == call.pc)
			return true;
	/* A frame that stands at that very call is in it. */
	return MACHINE_HAS_LINK && call.sp == walk->at.sp && call.pc == walk->at.pc;
}

bool resume_at_call(struct walk *walk, struct registers call)
{
	if (call.sp < walk->at.sp || call.sp - walk->at.sp > LIBC_FRAMES_SIZE ||
	    !is_under_way(walk, call))
		return false;
	if (call.sp == walk->at.sp && walk->depth)
		walk->depth--; /* it was that very frame that needed the frame pointer */
	walk->at = call;
	walk->anchor = walk->anchor_slot = 0;
	walk->at_return_address = walk->fp_known = true;
	return true;
}

/* How well the stack above fits a guess at the frame's rule or its registers. */
static enum call_match try_step(struct walk walk, struct frame_rule rule)
{
	enum call_match first = CALL_IMPOSSIBLE, match;
	enum ending ending = GOES_ON;
	int calls = 0;

	walk.cached = NULL;
	for (; calls < WALK_DEPTH_MAX; calls++) {
		uintptr_t callee = walk_pc(&walk);

		if ((ending = walk_step(&walk, rule)) != GOES_ON)
			break;
		rule = rule_of(&walk);
		if (calls < SEARCH_CALLS && walk.at_return_address) {
			/* No call precedes the place to which a signal's handler returns. */
			match = rule.kind == FRAME_SIGNAL ? CALL_POSSIBLE
			                                  : caller_match(walk.at.pc, callee);
			if (match == CALL_IMPOSSIBLE && first != CALL_CERTAIN)
				return CALL_IMPOSSIBLE;
			first = calls ? first : match;
		}
	}
	return ending == COMPLETE || (ending == LACKS_FP && calls) ? first : CALL_IMPOSSIBLE;
}

/*
 * The last resort, for a sleep that no stub saw. Automatic arrays hold old return addresses, so a
 * candidate counts only if its call can lead to this function and the walk from it ends properly.
 */
bool search_fp(struct walk *walk)
{
	const struct known_frame *known = walk_know_frame(walk->thread, walk_pc(walk));
	struct frame_rule rule = known->rule;
	bool is_listed = !known->is_agent;
	uintptr_t end = MIN(walk->high, walk->at.sp + SEARCH_SIZE);
	enum call_match best = CALL_IMPOSSIBLE, match;
	struct walk guess = *walk;

	guess.fp_known = true;
	/* Code without unwind tables has mostly left the register alone. */
	if (try_step(guess, rule) != CALL_IMPOSSIBLE)
		best = CALL_CERTAIN;
	for (guess.at.fp = roundup(walk->at.sp, MACHINE_FP_ALIGNMENT);
	     best != CALL_CERTAIN && guess.at.fp < end; guess.at.fp += MACHINE_FP_ALIGNMENT) {
		if ((match = try_step(guess, rule)) > best) {
			best = match;
			walk->at.fp = guess.at.fp;
		}
	}
	walk->fp_known = best != CALL_IMPOSSIBLE;
	walk->depth -= walk->fp_known && is_listed;
	return walk->fp_known;
}

/* Steps out of a frame whose return address is known, by trying each size up to `limit`. */
static bool search_frame_size(struct walk *walk, struct saved_register return_address,
                              uintptr_t least, uintptr_t limit)
{
	struct frame_rule rule = { .kind = FRAME_FROM_SP,
		                   .fp.place = SAVED_NOWHERE,
		                   .anchor.place = SAVED_NOWHERE,
		                   .return_address = return_address };

	for (uintptr_t cfa = roundup(walk->at.sp + least, MACHINE_STACK_ALIGNMENT);
	     cfa < MIN(walk->high, walk->at.sp + limit); cfa += MACHINE_STACK_ALIGNMENT) {
		rule.cfa_offset = cfa - walk->at.sp;
		if (try_step(*walk, rule) != CALL_IMPOSSIBLE)
			return walk_step(walk, rule) == GOES_ON;
	}
	return false;
}

/* Takes the guess if the frame at which it stands is borne out by those above. */
static bool accept(struct walk *walk, struct walk guess)
{
	if (try_step(guess, rule_of(&guess)) == CALL_IMPOSSIBLE)
		return false;
	*walk = guess;
	return true;
}

/*
 * With a link register, a function saves its return address anywhere in its frame, right above its
 * caller's frame pointer. That points at the caller's own such pair, and so into its frame.
 */
static bool resume_at_slot(struct walk *walk, uintptr_t slot, uintptr_t return_address)
{
	struct walk guess = *walk;
	uintptr_t least = roundup(slot + WORD, MACHINE_STACK_ALIGNMENT);
	struct frame_rule rule;

	guess.at = (struct registers){ return_address, least, 0 };
	guess.anchor = guess.anchor_slot = guess.link = 0;
	guess.at_return_address = true;
	guess.fp_known = walk_peek(walk, slot - WORD, &guess.at.fp);
	rule = rule_of(&guess);
	if (rule.kind != FRAME_FROM_SP)
		return accept(walk, guess);
	guess.at.sp = guess.at.fp - rule.fp.offset - rule.cfa_offset;
	if (rule.fp.place == SAVED_AT_CFA && guess.at.sp >= least && accept(walk, guess))
		return true;
	for (guess.at.sp = least; guess.at.sp <= least + ABOVE_RETURN_ADDRESS;
	     guess.at.sp += MACHINE_STACK_ALIGNMENT)
		if (accept(walk, guess))
			return true;
	return false;
}

static bool search_saved_link(struct walk *walk)
{
	uintptr_t address, end = walk->at.sp + BARE_FRAME_SIZE;

	for (uintptr_t slot = walk->at.sp; slot < end && peek_return_address(walk, slot, &address);
	     slot += WORD)
		if (caller_match(address, walk_pc(walk)) != CALL_IMPOSSIBLE &&
		    resume_at_slot(walk, slot, address))
			return true;
	return false;
}

bool search_return_address(struct walk *walk)
{
	const struct saved_register pushed = { -WORD, SAVED_AT_CFA },
				    in_link = { 0, SAVED_UNCHANGED };

	if (!MACHINE_HAS_LINK)
		return search_frame_size(walk, pushed, WORD, BARE_FRAME_SIZE);
	return (caller_match(machine_strip(walk->link), walk_pc(walk)) != CALL_IMPOSSIBLE &&
	        search_frame_size(walk, in_link, 0, BARE_FRAME_SIZE)) ||
	       search_saved_link(walk);
}

/* Steps out of the sleeping function, as if the link register held that. */
static bool step_by_link(struct walk *walk, uintptr_t link)
{
	walk->link = link;
	return walk_step(walk, rule_of(walk)) == GOES_ON;
}

/*
 * Supposes that `slot` holds the return address of the sleeping function's caller. The call before
 * that address names the caller, in whose code the call of the sleeping function is then found.
 */
static bool resume_in_callee_of(struct walk *walk, uintptr_t slot, uintptr_t return_address)
{
	struct code_range caller;

	if (!caller_callee(return_address, &caller))
		return false;
	for (uintptr_t link = caller.start + MACHINE_CODE_ALIGNMENT; link <= caller.end;
	     link += MACHINE_CODE_ALIGNMENT) {
		struct walk guess = *walk;
		uintptr_t target;

		if (!machine_call_before(link, caller.start, &target) ||
		    caller_match(link, walk_pc(walk)) != CALL_CERTAIN ||
		    !step_by_link(&guess, link))
			continue;
		guess.at.fp = slot - WORD;
		guess.fp_known = rule_of(&guess).kind != FRAME_FROM_SP;
		if (accept(walk, guess))
			return true;
	}
	return false;
}

/* Whether a stub's caller went straight to the sleeping function. */
static bool is_called_by(const struct walk *walk, struct registers call)
{
	struct code_range callee;
	struct walk guess = *walk;

	return step_by_link(&guess, call.pc) && guess.at.sp == call.sp &&
	       caller_callee(call.pc, &callee) && walk_pc(walk) >= callee.start &&
	       walk_pc(walk) < callee.end;
}

/*
 * The kernel does not tell a sleeping thread's link register. So the caller is looked for among the
 * functions that the return addresses further up name. One that was called through a pointer has no
 * name there: the walk then goes on from the stub that saw the call, or else from its caller.
 */
bool search_link(struct walk *walk, struct registers call)
{
	bool is_in_call = call.sp > walk->at.sp && call.sp - walk->at.sp <= LIBC_FRAMES_SIZE &&
	                  is_under_way(walk, call);
	uintptr_t address, end = is_in_call ? call.sp : walk->at.sp + SEARCH_SIZE;

	if (is_called_by(walk, call))
		return step_by_link(walk, call.pc);
	for (uintptr_t slot = walk->at.sp; slot < end && peek_return_address(walk, slot, &address);
	     slot += WORD)
		if (resume_in_callee_of(walk, slot, address))
			return true;
	if (is_in_call)
		return resume_at_call(walk, call);
	for (uintptr_t slot = walk->at.sp; slot < end && peek_return_address(walk, slot, &address);
	     slot += WORD)
		if (caller_exists(address) && resume_at_slot(walk, slot, address))
			return true;
	return false;
}
