/* How the run went as a whole: its program, its exit status, and what was cut short or lost. */
#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>
#include <sys/wait.h>

#include "formats/names/classes.h"
#include "record/common/process_log.h"
#include "record/common/program.h"
#include "record/finalise/process_table.h"

#define NAMED_MAX 8

static const struct {
	const char *what, *why;
} losses[SPOOL_LOSS_COUNT] = {
#define X(id, what, why) { what, why },
	SPOOL_LOSSES(X)
#undef X
};

static void append(char **text, char *more)
{
	char *joined = mem_format("%s%s%s", *text ? *text : "", *text ? ", " : "", more);

	free(*text);
	free(more);
	*text = joined;
}

static char *name_of(const struct spooled *process)
{
	const struct spool_header *header = &process->header;

	if (spooled_rank(process) != TRACE_NONE && !header->forked)
		return mem_format("rank %u", spooled_rank(process));
	return mem_format("%s (process %u)", basename(header->program), header->pid);
}

enum ending {
	ENDING_OTHER,
	ENDING_KILLED,
	ENDING_RUNNING,
	ENDING_RANK_EXITED,
	ENDING_FAILED,
	ENDING_UNFLUSHED
};

struct outcome {
	struct trace *run;
	const struct process_table *table;
	bool succeeded; /* the job is known to have ended with status 0 */
};

/* As opposed to a worker or a command, whose end is its parent's business. */
static bool is_principal(const struct outcome *outcome, const struct spooled *process)
{
	return (process == outcome->table->processes.items &&
	        (process->worked || !process->dismissed)) ||
	       process->named ||
	       (spooled_uses_mpi(process) && !process->header.forked && !process->header.world);
}

/* For a process that ended without the C library's exit, as Go programs and pools' workers do. */
static bool was_cut_short(const struct outcome *outcome, const struct spooled *process)
{
	bool expendable =
		!is_principal(outcome, process) && (outcome->succeeded || process->header.forked);
	int number = WTERMSIG(process->wait_status);

	if (!process->has_status)
		return process->dismissed ? !expendable
		                          : !outcome->succeeded || spooled_uses_mpi(process);
	return WIFSIGNALED(process->wait_status) &&
	       !(expendable &&
	         (number == SIGPIPE || (process->dismissed && signal_asks_to_end(number))));
}

static enum ending ending_of(const struct outcome *outcome, const struct spooled *process)
{
	const struct spool_header *header = &process->header;

	if (header->state == SPOOL_REPLACED)
		return ENDING_OTHER;
	if (process->live)
		return ENDING_RUNNING;
	if (header->state == SPOOL_RUNNING && was_cut_short(outcome, process))
		return ENDING_KILLED;
	if (outcome->succeeded && process->wait_status && is_principal(outcome, process))
		return ENDING_FAILED;
	if (header->state == SPOOL_RUNNING && !header->mapped)
		return ENDING_UNFLUSHED;
	return spooled_uses_mpi(process) && !header->forked ? ENDING_RANK_EXITED : ENDING_OTHER;
}

static size_t count_endings(const struct outcome *outcome, enum ending ending)
{
	size_t count = 0;

	for (size_t i = 0; i < outcome->table->kept; i++)
		count += ending_of(outcome, &outcome->table->processes.items[i]) == ending;
	return count;
}

/* Warns with the sentence and the kept processes with that ending. False if there are none. */
static bool warn_of(const struct outcome *outcome, enum ending ending, const char *sentence)
{
	char *list = NULL;
	size_t count = 0;

	for (size_t i = 0; i < outcome->table->kept; i++) {
		const struct spooled *process = &outcome->table->processes.items[i];

		if (ending_of(outcome, process) == ending && ++count <= NAMED_MAX)
			append(&list, name_of(process));
	}
	if (count > NAMED_MAX)
		append(&list, mem_format("and %zu more", count - NAMED_MAX));
	if (list)
		trace_warn(outcome->run, "%s: %s.", sentence, list);
	free(list);
	return count;
}

static void describe_endings(const struct outcome *outcome)
{
	struct trace *run = outcome->run;

	if (warn_of(outcome, ENDING_KILLED, "Killed or crashed, and recorded up to that moment"))
		run->complete = false;
	/* A launcher kills the job when one rank stops early, and that rank is the one to look at.
	 */
	if (count_endings(outcome, ENDING_RANK_EXITED) <= count_endings(outcome, ENDING_KILLED))
		warn_of(outcome, ENDING_RANK_EXITED,
		        "Left by exit or STOP, which may have ended the job");
	warn_of(outcome, ENDING_FAILED, "Failed with an exit status that the job did not pass on");
	warn_of(outcome, ENDING_UNFLUSHED,
	        "Ended without exit(), so that on this file system up to half a second is missing");
	if (warn_of(outcome, ENDING_RUNNING, "Still running, and shown up to now"))
		run->complete = false;
	vec_each (problem, &outcome->table->problems) {
		trace_warn(run, "A process is left out: %s.", *problem);
		run->complete = false;
	}
}

/* A system command that was over at once, such as a static ldconfig, is no loss. */
static bool matters(const struct unrecorded *process)
{
	if (!*process->name)
		return false;
	return (*process->name == '/' && !class_is_installed(process->name)) ||
	       process->end >= process->begin + WORK_NS;
}

static void describe_unrecorded(struct trace *run, const struct process_table *table)
{
	size_t earlier = run->warnings.count;

	vec_each (process, &table->unrecorded) {
		const char *obstacle;

		if (!matters(process))
			continue;
		obstacle = program_obstacle(process->name);
		/* One that ended within moments may have failed to load, or was killed first. */
		if (obstacle || process->lacks_agent || process->end >= process->begin + WORK_NS)
			trace_warn(run, "%s ran, but was not recorded: %s.", process->name,
			           obstacle
			                   ?: "the recorder was not loaded into it; check that its "
			                      "host can read and run all of accprof's lib/accprof");
	}
	vec_each (command, &table->lost_spawns)
		trace_warn(run,
		           "The processes of %s that MPI_Comm_spawn started were not recorded; put "
		           "accrecord before the launcher.",
		           *command);
	vec_each (shortfall, &table->shortfalls)
		trace_warn(run,
		           "Child processes of %s used %.1f s of CPU time that was not recorded.",
		           shortfall->parent, shortfall->cpu / 1e9);
	vec_each (process, &table->processes)
		if (process->header.stray_cpu >= MAX(WORK_NS, spooled_lifetime(process) / 20))
			trace_warn(run,
			           "Threads of %s could not be followed, and used at least %.1f s "
			           "of CPU time that was not recorded.",
			           basename(process->header.program),
			           process->header.stray_cpu / 1e9);
	run->complete &= run->warnings.count == earlier;
}

static void describe_left_out(struct trace *run, const struct process_table *table)
{
	struct pool names = { 0 };
	char *list = NULL;
	uint64_t cpu = 0;

	for (size_t i = table->kept; i < table->processes.count; i++) {
		const struct spooled *process = &table->processes.items[i];

		cpu += process->cpu;
		if (process->header.state != SPOOL_REPLACED)
			pool_id(&names, basename(process->header.program));
	}
	for (size_t i = 0; i < names.texts.count && i <= NAMED_MAX; i++)
		append(&list, mem_strdup(i < NAMED_MAX ? names.texts.items[i] : "..."));
	if (list)
		trace_set_fact(run, "left_out", "%s (%.3f s of CPU time)", list, cpu / 1e9);
	free(list);
	pool_free(&names);
}

/* A command that runs several installed ones, as make does, names the run better than any of them.
 */
static const struct spooled *title_process(const struct process_table *table)
{
	const struct spooled *first = table->processes.items, *named = first;
	bool several = false;

	for (const struct spooled *process = first; process < first + table->kept; process++) {
		if (!process->installed || spooled_uses_mpi(process))
			return first;
		if (process->named && process->supervises)
			named = process;
		else
			several |= strcmp(process->header.program, first->header.program) != 0;
	}
	return several ? named : first;
}

static void describe_losses(struct trace *run, const struct process_table *table)
{
	for (int loss = 0; loss < SPOOL_LOSS_COUNT; loss++) {
		uint64_t count = 0;

		for (size_t i = 0; i < table->kept; i++)
			count += table->processes.items[i].header.losses[loss];
		if (count)
			trace_warn(run, "%" PRIu64 " %s were lost: %s.", count, losses[loss].what,
			           losses[loss].why);
	}
}

static void describe_status(struct trace *run, int wait_status)
{
	if (WIFSIGNALED(wait_status))
		trace_set_fact(run, "exit_status", "signal %d (%s)", WTERMSIG(wait_status),
		               strsignal(WTERMSIG(wait_status)));
	else
		trace_set_fact(run, "exit_status", "%d", WEXITSTATUS(wait_status));
}

static void describe_sampling(struct trace *run, const struct process_table *table)
{
	uint64_t period = table->processes.items[0].header.sample_period, longest = 0;

	for (size_t i = 0; i < table->kept; i++)
		longest = MAX(longest, table->processes.items[i].header.longest_period);
	if (period)
		trace_set_fact(run, "rate_hz", "%" PRIu64, (1000000000 + period / 2) / period);
	if (longest)
		trace_set_fact(run, "longest_period_s", "%.6f", longest / 1e9);
}

void outcome_describe(struct trace *run, const struct process_table *table, const int *wait_status)
{
	const struct spool_header *program = &title_process(table)->header;
	struct outcome outcome = { run, table, wait_status && !*wait_status };

	run->program = trace_text(run, basename(program->program));
	run->command = trace_text(run, program->command);
	if (wait_status)
		describe_status(run, *wait_status);
	describe_sampling(run, table);
	describe_endings(&outcome);
	describe_unrecorded(run, table);
	describe_left_out(run, table);
	describe_losses(run, table);
}
