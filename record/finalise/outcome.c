#include "record/finalise/outcome.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>
#include <sys/wait.h>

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

enum ending { ENDING_OTHER, ENDING_KILLED, ENDING_RUNNING, ENDING_RANK_EXITED };

static enum ending ending_of(const struct spooled *process)
{
	const struct spool_header *header = &process->header;

	if (header->state == SPOOL_RUNNING)
		return process->live ? ENDING_RUNNING : ENDING_KILLED;
	return header->state == SPOOL_EXITED && header->mpi_rank != SPOOL_NO_RANK && !header->forked
	               ? ENDING_RANK_EXITED
	               : ENDING_OTHER;
}

static size_t count_endings(const struct census *census, enum ending ending)
{
	size_t count = 0;

	for (size_t i = 0; i < census->kept; i++)
		count += ending_of(&census->processes.items[i]) == ending;
	return count;
}

/* The kept processes with that ending. NULL if there are none. */
static char *list_endings(const struct census *census, enum ending ending)
{
	char *list = NULL;
	size_t count = 0;

	for (size_t i = 0; i < census->kept; i++) {
		const struct spooled *process = &census->processes.items[i];

		if (ending_of(process) == ending && ++count <= NAMED_MAX)
			append(&list, name_of(process));
	}
	if (count > NAMED_MAX)
		append(&list, mem_format("and %zu more", count - NAMED_MAX));
	return list;
}

/* A launcher kills the job when one rank stops early, and that rank is the one to look at. */
static void describe_early_exits(struct trace *run, const struct census *census)
{
	char *exited = list_endings(census, ENDING_RANK_EXITED);

	if (exited &&
	    count_endings(census, ENDING_RANK_EXITED) <= count_endings(census, ENDING_KILLED))
		trace_warn(run, "Left by exit or STOP, which may have ended the job: %s.", exited);
	free(exited);
}

static void describe_endings(struct trace *run, const struct census *census)
{
	char *killed = list_endings(census, ENDING_KILLED);
	char *running = list_endings(census, ENDING_RUNNING);

	if (killed)
		trace_warn(run, "Killed or crashed, and recorded up to that moment: %s.", killed);
	describe_early_exits(run, census);
	if (running)
		trace_warn(run, "Still running, and shown up to now: %s.", running);
	vec_each (problem, &census->problems)
		trace_warn(run, "A process is left out: %s.", *problem);
	if (killed || running || census->problems.count)
		run->complete = false;
	free(killed);
	free(running);
}

static void describe_losses(struct trace *run, const struct census *census)
{
	for (int loss = 0; loss < SPOOL_LOSS_COUNT; loss++) {
		uint64_t count = 0;

		for (size_t i = 0; i < census->kept; i++)
			count += census->processes.items[i].header.losses[loss];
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

static void describe_sampling(struct trace *run, const struct census *census)
{
	uint64_t period = census->processes.items[0].header.sample_period, longest = 0;

	for (size_t i = 0; i < census->kept; i++)
		longest = MAX(longest, census->processes.items[i].header.longest_period);
	if (period)
		trace_set_fact(run, "rate_hz", "%" PRIu64, (1000000000 + period / 2) / period);
	if (longest)
		trace_set_fact(run, "longest_period_s", "%.6f", longest / 1e9);
}

void outcome_describe(struct trace *run, const struct census *census, const int *wait_status)
{
	const struct spool_header *program = &census->processes.items[0].header;

	run->program = trace_text(run, basename(program->program));
	run->command = trace_text(run, program->command);
	if (wait_status)
		describe_status(run, *wait_status);
	describe_sampling(run, census);
	describe_endings(run, census);
	describe_losses(run, census);
}
