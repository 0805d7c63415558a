#include "report/analysis/profile/cohorts.h"

#include <string.h>

#include "formats/base/order.h"

enum { BARELY_DIVISOR = 4 };

struct life {
	uint32_t program, rank; /* each as its first process */
	uint32_t index;         /* of the process, or of the member */
	uint64_t begin, end;
};

typedef VEC(struct life) lives;

/* Other tools name a process after its rank. Our earlier releases gave the program's name only. */
const char *process_program(const struct trace *trace, const struct process *process)
{
	if (process->executable && *process->executable)
		return process->executable;
	return trace->format_version && !strstr(process->name, "Rank") ? process->name : "";
}

static uint32_t first_with(struct map *firsts, uint64_t key, uint32_t process)
{
	if (map_get(firsts, key) == MAP_ABSENT)
		map_put(firsts, key, process);
	return map_get(firsts, key);
}

static void list_processes(const struct trace *trace, lives *all)
{
	struct map programs = { 0 }, ranks = { 0 };
	struct pool paths = { 0 };

	for (uint32_t i = 0; i < trace->processes.count; i++) {
		const struct process *process = &trace->processes.items[i];
		uint32_t path = pool_id(&paths, process_program(trace, process));

		vec_push(all, (struct life){ .program = first_with(&programs, path, i),
		                             .rank = first_with(&ranks, process->rank, i),
		                             .index = i,
		                             .begin = process->begin,
		                             .end = process->end ?: UINT64_MAX });
	}
	map_free(&programs);
	map_free(&ranks);
	pool_free(&paths);
}

static int by_program(const void *left, const void *right)
{
	const struct life *a = left, *b = right;

	return ORDER(a->program, b->program) ?: ORDER(a->begin, b->begin) ?: ORDER(a->index, b->index);
}

static int by_rank(const void *left, const void *right)
{
	const struct life *a = left, *b = right;

	return ORDER(a->rank, b->rank) ?: by_program(a, b);
}

static void find_members(struct cohorts *cohorts, lives *processes, lives *members)
{
	vec_sort(processes, by_rank);
	vec_each (process, processes) {
		struct life *last = members->count ? vec_last(members) : NULL;

		if (last && last->rank == process->rank && last->program == process->program &&
		    process->begin < last->end) {
			last->end = MAX(last->end, process->end);
		} else {
			vec_push(members, *process);
			vec_last(members)->index = members->count - 1;
		}
		cohorts->member_of[process->index] = members->count - 1;
	}
}

/* It overlaps with the last of the ranks' earlier steps only because it was quicker to start. */
static bool has_barely_begun(const struct life *member, uint64_t time)
{
	return member->end > time && (member->end - time) / BARELY_DIVISOR > time - member->begin;
}

/* Ends the cohort [first, next), but for those who belong with `next`. Returns the new first. */
static struct life *end_cohort(struct cohorts *cohorts, struct life *first, struct life *next,
                               bool is_same_program)
{
	struct life *end = next;

	for (struct life *member = next; is_same_program && member-- > first;) {
		if (has_barely_begun(member, next->begin)) {
			struct life moving = *member;

			*member = *--end;
			*end = moving;
		}
	}
	for (const struct life *member = first; member < end; member++)
		cohorts->members.items[member->index] =
			(struct member){ cohorts->count, member->program, member->rank };
	cohorts->count++;
	return end;
}

/* All of a cohort are alive at one instant, so a queue of jobs that overlap in pairs is not one. */
static void group_members(struct cohorts *cohorts, lives *members)
{
	struct life *first = members->items;
	uint64_t first_end = UINT64_MAX;

	vec_sort(members, by_program);
	vec_extend(&cohorts->members, members->count);
	vec_each (member, members) {
		bool is_same_program = member->program == first->program;

		if (!is_same_program || (member > first && member->begin >= first_end)) {
			first = end_cohort(cohorts, first, member, is_same_program);
			first_end = UINT64_MAX;
			for (const struct life *moved = first; moved < member; moved++)
				first_end = MIN(first_end, moved->end);
		}
		first_end = MIN(first_end, member->end);
	}
	if (members->count)
		end_cohort(cohorts, first, vec_last(members) + 1, false);
}

struct cohorts cohorts_find(const struct trace *trace)
{
	struct cohorts cohorts = { .member_of =
		                           mem_zeroed(trace->processes.count, sizeof(uint32_t)) };
	lives processes = { 0 }, members = { 0 };

	list_processes(trace, &processes);
	find_members(&cohorts, &processes, &members);
	group_members(&cohorts, &members);
	vec_free(&processes);
	vec_free(&members);
	return cohorts;
}

void cohorts_free(struct cohorts *cohorts)
{
	vec_free(&cohorts->members);
	free(cohorts->member_of);
}
