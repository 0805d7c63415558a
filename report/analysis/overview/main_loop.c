/*
 * The main loop is where the longest-lived repetition is. Every path that repeats through most of
 * that time is one of its members.
 */
#include "report/analysis/overview/steps.h"

enum {
	LEAST_STEPS = 3,
	MANY_VISITS = 8,
	/* Of the run, less the start and the end of the GPU and of MPI. */
	LEAST_LOOP_PERCENT = 20,
	MOST_END_PERCENT = 75,
	/* A trial run on a GPU is mostly set-up, so a loop that offloads counts this many times. */
	OFFLOADING_WEIGHT = 8,
};

/* A few visits prove no loop: the entry and the exit of a data region, say, share their line. */
static bool is_repeated(const struct repeat *repeat)
{
	if (repeat->entries)
		return repeat->entries >= LEAST_STEPS;
	return repeat->visits >= LEAST_STEPS && repeat->path->source &&
	       (repeat->visits >= MANY_VISITS || repeat_has_even_pace(repeat));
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

static struct members find_members(const struct repeats *repeats, struct interval core)
{
	struct members members = { 0 };

	vec_each (repeat, &repeats->by_path)
		if (weight_of(repeat) &&
		    time_in(core, repeat->time.begin, repeat->time.end) >= length_of(core) / 2 &&
		    repeat->longest_gap < length_of(repeat->time) / 4 * 3)
			vec_push(&members.all, (struct member){ .repeat = repeat });
	return members;
}

/* Without lines, one path stands for a routine's calls before the loop and after it too. */
static struct interval whole_time(const struct trace *trace, const struct members *members,
                                  const struct repeat *pacer)
{
	uint64_t reach = trace->has_contexts
	                         ? UINT64_MAX / 2
	                         : 2 * length_of(pacer->time) / (repeat_count(pacer) - 1);
	struct interval time = pacer->time;

	vec_each (member, &members->all) {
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

static struct code_place place_of_path(const struct profile *profile, const struct path *path)
{
	return (struct code_place){ profile->routine_rows[path_routine(path)], path->own->line,
		                    path->own->file };
}

static struct code_place place_of_loop(const struct profile *profile,
                                       const struct running_loop *loop)
{
	uint32_t routine = profile->routine_rows[loop->frame->region];

	return (struct code_place){ routine, loop->first, profile->routines.items[routine].file };
}

static struct main_loop describe(const struct repeats *repeats, const struct profile *profile,
                                 const struct repeat *longest)
{
	struct members members = find_members(repeats, longest->time);
	const struct member *pacer = steps_count(&members, profile);
	struct main_loop loop = { 0 };

	if (pacer)
		loop = (struct main_loop){ whole_time(profile->trace, &members, pacer->repeat),
			                   pacer->steps ?: NOT_MEASURED,
			                   .may_have_more_steps =
			                           pacer->steps && pacer->may_miss_steps,
			                   .place = place_of_path(profile, pacer->repeat->path),
			                   .is_in_source = pacer->is_in_source && pacer->depth };
	if (loop.is_in_source) {
		const struct running_loop *named =
			pacer->steps ? &pacer->innermost : &pacer->outermost;

		loop.place = place_of_loop(profile, named);
		if (pacer->steps && pacer->depth > 1)
			loop.around = place_of_loop(profile, &pacer->outermost);
		include_lines(repeats, named, &loop.time);
	}
	vec_free(&members.all);
	return loop;
}

/* On any thread, since a program may start a new one for each step. */
static bool repeats_a_kernel(const struct profile *profile)
{
	vec_each (site, &profile->sites)
		if (site->role == REGION_KERNEL &&
		    site->totals.count >= (uint64_t)LEAST_STEPS * profile->ranks)
			return true;
	return false;
}

/* A benchmark of one step has set-up and an end too. Empty if anything offloads repeatedly. */
static struct main_loop single_step(const struct repeats *repeats, const struct profile *profile)
{
	const struct repeat *longest = NULL;
	struct interval time = { 0 };
	bool is_repeated = repeats_a_kernel(profile);

	vec_each (repeat, &repeats->by_path) {
		if (!repeat->is_offloading)
			continue;
		is_repeated |= repeat_count(repeat) >= LEAST_STEPS;
		interval_include(&time, repeat->time);
		if (!longest || length_of(repeat->time) > length_of(longest->time))
			longest = repeat;
	}
	if (is_repeated || !longest)
		return (struct main_loop){ 0 };
	return (struct main_loop){ time, 1, .place = place_of_path(profile, longest->path) };
}

/* Of the thread that was followed. */
static uint64_t working_time(const struct repeats *repeats, const struct profile *profile)
{
	vec_each (thread, &profile->threads)
		if (thread->location == repeats->thread)
			return thread->wall - MIN(thread->wall, profile_fixed_time(profile));
	return 0;
}

/* A small loop is no main one. If it offloads it may be, unless nearly all the work comes later. */
static bool is_main(const struct repeats *repeats, uint64_t working, struct interval loop,
                    bool offloads)
{
	uint64_t end = 0;

	vec_each (repeat, &repeats->by_path)
		if (repeat->samples || (repeat->path && repeat->path->role == REGION_USER))
			end = MAX(end, repeat->time.end);
	return length_of(loop) >= working / 100 * LEAST_LOOP_PERCENT ||
	       (offloads && end - MIN(end, loop.end) < working / 100 * MOST_END_PERCENT);
}

/* A loop of many steps that is a good part of the run is no one-off, and nor is a further run. */
static struct interval find_all_loops(const struct repeats *repeats, const struct profile *profile,
                                      uint64_t working, struct interval main)
{
	const struct location *thread = &profile->trace->locations.items[repeats->thread];
	const struct process *own = &profile->trace->processes.items[thread->process];
	struct interval all = main;

	vec_each (repeat, &repeats->by_path)
		if (repeat->entries >= MANY_VISITS && repeat_is_work(profile->paths, repeat) &&
		    !time_in(main, repeat->time.begin, repeat->time.end) &&
		    weight_of(repeat) >=
		            working / 100 * LEAST_LOOP_PERCENT *
		                    (repeat->is_offloading ? OFFLOADING_WEIGHT / 2 : 1))
			interval_include(&all, repeat->time);
	vec_each (process, &profile->trace->processes)
		if (process->end - process->begin >= length_of(main) / 100 * LEAST_LOOP_PERCENT &&
		    (process->end < own->begin || process->begin > own->end))
			interval_include(&all, (struct interval){ process->begin, process->end });
	return all;
}

struct main_loop main_loop_find(const struct repeats *repeats, const struct profile *profile)
{
	struct main_loop loop = single_step(repeats, profile);
	uint64_t most = length_of(loop.time) * OFFLOADING_WEIGHT;
	uint64_t working = working_time(repeats, profile);
	const struct repeat *longest = NULL;

	vec_each (repeat, &repeats->by_path)
		if (weight_of(repeat) > most) {
			most = weight_of(repeat);
			longest = repeat;
		}
	if (longest)
		loop = describe(repeats, profile, longest);
	if (!loop.time.end ||
	    !is_main(repeats, working, loop.time, !longest || longest->is_offloading))
		return (struct main_loop){ 0 };
	loop.process = profile->trace->locations.items[repeats->thread].process;
	loop.with_other_loops = find_all_loops(repeats, profile, working, loop.time);
	return loop;
}
