/*
 * Counts the steps of a loop. Some of its members are in inner loops, and some run only in every
 * tenth step. The source tells which; without it, the counts must do.
 */
#include "report/analysis/overview/steps.h"

#include <string.h>

#include "report/analysis/loops/loops.h"

enum { LEAST_SAMPLES_A_VISIT = 2 };

struct search {
	const struct profile *profile;
	struct loop_finder loops;
	struct members *members;
};

/* Samples flit between the lines of a hot loop at random, whereas steps come at an even pace. */
static bool is_countable(const struct path_tree *tree, const struct repeat *repeat)
{
	return repeat_is_work(tree, repeat) &&
	       (repeat->entries || repeat->is_above_work ||
	        (repeat->samples >= LEAST_SAMPLES_A_VISIT * repeat->visits &&
	         repeat_has_even_pace(repeat)));
}

static void add_frame(struct search *search, const struct path *frame, const struct position *place,
                      struct member *member)
{
	uint32_t row = search->profile->routine_rows[frame->region];
	const struct routine *routine =
		row == TRACE_NONE ? NULL : &search->profile->routines.items[row];
	struct running_loop inner = { 0 };
	const struct loops *file;

	if (!routine || !place->line || strcmp(place->file, routine->file) != 0 ||
	    !(file = loops_near(&search->loops, row))->known) {
		member->is_in_source = false;
		return;
	}
	vec_each (loop, &file->all) {
		if (!loop_holds(loop, place->line))
			continue;
		inner = (struct running_loop){ frame, loop->first, loop->last };
		member->outermost = member->outermost.frame == frame ? member->outermost : inner;
		member->depth++;
	}
	if (member->innermost.frame)
		return;
	member->innermost = inner;
	member->is_conditional |=
		line_is_conditional(file, inner.frame ? inner.first : routine->line, place->line);
}

/* A directive knows its line better than the frame that calls the runtime for it. */
static void read_member(struct search *search, struct member *member)
{
	const struct repeat *repeat = member->repeat;
	const struct path *path = repeat->path;

	member->steps = is_countable(search->profile->paths, repeat) ? repeat_count(repeat) : 0;
	member->is_in_source = path->source != NULL;
	for (const struct path *frame = path->source; frame; frame = frame->parent->source)
		add_frame(search, frame, frame == path->source ? path->user : &frame->here, member);
	/* Entries in no loop come from one that the source hides, as by a jump. Visits do not. */
	member->is_in_source &= member->depth || repeat->entries;
	member->may_miss_steps =
		member->is_in_source && (member->is_conditional || !repeat->entries);
}

/* A visit ends only when another line runs, so visits are steps if that happens in each. */
static bool takes_turns(const struct search *search, const struct member *member)
{
	const struct repeat *own = member->repeat;

	vec_each (other, &search->members->all)
		if (other != member && other->repeat->path->parent == own->path->parent &&
		    other->is_in_source && !other->is_conditional &&
		    other->repeat->visits + 1 >= own->visits)
			return true;
	return false;
}

/*
 * With the source, a step is a turn of the outermost loop, and a condition can only make a path
 * rarer. Visits may invent turns, so entries count fourfold against them.
 */
static bool is_better_by_source(const struct member *member, const struct member *best)
{
	if (member->depth != best->depth)
		return member->depth < best->depth;
	if (member->may_miss_steps != best->may_miss_steps)
		return best->may_miss_steps;
	return member->steps * (member->repeat->entries ? 4 : 1) >
	       best->steps * (best->repeat->entries ? 4 : 1);
}

static bool is_better(const struct trace *trace, const struct member *member,
                      const struct member *best)
{
	if (!member->steps != !best->steps)
		return member->steps;
	if (member->is_in_source != best->is_in_source)
		return member->is_in_source;
	if (member->is_in_source)
		return is_better_by_source(member, best);
	/* Where every call is recorded, the routine that holds the most time is the step. */
	if (!trace->has_contexts || !member->steps)
		return member->repeat->inside > best->repeat->inside;
	if (!member->repeat->entries != !best->repeat->entries)
		return member->repeat->entries;
	return member->steps < best->steps;
}

/* Whether their callers part at two lines of one routine, of which a call runs only one. */
static bool are_alternatives(struct search *search, const struct path *a, const struct path *b)
{
	for (const struct path *x = a->source; x; x = x->parent->source)
		for (const struct path *y = b->source; y; y = y->parent->source)
			if (x != y && x->parent == y->parent && x->region == y->region)
				return lines_exclude_each_other(
					loops_near(&search->loops,
				                   search->profile->routine_rows[x->region]),
					x->here.line, y->here.line);
	return false;
}

/* Steps may take several branches in turn, as where the directions of a splitting alternate. */
static void add_other_branches(struct search *search, struct member *pacer)
{
	VEC(const struct member *) counted = { 0 };

	for (const struct member *next = pacer; next;) {
		vec_push(&counted, next);
		next = NULL;
		vec_each (member, &search->members->all) {
			bool is_apart = member->steps && member->is_in_source &&
			                member->depth == pacer->depth &&
			                (!next || is_better_by_source(member, next));

			vec_each (other, &counted)
				is_apart =
					is_apart && are_alternatives(search, member->repeat->path,
				                                     (*other)->repeat->path);
			next = is_apart ? member : next;
		}
		pacer->steps += next ? next->steps : 0;
		pacer->may_miss_steps &= !next;
	}
	vec_free(&counted);
}

const struct member *steps_count(struct members *members, const struct profile *profile)
{
	struct search search = { profile, { .profile = profile }, members };
	struct member *pacer = members->all.items;

	vec_each (member, &members->all)
		read_member(&search, member);
	vec_each (member, &members->all)
		if (member->steps && member->may_miss_steps && !member->is_conditional)
			member->may_miss_steps = !takes_turns(&search, member);
	vec_each (member, &members->all)
		if (is_better(profile->trace, member, pacer))
			pacer = member;
	if (pacer && pacer->steps && pacer->is_conditional && pacer->is_in_source)
		add_other_branches(&search, pacer);
	loop_finder_free(&search.loops);
	return pacer;
}
