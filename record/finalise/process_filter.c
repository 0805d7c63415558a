/* Which processes go into the trace. It goes by what they did, and never by their names. */
#include <string.h>

#include "formats/base/order.h"
#include "formats/names/classes.h"
#include "record/finalise/process_table.h"

/* The CPU time from which a program that went on to exec another matters. */
#define PRELUDE_WORK_NS 10000000
/* A launcher spends its time in libraries and the kernel, and much of it only while it starts. */
#define LAUNCHER_OWN_WORK_NS (WORK_NS / 2)
#define LAUNCHER_WORK_NS (10 * WORK_NS)

struct activity {
	uint64_t cpu, own_code; /* the latter in the executable itself */
	bool used_runtime;      /* one that we follow */
};

static bool is_own_code(const struct spool *spool, uint32_t path_id)
{
	const struct spool_path *path = spool_find_path(spool, path_id);
	uint32_t module = path ? map_get(&spool->module_ids, path->module) : MAP_ABSENT;

	return module != MAP_ABSENT && spool->modules.items[module]->is_program;
}

static struct activity read_activity(const char *path)
{
	struct activity activity = { 0 };
	const struct spool_sample *sample;
	struct spool *spool;
	struct error ignored;

	if (spool_open(path, &spool, &ignored))
		return activity;
	activity.used_runtime = spool->counts[SPOOL_CALLS];
	/* A launcher starts the GPU's driver only to list the devices. */
	vec_each (region, &spool->regions)
		activity.used_runtime |=
			spool->counts[SPOOL_ENTER] && region->role != REGION_GPU_STARTUP;
	spool_each (sample, spool, SPOOL_ANY_STREAM, SPOOL_TYPE_BIT(SPOOL_SAMPLE)) {
		activity.cpu += sample->weights.cpu;
		activity.own_code += is_own_code(spool, sample->path) ? sample->weights.cpu : 0;
	}
	spool_close(spool);
	return activity;
}

static bool is_replaced(const struct spooled *process)
{
	return process->header.state == SPOOL_REPLACED;
}

/* Reads a spool only where its header does not decide. */
static void weigh(struct spooled *process)
{
	uint64_t lifetime = spooled_lifetime(process);
	struct activity activity;

	process->installed = class_is_installed(process->header.program);
	if (spooled_uses_mpi(process) ||
	    (!process->installed && !process->launcher && !is_replaced(process))) {
		process->cpu = process->header.last_usage.own ?: lifetime;
		process->worked = true;
		return;
	}
	activity = read_activity(process->path);
	process->cpu = activity.cpu;
	if (process->launcher)
		process->worked = activity.own_code >= LAUNCHER_OWN_WORK_NS ||
		                  activity.cpu >= MAX(LAUNCHER_WORK_NS, lifetime / 4);
	else
		process->worked = activity.cpu >= (process->installed ? WORK_NS : PRELUDE_WORK_NS);
	process->worked |= activity.used_runtime;
	process->supervises =
		!activity.used_runtime &&
		(process->launcher ||
	         (process->installed && process->delegated &&
	          process->delegated >= (lifetime - MIN(lifetime, activity.cpu)) / 2));
}

static bool is_program(const struct spooled *process)
{
	return spooled_uses_mpi(process) || (process->worked && !process->installed);
}

/* What a shell or env became by exec was not named, unless it goes on to run the programs. */
static bool is_named_command(const struct spooled *process)
{
	return process->named && !process->launcher &&
	       (spooled_was_launched(process) || process->supervises);
}

/* An installed command, for more than the moment between a fork and an exec. */
static bool is_tool(const struct spooled *process)
{
	return process->installed && !process->launcher &&
	       (!is_replaced(process) || process->cpu >= PRELUDE_WORK_NS);
}

/*
 * The runs of one command count together, as a build is many short compilations. Where none of the
 * user's programs ran, the commands are the work, however little it is.
 */
static void keep_if_it_adds_up(struct spooled *first, struct spooled *end, uint64_t total,
                               bool has_program)
{
	bool any_worked = false, adds_up, stands_out;
	uint64_t sum = 0;

	for (struct spooled *process = first; process < end; process++) {
		sum += is_tool(process) ? process->cpu : 0;
		any_worked |= is_tool(process) && process->worked;
	}
	adds_up = sum >= MAX(WORK_NS, any_worked ? 0 : total / 100);
	stands_out = !has_program && sum && sum >= total / 20;
	for (struct spooled *process = first; process < end; process++)
		process->kept |=
			is_tool(process) && (adds_up || (stands_out && !process->supervises));
}

static bool attends(const struct spooled *process, const struct spooled *first,
                    const struct spooled *end)
{
	if (!process->dismissed || !process->kept || process->header.forked ||
	    spooled_uses_mpi(process))
		return false;
	for (const struct spooled *other = first; other < end; other++) {
		uint64_t middle = other->header.begin + spooled_lifetime(other) / 2;

		if (other->worked && !other->supervises && !other->dismissed &&
		    other->header.parent_pid != process->header.pid &&
		    middle > process->header.begin && middle < process->header.alive)
			return true;
	}
	return false;
}

/* Negative if `a` has the better claim to be the program. */
static int compare_claims(const struct spooled *a, const struct spooled *b)
{
	int order = ORDER(spooled_uses_mpi(b), spooled_uses_mpi(a));

	order = order ?: ORDER(spooled_only_waits(a), spooled_only_waits(b));
	order = order ?: ORDER(a->attends, b->attends);
	order = order ?: ORDER(a->header.forked, b->header.forked);
	order = order
	                ?: ORDER(b->supervises ? b->cpu : spooled_lifetime(b),
	                         a->supervises ? a->cpu : spooled_lifetime(a));
	return order ?: strcmp(a->path, b->path);
}

/* With nothing but supervisors, their waiting is all there is to show. */
static void keep_at_least_one(struct spooled *first, struct spooled *end)
{
	struct spooled *best = first;

	for (struct spooled *process = first; process < end; process++) {
		if (process->kept && !spooled_only_waits(process))
			return;
		if (compare_claims(process, best) < 0)
			best = process;
	}
	best->kept = true;
	best->supervises = false;
}

/* Chooses among the processes of one rank of the launcher, or among those without a rank. */
static void choose(struct spooled *first, struct spooled *end, bool program_is_elsewhere)
{
	bool has_program = program_is_elsewhere, only_launchers = true;
	uint64_t total = 0;

	for (struct spooled *process = first; process < end; process++) {
		process->kept = process->worked || is_named_command(process);
		has_program |= is_program(process);
		only_launchers &= process->launcher;
		total += process->cpu;
	}
	for (struct spooled *same = first, *other = first; same < end; same = other) {
		while (other < end && !strcmp(other->header.program, same->header.program))
			other++;
		keep_if_it_adds_up(same, other, total, has_program);
	}
	for (struct spooled *process = first; process < end; process++)
		process->attends = attends(process, first, end);
	if (!program_is_elsewhere && !only_launchers)
		keep_at_least_one(first, end);
}

static int compare_groups(const void *left, const void *right)
{
	const struct spooled *a = left, *b = right;

	return ORDER(a->header.rank, b->header.rank)
	               ?: strcmp(a->header.program, b->header.program);
}

static int compare_for_trace(const void *left, const void *right)
{
	const struct spooled *a = left, *b = right;

	if (a->kept != b->kept)
		return ORDER(b->kept, a->kept);
	return ORDER(spooled_rank(a), spooled_rank(b)) ?: compare_claims(a, b);
}

/* MPI_Init without a launcher sets a launcher's variables, which the program's commands inherit. */
static bool started_without_launcher(const struct process_table *table)
{
	vec_each (process, &table->processes)
		if (process->header.rank == SPOOL_NO_RANK && spooled_uses_mpi(process))
			return true;
	return false;
}

void process_filter_apply(struct process_table *table)
{
	struct spooled *all = table->processes.items;
	size_t count = table->processes.count;
	bool is_singleton = started_without_launcher(table);

	vec_each (process, &table->processes)
		weigh(process);
	vec_sort(&table->processes, compare_groups);
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && all[end].header.rank == all[first].header.rank)
			end++;
		choose(all + first, all + end,
		       is_singleton || (first && all[first].header.rank == SPOOL_NO_RANK));
	}
	vec_sort(&table->processes, compare_for_trace);
	vec_each (process, &table->processes)
		table->kept += process->kept;
	if (count && !table->kept)
		table->kept = all->kept = true;
}
