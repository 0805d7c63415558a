/* The programs of a run, and what each cohort did in each routine. */
#include <math.h>

#include "formats/base/order.h"
#include "report/analysis/profile/derive.h"

/* What one cohort's selected ranks add up to. */
struct cohort {
	uint32_t ranks, program;
	struct interval life;
	uint64_t elapsed; /* the largest */
};

struct derivation {
	struct profile *profile;
	const struct tally *tally;
	VEC(struct cohort) cohorts;
};

static int by_beginning(const void *left, const void *right)
{
	const struct cohort *a = left, *b = right;

	return ORDER(a->life.begin, b->life.begin);
}

static int by_first_process(const void *left, const void *right)
{
	const struct member_tally *a = left, *b = right;

	return ORDER(a->member.program_process, b->member.program_process)
	               ?: ORDER(a->rank, b->rank);
}

static void add_member(struct derivation *derivation, const struct member_tally *member)
{
	struct profile *profile = derivation->profile;
	struct program *program;
	struct cohort *cohort;

	if (!profile->programs.count ||
	    vec_last(&profile->programs)->process != member->member.program_process)
		vec_push(&profile->programs,
		         (struct program){ .process = member->member.program_process });
	program = vec_last(&profile->programs);
	if (!program->rank_numbers.count || *vec_last(&program->rank_numbers) != member->rank)
		vec_push(&program->rank_numbers, member->rank);
	figures_add_raw(&program->figures, &member->figures);
	vec_extend(&derivation->cohorts, member->member.cohort + 1);
	cohort = &derivation->cohorts.items[member->member.cohort];
	cohort->program = profile->programs.count - 1;
	program->runs += !cohort->ranks++;
	program->ranks = MAX(program->ranks, cohort->ranks);
	interval_include(&cohort->life, member->life);
	cohort->elapsed = MAX(cohort->elapsed, member->elapsed);
}

/* In a trace of several cohorts, one that lies outside --from and --until is left out. */
static void add_programs(struct derivation *derivation)
{
	VEC(struct member_tally) members = { 0 };
	struct map has_time = { 0 };

	vec_each (member, &derivation->tally->members)
		if (member->life.end || !figures_are_empty(&member->figures))
			map_put(&has_time, member->member.cohort, true);
	vec_each (member, &derivation->tally->members)
		if (map_get(&has_time, member->member.cohort) != MAP_ABSENT)
			vec_push(&members, *member);
	vec_sort(&members, by_first_process);
	vec_each (member, &members)
		add_member(derivation, member);
	vec_free(&members);
	map_free(&has_time);
}

static void name_programs(struct profile *profile)
{
	const struct trace *trace = profile->trace;
	struct short_paths paths = { 0 };

	vec_each (program, &profile->programs) {
		program->path = process_program(trace, &trace->processes.items[program->process]);
		short_paths_add(&paths, program->path);
	}
	short_paths_settle(&paths);
	vec_each (program, &profile->programs)
		program->name = *program->path ? short_path(&paths, program->path) : trace->program;
	short_paths_free(&paths);
}

/* Returns how much of the interval lies beyond the reach, which it extends. */
static uint64_t newly_covered(uint64_t *reach, struct interval interval)
{
	uint64_t from = MAX(*reach, interval.begin);

	*reach = MAX(*reach, interval.end);
	return interval.end - MIN(interval.end, from);
}

static void time_programs(struct derivation *derivation)
{
	struct profile *profile = derivation->profile;
	uint64_t *reaches = mem_zeroed(profile->programs.count, sizeof(*reaches));
	uint64_t reach = 0, covered = 0;
	double rank_time = 0;

	vec_sort(&derivation->cohorts, by_beginning);
	vec_each (cohort, &derivation->cohorts) {
		if (!cohort->ranks)
			continue;
		profile->cohorts++;
		profile->programs.items[cohort->program].elapsed +=
			newly_covered(&reaches[cohort->program], cohort->life);
		covered += newly_covered(&reach, cohort->life);
		rank_time += (double)cohort->ranks * length_of(cohort->life);
	}
	profile->ranks_at_once = profile->cohorts > 1 && covered
	                                 ? fmin(rank_time / covered, profile->ranks)
	                                 : MAX(profile->ranks, 1);
	free(reaches);
}

/* Under --within. Cohorts that overlap stand side by side, and the times of others add up. */
static uint64_t time_inside(const struct derivation *derivation, uint32_t program)
{
	uint64_t reach = 0, before = 0, longest = 0;

	vec_each (cohort, &derivation->cohorts) {
		if (!cohort->ranks || (program != TRACE_NONE && cohort->program != program))
			continue;
		if (reach && cohort->life.begin >= reach) {
			before += longest;
			longest = 0;
		}
		reach = MAX(reach, cohort->life.end);
		longest = MAX(longest, cohort->elapsed);
	}
	return before + longest;
}

static int compare_shares(const void *left, const void *right)
{
	const struct cohort_share *a = left, *b = right;

	return ORDER(a->routine, b->routine) ?: ORDER(a->life.begin, b->life.begin) ?: ORDER(a->cohort, b->cohort);
}

static void add_shares(struct derivation *derivation)
{
	struct profile *profile = derivation->profile;

	vec_each (raw, &derivation->tally->shares) {
		struct cohort_share share = *raw;

		share.routine = profile->routine_rows[raw->routine];
		if (share.routine == TRACE_NONE || share.cohort >= derivation->cohorts.count ||
		    !derivation->cohorts.items[share.cohort].ranks)
			continue;
		share.peers = derivation->cohorts.items[share.cohort].ranks;
		share.program = derivation->cohorts.items[share.cohort].program;
		vec_push(&profile->shares, share);
	}
	vec_sort(&profile->shares, compare_shares);
	vec_each (share, &profile->shares) {
		struct routine *routine = &profile->routines.items[share->routine];

		if (!routine->share_count++)
			routine->first_share = share - profile->shares.items;
	}
}

void programs_derive(struct profile *profile, const struct tally *tally)
{
	struct derivation derivation = { .profile = profile, .tally = tally };

	add_programs(&derivation);
	name_programs(profile);
	add_shares(&derivation);
	time_programs(&derivation);
	if (profile->within) {
		profile->total.of[FIGURE_ELAPSED] = profile->elapsed =
			time_inside(&derivation, TRACE_NONE);
		vec_each (program, &profile->programs)
			program->elapsed =
				time_inside(&derivation, program - profile->programs.items);
	}
	vec_free(&derivation.cohorts);
}
