/*
 * The main loop is where the longest-lived repetition is. Every path that repeats through most of
 * that time is in it, but some are in inner loops, and some only in every tenth step.
 */
#include "report/analysis/overview/main_loop.h"

#include <math.h>
#include <string.h>

#include "report/analysis/loops/loops.h"

enum {
	LEAST_STEPS = 3,
	MANY_VISITS = 8,
	/* Of the run, less the start and the end of the GPU and of MPI. */
	LEAST_LOOP_PERCENT = 20,
	MOST_END_PERCENT = 75,
	/* A trial run on a GPU is mostly set-up, so a loop that offloads counts this many times. */
	OFFLOADING_WEIGHT = 8,
	/* For counting steps from samples alone. */
	LEAST_SAMPLES_A_VISIT = 2,
	MOST_VARIATION_PERCENT = 25,
};

/* A loop of the source, and the frame that runs it. */
struct running_loop {
	const struct path *frame;
	uint32_t first, last;
};

/* The loops that stand around a path, in its routine and in the callers. */
struct nest {
	bool is_known;
	uint32_t depth;
	struct running_loop innermost, outermost;
};

struct member {
	const struct repeat *repeat;
	struct nest nest;
	uint64_t steps; /* if it runs once a step; 0 if it cannot be counted, or does no work */
};

struct search {
	const struct profile *profile;
	struct loop_finder loops;
	VEC(struct member) members;
};

static uint64_t count_of(const struct repeat *repeat)
{
	return repeat->entries ?: repeat->visits;
}

static uint64_t length_of(struct interval time)
{
	return time.end - MIN(time.begin, time.end);
}

static bool has_even_pace(const struct repeat *repeat)
{
	double periods = count_of(repeat) - 1;
	double mean = (repeat->arrival - repeat->time.begin) / periods;

	return sqrt(fmax(repeat->squared_periods / periods - mean * mean, 0)) <=
	       mean * MOST_VARIATION_PERCENT / 100;
}

/* A few visits prove no loop: the entry and the exit of a data region, say, share their line. */
static bool is_repeated(const struct repeat *repeat)
{
	if (repeat->entries)
		return repeat->entries >= LEAST_STEPS;
	return repeat->visits >= LEAST_STEPS && repeat->path->source &&
	       (repeat->visits >= MANY_VISITS || has_even_pace(repeat));
}

/* Something that happens at the start and again at the end does not fill the time between. */
static uint64_t weight_of(const struct repeat *repeat)
{
	uint64_t length = length_of(repeat->time);

	if (!is_repeated(repeat))
		return 0;
	return (length - MIN(repeat->longest_gap, length)) *
	       (repeat->is_offloading ? OFFLOADING_WEIGHT : 1);
}

/* Samples flit between the lines of a hot loop at random, whereas steps come at an even pace. */
static bool has_even_visits(const struct repeat *repeat)
{
	return repeat->samples >= LEAST_SAMPLES_A_VISIT * repeat->visits && has_even_pace(repeat);
}

static uint64_t countable_steps(const struct path_tree *tree, const struct repeat *repeat)
{
	if (!repeat_is_work(tree, repeat))
		return 0;
	return repeat->entries || repeat->is_above_work || has_even_visits(repeat)
	               ? count_of(repeat)
	               : 0;
}

static void add_loops_around(struct search *search, const struct path *frame,
                             const struct position *place, struct nest *nest)
{
	uint32_t routine = search->profile->routine_rows[frame->region];
	struct running_loop inner = { 0 };
	const struct loops *loops;

	if (routine == TRACE_NONE || !place->line ||
	    strcmp(place->file, search->profile->routines.items[routine].file) != 0 ||
	    !(loops = loops_near(&search->loops, routine))->known) {
		nest->is_known = false;
		return;
	}
	vec_each (loop, &loops->all) {
		if (!loop_holds(loop, place->line))
			continue;
		inner = (struct running_loop){ frame, loop->first, loop->last };
		nest->outermost = nest->outermost.frame == frame ? nest->outermost : inner;
		nest->depth++;
	}
	if (!nest->innermost.frame)
		nest->innermost = inner;
}

/* A directive knows its line better than the frame that calls the runtime for it. */
static struct nest nest_of(struct search *search, const struct path *path)
{
	struct nest nest = { .is_known = true };

	for (const struct path *frame = path->source; frame; frame = frame->parent->source)
		add_loops_around(search, frame, frame == path->source ? path->user : &frame->here,
		                 &nest);
	nest.is_known &= nest.depth > 0;
	return nest;
}

static void find_members(struct search *search, const struct repeats *repeats, struct interval core)
{
	vec_each (repeat, &repeats->by_path) {
		struct interval shared = { MAX(repeat->time.begin, core.begin),
			                   MIN(repeat->time.end, core.end) };

		if (weight_of(repeat) && length_of(shared) >= length_of(core) / 2 &&
		    repeat->longest_gap < length_of(repeat->time) / 4 * 3)
			vec_push(
				&search->members,
				(struct member){ repeat, nest_of(search, repeat->path),
			                         countable_steps(search->profile->paths, repeat) });
	}
}

/*
 * With the source, a step is a turn of the outermost loop, and a condition can only make a path
 * rarer. Visits miss turns and may invent some, so entries count fourfold against them.
 */
static bool is_better_by_source(const struct member *member, const struct member *best)
{
	if (member->nest.depth != best->nest.depth)
		return member->nest.depth < best->nest.depth;
	return member->steps * (member->repeat->entries ? 4 : 1) >
	       best->steps * (best->repeat->entries ? 4 : 1);
}

static bool is_better(const struct trace *trace, const struct member *member,
                      const struct member *best)
{
	if (!member->steps != !best->steps)
		return member->steps;
	if (member->nest.is_known != best->nest.is_known)
		return member->nest.is_known;
	if (member->nest.is_known)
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
static uint64_t steps_in_all_branches(struct search *search, const struct member *pacer)
{
	VEC(const struct member *) counted = { 0 };
	uint64_t steps = 0;

	for (const struct member *next = pacer; next;) {
		steps += next->steps;
		vec_push(&counted, next);
		next = NULL;
		vec_each (member, &search->members) {
			bool is_apart = member->steps && member->nest.is_known &&
			                member->nest.depth == pacer->nest.depth &&
			                (!next || is_better_by_source(member, next));

			vec_each (other, &counted)
				is_apart =
					is_apart && are_alternatives(search, member->repeat->path,
				                                     (*other)->repeat->path);
			next = is_apart ? member : next;
		}
	}
	vec_free(&counted);
	return steps;
}

/* Without lines, one path stands for a routine's calls before the loop and after it too. */
static struct interval whole_time(const struct search *search, const struct repeat *pacer)
{
	uint64_t reach = search->profile->trace->has_contexts
	                         ? UINT64_MAX / 2
	                         : length_of(pacer->time) / (count_of(pacer) - 1);
	struct interval time = pacer->time;

	vec_each (member, &search->members) {
		if (member->repeat->time.begin + reach >= pacer->time.begin)
			time.begin = MIN(time.begin, member->repeat->time.begin);
		if (member->repeat->time.end <= pacer->time.end + reach)
			time.end = MAX(time.end, member->repeat->time.end);
	}
	return time;
}

/* Adds what only some steps do, such as the first: whatever ran on the loop's lines. */
static void include_lines(const struct repeats *repeats, const struct running_loop *loop,
                          struct interval *time)
{
	vec_each (repeat, &repeats->by_path) {
		const struct path *path = repeat->path;

		if (path && path->parent == loop->frame->parent &&
		    path->region == loop->frame->region && path->here.line > loop->first &&
		    path->here.line < loop->last)
			interval_include(time, repeat->time);
	}
}

static struct main_loop loop_at(const struct profile *profile, const struct path *path)
{
	return (struct main_loop){ .routine = profile->routine_rows[path_routine(path)],
		                   .file = path->own->file,
		                   .line = path->own->line };
}

static struct main_loop describe(const struct repeats *repeats, const struct profile *profile,
                                 const struct repeat *longest)
{
	struct search search = { profile, .loops = { .profile = profile } };
	const struct member *pacer;
	struct main_loop loop = { 0 };

	find_members(&search, repeats, longest->time);
	pacer = search.members.items;
	vec_each (member, &search.members)
		if (is_better(profile->trace, member, pacer))
			pacer = member;
	if (pacer) {
		loop = loop_at(profile, pacer->repeat->path);
		loop.time = whole_time(&search, pacer->repeat);
		loop.steps = pacer->steps ?: NOT_MEASURED;
		loop.is_in_source = pacer->nest.is_known;
	}
	if (loop.is_in_source) {
		/* That is the loop whose turns were counted. */
		const struct running_loop *named =
			pacer->steps ? &pacer->nest.innermost : &pacer->nest.outermost;

		loop.routine = profile->routine_rows[named->frame->region];
		loop.file = profile->routines.items[loop.routine].file;
		loop.line = named->first;
		include_lines(repeats, named, &loop.time);
		if (pacer->steps)
			loop.steps = steps_in_all_branches(&search, pacer);
	}
	loop_finder_free(&search.loops);
	vec_free(&search.members);
	return loop;
}

/* A benchmark of one step has set-up and an end too. Empty if anything offloads repeatedly. */
static struct main_loop single_step(const struct repeats *repeats, const struct profile *profile)
{
	const struct repeat *longest = NULL;
	struct interval time = { 0 };
	struct main_loop loop = { 0 };

	vec_each (repeat, &repeats->by_path) {
		if (!repeat->is_offloading)
			continue;
		if (count_of(repeat) >= LEAST_STEPS)
			return loop;
		interval_include(&time, repeat->time);
		if (!longest || length_of(repeat->time) > length_of(longest->time))
			longest = repeat;
	}
	if (longest) {
		loop = loop_at(profile, longest->path);
		loop.time = time;
		loop.steps = 1;
	}
	return loop;
}

/* A small loop is no main one. If it offloads it may be, unless nearly all the work comes later. */
static bool is_main(const struct repeats *repeats, const struct profile *profile,
                    struct interval loop, bool offloads)
{
	uint64_t working = 0, end = 0;

	vec_each (thread, &profile->threads)
		if (thread->location == repeats->thread)
			working = thread->wall - MIN(thread->wall, profile_fixed_time(profile));
	vec_each (repeat, &repeats->by_path)
		if (repeat->samples || (repeat->path && repeat->path->role == REGION_USER))
			end = MAX(end, repeat->time.end);
	return length_of(loop) >= working / 100 * LEAST_LOOP_PERCENT ||
	       (offloads && end - MIN(end, loop.end) < working / 100 * MOST_END_PERCENT);
}

struct main_loop main_loop_find(const struct repeats *repeats, const struct profile *profile)
{
	struct main_loop once = single_step(repeats, profile);
	const struct repeat *longest = NULL;
	uint64_t most = length_of(once.time) * OFFLOADING_WEIGHT;
	struct main_loop loop;

	vec_each (repeat, &repeats->by_path)
		if (weight_of(repeat) > most) {
			most = weight_of(repeat);
			longest = repeat;
		}
	loop = longest ? describe(repeats, profile, longest) : once;
	return is_main(repeats, profile, loop.time, !longest || longest->is_offloading)
	               ? loop
	               : (struct main_loop){ 0 };
}
