#include "record/symbols/call_matching.h"

#include "formats/base/order.h"

/* A call, with the steps that its two lines and its result are in. Each may be TRACE_NONE. */
struct placed_call {
	struct compiled_call *call;
	uint32_t given, next, found;
};

/* All that concerns one callee. */
struct matching {
	const struct compiled_calls *calls;
	const struct step *steps;
	uint32_t end;                   /* the last step */
	VEC(struct placed_call) strays; /* the calls whose line does not name the callee */
	VEC(uint32_t) free;             /* the steps that call it, and have no call yet */
};

struct range {
	uint32_t first, last;
};

static bool in_range(struct range range, uint32_t step)
{
	return range.first <= step && step <= range.last;
}

static struct range construct_range(const struct matching *matching, uint32_t opener)
{
	return (struct range){ opener, matching->steps[opener].closer };
}

static size_t count_free(const struct matching *matching, struct range range, uint32_t *last)
{
	size_t count = 0;

	vec_each (step, &matching->free)
		if (in_range(range, *step)) {
			*last = *step;
			count++;
		}
	return count;
}

static bool ends_block(const struct matching *matching, uint32_t step)
{
	return step < matching->end && matching->steps[step + 1].kind >= STEP_DIVIDES;
}

/* The construct that a call with this line is in. A block's last statement may be a nested one. */
static struct range scope_of(const struct matching *matching, uint32_t given)
{
	const struct step *steps = matching->steps;
	uint32_t opener = steps[given].construct, ignored;
	bool is_edge = steps[given].kind != STEP_PLAIN || ends_block(matching, given);

	while (is_edge && steps[opener].outer && ends_block(matching, steps[opener].closer))
		opener = steps[opener].outer;
	while (opener && !count_free(matching, construct_range(matching, opener), &ignored))
		opener = steps[opener].outer;
	return construct_range(matching, opener);
}

static bool runs_straight(const struct matching *matching, uint32_t first, uint32_t last)
{
	while (first < last && matching->steps[first].kind == STEP_PLAIN)
		first++;
	return first == last;
}

/* If the scope has as many calls as statements, and the optimiser cannot have changed the order. */
static uint32_t match_by_order(const struct matching *matching, const struct placed_call *stray,
                               struct range scope)
{
	const uint32_t *first = matching->free.items;
	size_t count = 0, place = 0;
	uint32_t last = 0;

	vec_each (other, &matching->strays) {
		if (other->call->is_inlined)
			return TRACE_NONE;
		count += in_range(scope, other->given);
		place += in_range(scope, other->given) && other < stray;
	}
	if (count != count_free(matching, scope, &last))
		return TRACE_NONE;
	while (*first < scope.first)
		first++;
	return !matching->calls->is_optimised || runs_straight(matching, *first, last)
	               ? first[place]
	               : TRACE_NONE;
}

/* Whether the only way to `next`, after a call of the callee, is from the statement `from`. */
static bool only_leads_to(const struct matching *matching, uint32_t from, uint32_t next)
{
	const struct step *steps = matching->steps;
	uint32_t home = steps[from].construct, ignored;

	if (next > steps[home].closer)
		return false;
	for (uint32_t step = from; step <= next; step++)
		if (steps[step].kind == STEP_DIVIDES && steps[step].construct == home)
			return false;
	for (uint32_t inner = steps[next].construct; inner > home; inner = steps[inner].outer)
		if (steps[inner].is_loop &&
		    count_free(matching, construct_range(matching, inner), &ignored))
			return false;
	return true;
}

/* By the code that runs after the call, unless that may have a stray line itself. */
static uint32_t match_by_sequel(const struct matching *matching, const struct placed_call *stray,
                                struct range scope)
{
	uint32_t next = stray->next, before = 0;

	if (next == TRACE_NONE || next == stray->given || next == 0 ||
	    matching->steps[next].kind == STEP_CLOSES ||
	    (matching->steps[next].construct && ends_block(matching, next)) ||
	    !count_free(matching, (struct range){ 0, next - 1 }, &before))
		return TRACE_NONE;
	return in_range(scope, before) && only_leads_to(matching, before, next) ? before
	                                                                        : TRACE_NONE;
}

static uint32_t match(const struct matching *matching, const struct placed_call *stray)
{
	struct range scope = scope_of(matching, stray->given);
	uint32_t step;

	if (count_free(matching, scope, &step) == 1)
		return step;
	step = match_by_order(matching, stray, scope);
	return step == TRACE_NONE ? match_by_sequel(matching, stray, scope) : step;
}

/* If all other calls have their statements, the one that is left over is the last one's. */
static void match_the_last(struct matching *matching)
{
	struct placed_call *unmatched = NULL;
	uint32_t left = TRACE_NONE;
	size_t left_count = 0;

	vec_each (step, &matching->free) {
		bool is_taken = false;

		vec_each (stray, &matching->strays)
			is_taken |= stray->found == *step;
		left = is_taken ? left : *step;
		left_count += !is_taken;
	}
	vec_each (stray, &matching->strays)
		unmatched = stray->found == TRACE_NONE ? stray : unmatched;
	if (unmatched && left_count == 1 && matching->strays.count == matching->free.count)
		unmatched->found = left;
}

/* For a callee that the source names otherwise, such as by a generic name or a pointer. */
static uint32_t line_if_plausible(const struct matching *matching, const struct placed_call *stray)
{
	bool is_routines_own = stray->given == 0 || stray->given == matching->end;
	const struct step *step = &matching->steps[stray->given];

	if (step->callee)
		return step->statement->first;
	return is_routines_own || step->kind == STEP_CLOSES || step->statement->is_directive
	               ? 0
	               : stray->call->line;
}

static void place_strays(struct matching *matching)
{
	if (matching->free.count) {
		vec_each (stray, &matching->strays)
			stray->found = match(matching, stray);
		match_the_last(matching);
	}
	vec_each (stray, &matching->strays)
		if (!matching->free.count)
			stray->call->true_line = line_if_plausible(matching, stray);
		else if (stray->found == TRACE_NONE)
			stray->call->true_line = 0;
		else
			stray->call->true_line = matching->steps[stray->found].statement->first;
}

/* Among the statements that share the call's line, one that names the callee. */
static uint32_t naming_step(const struct outline *outline, const struct compiled_call *call)
{
	const struct step *steps = outline->steps.items;

	for (uint32_t i = outline_step_at(outline, call->line);
	     i != TRACE_NONE && steps[i].statement->last >= call->line; i--)
		if (find_word(steps[i].statement->text, call->callee))
			return i;
	return TRACE_NONE;
}

static size_t count_calls(const struct compiled_calls *calls, const char *callee,
                          const struct statement *inside)
{
	size_t count = 0;

	vec_each (call, &calls->all)
		count += call->callee == callee &&
		         (!inside || (inside->first <= call->line && call->line <= inside->last));
	return count;
}

static bool step_calls(const struct step *step, const char *callee)
{
	const char *text = step->statement->text, *reference = find_word(text, callee);

	if (step->callee && is_word(step->callee, callee))
		return true;
	return reference && *after_word(reference) == '(' && !step->statement->is_directive &&
	       !strstr(text, "::");
}

/*
 * Two calls at one statement are copies by the optimiser. But if the code has no more calls than
 * the source, one has the line of a block that ends in the other.
 */
static void find_free_steps(struct matching *matching, const char *callee)
{
	size_t statements = 0;

	for (uint32_t i = 1; i <= matching->end; i++)
		statements += step_calls(&matching->steps[i], callee);
	for (uint32_t i = 1; statements && i <= matching->end; i++) {
		const struct step *step = &matching->steps[i];
		size_t claims;

		if (!step_calls(step, callee))
			continue;
		claims = count_calls(matching->calls, callee, step->statement);
		if (!claims || (claims > 1 && ends_block(matching, i) &&
		                count_calls(matching->calls, callee, NULL) == statements))
			vec_push(&matching->free, i);
	}
}

/* A CALL by a generic name, say: no call has its line, and none is to what it names. */
static bool is_unclaimed(const struct matching *matching, const struct step *step)
{
	vec_each (call, &matching->calls->all)
		if (is_word(step->callee, call->callee) ||
		    (step->statement->first <= call->line && call->line <= step->statement->last &&
		     (call->is_written || memmem(call->callee, strlen(call->callee), step->callee,
		                                 word_length(step->callee)))))
			return false;
	return true;
}

/*
 * Only a CALL statement calls a subroutine, so the line of an IF or a DO cannot be right. More
 * calls than statements are not enough, as the optimiser makes copies.
 */
static bool lacks_statements(const struct matching *matching)
{
	bool lacks = !matching->free.count;
	uint32_t ignored;

	vec_each (stray, &matching->strays) {
		enum step_kind kind = matching->steps[stray->given].kind;

		if (!stray->call->is_subroutine || kind == STEP_PLAIN)
			return false;
		lacks |= kind == STEP_OPENS &&
		         !count_free(matching, construct_range(matching, stray->given), &ignored);
	}
	return lacks && matching->strays.count > matching->free.count;
}

static int compare_steps(const void *left, const void *right)
{
	return ORDER(*(const uint32_t *)left, *(const uint32_t *)right);
}

static void free_unclaimed_steps(struct matching *matching)
{
	for (uint32_t i = 1; i <= matching->end; i++)
		if (matching->steps[i].callee && is_unclaimed(matching, &matching->steps[i]))
			vec_push(&matching->free, i);
	vec_sort(&matching->free, compare_steps);
}

static void match_callee(struct compiled_calls *calls, const struct outline *outline,
                         const char *callee)
{
	struct matching matching = { calls, outline->steps.items, .end = outline->steps.count - 1 };
	bool has_call_statement = false;

	find_free_steps(&matching, callee);
	/* The compiler moves and merges its own calls, such as those of sin(), and keeps their
	 * lines. */
	vec_each (step, &matching.free)
		has_call_statement |= matching.steps[*step].callee &&
		                      is_word(matching.steps[*step].callee, callee);
	vec_each (call, &calls->all) {
		uint32_t named, given, ignored;

		if (call->callee != callee)
			continue;
		named = naming_step(outline, call);
		given = outline_step_at(outline, call->line);
		if (named != TRACE_NONE &&
		    !count_free(&matching, (struct range){ named, named }, &ignored))
			call->true_line = matching.steps[named].callee
			                          ? matching.steps[named].statement->first
			                          : call->line;
		else if (given != TRACE_NONE && (call->is_written || has_call_statement))
			vec_push(&matching.strays,
			         (struct placed_call){ call, given,
			                               outline_step_at(outline, call->next_line),
			                               TRACE_NONE });
	}
	if (lacks_statements(&matching))
		free_unclaimed_steps(&matching);
	place_strays(&matching);
	vec_free(&matching.strays);
	vec_free(&matching.free);
}

void calls_match(struct compiled_calls *calls, const struct outline *outline)
{
	struct map matched = { 0 };

	vec_each (call, &calls->all)
		if (map_get(&matched, (uintptr_t)call->callee) == MAP_ABSENT) {
			map_put(&matched, (uintptr_t)call->callee, 0);
			match_callee(calls, outline, call->callee);
		}
	map_free(&matched);
}
