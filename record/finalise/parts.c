#include "record/finalise/parts.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "formats/base/folders.h"
#include "formats/base/order.h"
#include "formats/otf2/merge.h"
#include "record/finalise/clocks.h"
#include "record/finalise/conversion.h"

#define WORKERS_MAX 8

/* The anchor is written last, so a part that has one is whole. */
static bool is_made(const struct spooled *process)
{
	return folder_has(process->part, ARCHIVE_ANCHOR);
}

/* Outside a parallel job, a program and its workers are one rank. */
static uint32_t rank_in_trace(const struct process_table *table, const struct spooled *process)
{
	return spooled_rank(&table->processes.items[0]) == TRACE_NONE ? 0 : spooled_rank(process);
}

/* Waiting for other programs would count their time twice. */
static enum thread_use main_thread_use(const struct spooled *process)
{
	if (spooled_only_waits(process))
		return THREAD_HELPER;
	return process->supervises ? THREAD_LIBRARY_POOL : THREAD_PROGRAM;
}

/* A rank's part is made before the others are known, and a live process's time is not final. */
static bool is_short(const struct spooled *process)
{
	return process->header.state != SPOOL_RUNNING && !spooled_uses_mpi(process) &&
	       process->header.last_usage.own < SPOOL_SIGHTINGS_SPAN;
}

/* NULL if there are too few. */
static struct short_lives *pool_short_processes(const struct process_table *table)
{
	struct short_lives *lives;
	struct error ignored;
	struct spool *spool;
	size_t count = 0;

	for (size_t i = 0; i < table->kept; i++)
		count += is_short(&table->processes.items[i]);
	if (count < SHORT_LIVES_MIN)
		return NULL;
	lives = short_lives_new();
	for (size_t i = 0; i < table->kept; i++) {
		if (is_short(&table->processes.items[i]) &&
		    !spool_open(table->processes.items[i].path, &spool, &ignored)) {
			short_lives_add(lives, spool);
			spool_close(spool);
		}
	}
	short_lives_settle(lives);
	return lives;
}

/* Makes the missing ones among the parts `first`, `first + step` and so on. */
static int make_share(const struct process_table *table, struct short_lives *lives, size_t first,
                      size_t step, struct error *error)
{
	int status = 0;

	for (size_t i = first; i < table->kept && !status; i += step) {
		const struct spooled *process = &table->processes.items[i];
		struct placement placement = { rank_in_trace(table, process),
			                       process->first_rank,
			                       main_thread_use(process),
			                       is_short(process) ? lives : NULL,
			                       i,
			                       process->step };

		if (is_made(process))
			continue;
		status = convert_spool(process->path, &placement, process->part, error);
		if (!status)
			causality_save(process);
	}
	return status;
}

/* Processes, as OTF2's error handler is global. What they fail at, the caller tries again. */
static void make_in_parallel(const struct process_table *table, struct short_lives *lives,
                             size_t count)
{
	pid_t workers[WORKERS_MAX];
	struct error ignored;

	for (size_t i = 0; i < count; i++) {
		workers[i] = fork();
		if (workers[i] == 0) {
			prctl(PR_SET_PDEATHSIG, SIGKILL);
			_exit(make_share(table, lives, i, count, &ignored) != 0);
		}
	}
	for (size_t i = 0; i < count; i++)
		while (workers[i] > 0 && waitpid(workers[i], NULL, 0) < 0 && errno == EINTR)
			continue;
}

static size_t core_count(void)
{
	cpu_set_t cores;

	return sched_getaffinity(0, sizeof(cores), &cores) == 0 ? CPU_COUNT(&cores) : WORKERS_MAX;
}

void parts_discard_unreadable(const struct process_table *table)
{
	for (size_t i = 0; i < table->kept; i++) {
		const char *part = table->processes.items[i].part;

		if (!archive_part_is_whole(part))
			folder_remove_entry(part, ARCHIVE_ANCHOR);
	}
}

int parts_make(const struct process_table *table, struct error *error)
{
	size_t missing = 0, workers;
	struct short_lives *lives;
	int status;

	for (size_t i = 0; i < table->kept; i++) {
		const struct spooled *process = &table->processes.items[i];

		/* A part made before the job's ranks began gave rank 0 to one without. */
		if (spooled_is_provisional(process) || rank_in_trace(table, process) == TRACE_NONE)
			folder_remove_entry(process->part, ARCHIVE_ANCHOR);
		missing += !is_made(process);
	}
	workers = MIN(MIN(missing, core_count()), WORKERS_MAX);
	lives = missing ? pool_short_processes(table) : NULL;
	if (workers > 1)
		make_in_parallel(table, lives, workers);
	status = make_share(table, lives, 0, 1, error);
	short_lives_free(lives);
	return status;
}
