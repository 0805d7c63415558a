#include "record/finalise/finalise.h"

#include <sys/wait.h>
#include <unistd.h>

#include "formats/base/folders.h"
#include "formats/base/text.h"
#include "formats/otf2/writer.h"
#include "record/common/exit_status.h"
#include "record/finalise/clocks.h"
#include "record/finalise/folder.h"
#include "record/finalise/missing_binaries.h"
#include "record/finalise/parts.h"
#include "record/finalise/process_table.h"
#include "record/finalise/replaced.h"

/* A helper of the program, such as Python's resource tracker, may outlive it for a moment. */
enum { STRAGGLER_LOOKS = 5, FIRST_PAUSE_US = 10000 };

static bool keep_spools;

void finalise_keep_spools(void)
{
	keep_spools = true;
}

/* What is known of the run besides its spools. */
struct job {
	const char *directory;
	struct process_table table;
	const int *wait_status; /* NULL if unknown */
	bool ended;             /* the command that the user named has */
	bool running;           /* more may be recorded */
};

static bool lacks_binaries(const struct process_table *table)
{
	for (size_t i = 0; i < table->kept; i++)
		if (missing_binaries_listed(table->processes.items[i].path))
			return true;
	return false;
}

/* It failed before any program did anything, as a launcher does that cannot find the program. */
static bool failed_to_start(const struct job *job)
{
	uint64_t cpu = 0;

	vec_each (process, &job->table.processes) {
		if (process->worked)
			return false;
		cpu += process->kept && !process->launcher ? process->cpu : 0;
	}
	return cpu < WORK_NS && job->wait_status && WEXITSTATUS(*job->wait_status);
}

static void describe_folder(struct trace *run, const struct job *job)
{
	if (job->running && run->complete) {
		run->complete = job->ended;
		trace_warn(run, job->ended ? "A process that the job started is still running, and "
		                             "is shown once it has done some work."
		                           : "The job is still running, and is shown up to now.");
	}
	if (lacks_binaries(&job->table))
		trace_warn(
			run,
			"The raw recording is kept: put back the binary that ran, under the same "
			"path, and the next report names its routines.");
	if (!job->running && failed_to_start(job) && folder_has(job->directory, REPLACED_FOLDER))
		trace_warn(
			run,
			"The command failed before any work, so the earlier trace is kept, in the "
			"trace's folder " REPLACED_FOLDER ".");
}

/* Returns how many parts were left out because they could not be read, or -1. */
static int merge_parts(const struct job *job, struct error *error)
{
	const struct process_table *table = &job->table;
	struct archive_part *parts = mem_zeroed(table->kept, sizeof(*parts));
	struct trace *run = trace_new();
	int status;

	for (size_t i = 0; i < table->kept; i++)
		parts[i].directory = table->processes.items[i].part;
	outcome_describe(run, table, job->running && !job->ended ? NULL : job->wait_status);
	describe_folder(run, job);
	clocks_align(table, parts, run);
	status = archive_merge(job->directory, run, parts, table->kept, process_table_ranks(table),
	                       error);
	if (!status)
		status = (int)(table->kept - run->processes.count);
	free(parts);
	trace_free(run);
	return status;
}

/* Returns as merge_parts() does. */
static int make_and_merge(const struct job *job, struct error *error)
{
	int left_out;

	if (parts_make(&job->table, error))
		return -1;
	left_out = merge_parts(job, error);
	if (left_out <= 0)
		return left_out;
	parts_discard_unreadable(&job->table);
	if (parts_make(&job->table, error))
		return -1;
	return merge_parts(job, error);
}

static int explain_failure(const struct spool_folder *folder, struct error *error)
{
	char *word = text_shell_path(folder->trace);
	struct error cause = *error;

	error_format(error, "%s; the recording is safe: mend that, then run accreport flat %s",
	             cause.text, word);
	free(word);
	return -1;
}

static int read_processes(const struct spool_folder *folder, struct job *job, struct error *error)
{
	int status =
		process_table_read(folder->path, SPOOL_NO_RANK, job->ended, &job->table, error);

	for (int look = 0;
	     job->ended && look < STRAGGLER_LOOKS && process_table_has_live(&job->table); look++) {
		usleep(FIRST_PAUSE_US << look);
		process_table_free(&job->table);
		status = process_table_read(folder->path, SPOOL_NO_RANK, true, &job->table, error);
	}
	return status;
}

/* A shell and env end with these statuses if they cannot run a program. */
static bool never_started(const struct job *job)
{
	int status = job->wait_status ? WEXITSTATUS(*job->wait_status) : 0;

	return job->wait_status && !job->running && !job->table.problems.count &&
	       (!job->table.kept || (failed_to_start(job) &&
	                             (status == STATUS_CANNOT_RUN || status == STATUS_NOT_FOUND)));
}

/* Fails if there is no archive to make. */
static int check_recording(struct spool_folder *folder, const struct job *job, struct error *error)
{
	if (never_started(job) && folder_has(folder->trace, REPLACED_FOLDER)) {
		folder_unlock(folder);
		if (!replaced_restore(folder->trace))
			return error_set(
				error, "no program was recorded, so %s is still the earlier trace",
				folder->trace);
	}
	if (job->table.kept)
		return 0;
	if (job->table.problems.count)
		return error_set(error, "%s", job->table.problems.items[0]);
	return error_set(error, "nothing was recorded in %s%s", folder->trace,
	                 folder_has(folder->trace, REPLACED_FOLDER)
	                         ? "; the earlier trace is in its folder " REPLACED_FOLDER
	                         : "");
}

static int write_and_retire(struct spool_folder *folder, const struct job *job, struct error *error)
{
	int left_out;

	if (!job->running && !failed_to_start(job))
		replaced_delete(folder->trace);
	left_out = make_and_merge(job, error);
	if (left_out < 0)
		return explain_failure(folder, error);
	if (job->running)
		return 0;
	return folder_retire(folder,
	                     keep_spools || job->table.problems.count || left_out ||
	                             lacks_binaries(&job->table),
	                     error);
}

/* Needs the whole lock. `wait_status` is NULL unless the job is known to have ended. */
static int make_archive(struct spool_folder *folder, const int *wait_status, struct error *error)
{
	struct job job = { .directory = folder->trace,
		           .wait_status = wait_status,
		           .ended = wait_status };
	bool has_recorder = !job.ended && folder_has_recorder(folder);
	int status = read_processes(folder, &job, error), marked_status;

	if (!wait_status &&
	    folder_wait_status(folder, process_table_ranks(&job.table), &marked_status)) {
		job.wait_status = &marked_status;
	} else if (!wait_status && job.table.has_status) {
		job.wait_status = &job.table.wait_status;
		job.ended = true;
	}
	job.running = has_recorder || process_table_has_live(&job.table);
	if (!status)
		status = check_recording(folder, &job, error)
		                 ?: write_and_retire(folder, &job, error);
	process_table_free(&job.table);
	return status;
}

/*
 * Fills in `ranks` if the launcher did not tell it and MPI does. A world of one tells nothing: an
 * MPI that does not know the launcher gives one to each process.
 */
static int make_own_parts(struct spool_folder *folder, unsigned rank, unsigned *ranks,
                          struct error *error)
{
	struct process_table table = { 0 };
	int status = folder_lock(folder, CLAIM_SHARE, error);

	if (status > 0) {
		status = process_table_read(folder->path, rank, true, &table, error);
		if (!status && parts_make(&table, error))
			status = explain_failure(folder, error);
		if (!*ranks && process_table_ranks(&table) > 1)
			*ranks = process_table_ranks(&table);
	}
	folder_unlock(folder);
	process_table_free(&table);
	return status;
}

int finalise_rank(const char *directory, unsigned rank, unsigned ranks, int wait_status,
                  struct error *error)
{
	struct spool_folder folder = folder_of(directory);
	int status = make_own_parts(&folder, rank, &ranks, error);

	if (status == 0)
		status = folder_mark_done(&folder, rank, ranks, wait_status, error);
	if (status > 0)
		status = folder_lock(&folder, CLAIM_WHOLE_IF_FREE, error);
	if (status > 0) {
		folder_wait_status(&folder, ranks, &wait_status);
		status = make_archive(&folder, &wait_status, error) ? -1 : 1;
	}
	folder_close(&folder);
	return status;
}

static int expect_archive(const char *directory, struct error *error)
{
	char *anchor = mem_format("%s/" ARCHIVE_ANCHOR, directory);
	bool found = access(anchor, F_OK) == 0;

	free(anchor);
	return found ? 0 : error_set(error, "%s holds no recording", directory);
}

int finalise_trace(const char *directory, const int *wait_status, struct error *error)
{
	struct spool_folder folder = folder_of(directory);
	int status;

	folder_revive(&folder);
	status = folder_check_links(&folder, error) ?: folder_lock(&folder, CLAIM_WHOLE, error);
	if (status > 0)
		status = make_archive(&folder, wait_status, error);
	else if (status == 0)
		status = expect_archive(directory, error);
	folder_close(&folder);
	return status;
}

bool trace_is_in_use(const char *directory)
{
	struct spool_folder folder = folder_of(directory);
	bool in_use = folder_has_recorder(&folder) || folder_has_finaliser(&folder);
	struct process_table table = { 0 };
	struct error ignored;

	if (!in_use && !folder_check_links(&folder, &ignored) &&
	    !process_table_read(folder.path, SPOOL_NO_RANK, false, &table, &ignored))
		in_use = process_table_has_live(&table);
	process_table_free(&table);
	folder_close(&folder);
	return in_use;
}
