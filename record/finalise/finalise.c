#include "record/finalise/finalise.h"

#include <errno.h>
#include <sys/wait.h>
#include <unistd.h>

#include "formats/base/clock.h"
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
#include "record/finalise/runs.h"

/* A helper of the program, such as Python's resource tracker, may outlive it for a moment. */
enum { STRAGGLER_LOOKS = 5, FIRST_PAUSE_US = 10000 };
enum { STARTING_NS = 2000000000 };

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
	bool lacks_hosts;       /* more may be gathered */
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

static void ask_to_gather(struct trace *run, const struct job *job)
{
	char *path = realpath(job->directory, NULL),
	     *word = text_shell_path(path ?: job->directory);

	run->complete = false;
	trace_warn(
		run,
		"Ranks that the launcher started are missing. If the hosts do not share this "
		"folder, run this on each, from a folder that they do share: accrecord --gather %s",
		word);
	free(word);
	free(path);
}

static void describe_folder(struct trace *run, const struct job *job)
{
	if (job->lacks_hosts)
		ask_to_gather(run, job);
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
	const struct table_request request = { .ended = job->ended };
	int status;

	folder_refresh(folder->path);
	status = process_table_read(folder->path, request, &job->table, error);
	for (int look = 0;
	     job->ended && look < STRAGGLER_LOOKS && process_table_has_live(&job->table); look++) {
		usleep(FIRST_PAUSE_US << look);
		process_table_free(&job->table);
		status = process_table_read(folder->path, request, &job->table, error);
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

static bool has_earlier_trace(const struct spool_folder *folder)
{
	run_list runs = runs_list(folder->trace);
	bool found = runs.count > 1 || folder_has(folder->trace, REPLACED_FOLDER) ||
	             folder_has(folder->trace, REPLACED_ANCHOR);

	runs_free(&runs);
	return found;
}

/* Fails if there is no archive to make. */
static int check_recording(struct spool_folder *folder, const struct job *job, struct error *error)
{
	if (never_started(job) && (!job->table.kept || has_earlier_trace(folder))) {
		folder_unlock(folder);
		replaced_restore(folder->trace, folder->path);
		rmdir(folder->trace);
		return error_set(
			error,
			is_trace(folder->trace)
				? "no program was recorded, so %s is still the earlier trace"
				: "nothing was recorded, so there is no %s",
			folder->trace);
	}
	if (job->table.kept)
		return 0;
	replaced_set_aside(folder->trace, folder->path);
	if (job->table.problems.count)
		return error_set(error, "%s", job->table.problems.items[0]);
	return error_set(error, "nothing was recorded in %s%s", folder->trace,
	                 folder_has(folder->trace, REPLACED_FOLDER)
	                         ? "; the earlier trace is in its folder " REPLACED_FOLDER
	                         : "");
}

static int write_and_retire(struct spool_folder *folder, const struct job *job, struct error *error)
{
	int cause = replaced_set_aside(folder->trace, folder->path), left_out;

	if (cause) {
		error_format(error, "cannot replace the earlier trace in %s: %s", folder->trace,
		             strerror(cause));
		return explain_failure(folder, error);
	}
	if (!job->running && !failed_to_start(job))
		replaced_delete(folder->trace);
	left_out = make_and_merge(job, error);
	if (left_out < 0)
		return explain_failure(folder, error);
	if (job->running || job->lacks_hosts)
		return 0;
	return folder_retire(folder,
	                     keep_spools || job->table.problems.count || left_out ||
	                             lacks_binaries(&job->table),
	                     error);
}

/* Where the ranks' accrecords have marked their ends, those tell more than any one of them. */
static void find_status(struct job *job)
{
	const struct endings *endings = &job->table.endings;
	uint32_t ranks = process_table_ranks(&job->table);

	if (endings->wait_status ||
	    (endings->count && (job->ended || (ranks && endings->count >= ranks)))) {
		job->wait_status = &endings->wait_status;
	} else if (!job->wait_status && job->table.has_status) {
		job->wait_status = &job->table.wait_status;
		job->ended = true;
	}
}

/* Needs the whole lock. `wait_status` is NULL unless the job is known to have ended. */
static int make_archive(struct spool_folder *folder, const int *wait_status, struct error *error)
{
	struct job job = { .directory = folder->trace,
		           .wait_status = wait_status,
		           .ended = wait_status };
	bool has_recorder = !job.ended && folder_has_recorder(folder);
	int status = read_processes(folder, &job, error);

	find_status(&job);
	job.running = has_recorder || process_table_has_live(&job.table);
	job.lacks_hosts = !job.running && process_table_lacks_hosts(&job.table);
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
	const struct table_request request = { .ended = true, .of_rank = true, .rank = rank };
	char *own = run_rank_folder(folder->path, rank);
	struct process_table table = { 0 };
	int status = folder_lock(folder, CLAIM_SHARE, error);

	if (status > 0) {
		status = process_table_read(own, request, &table, error);
		if (!status && parts_make(&table, error))
			status = explain_failure(folder, error);
		if (!*ranks && process_table_ranks(&table) > 1)
			*ranks = process_table_ranks(&table);
	}
	folder_unlock(folder);
	process_table_free(&table);
	free(own);
	return status;
}

int finalise_rank(const char *directory, const char *run, unsigned rank, unsigned ranks,
                  int wait_status, struct error *error)
{
	struct spool_folder folder = folder_of(directory, run);
	bool is_last;
	int cause;

	if (make_own_parts(&folder, rank, &ranks, error))
		return -1;
	cause = endings_mark(run, rank, ranks, wait_status, &is_last);
	if (cause && cause != ENOENT)
		return folder_cannot_write(&folder, cause, error);
	if (!is_last)
		return 0;
	return finalise_run(directory, run, &wait_status, error) ? -1 : 1;
}

static int expect_archive(const char *directory, struct error *error)
{
	if (folder_has(directory, ARCHIVE_ANCHOR))
		return 0;
	return error_set(error, "%s holds no recording", directory);
}

int finalise_run(const char *directory, const char *run, const int *wait_status,
                 struct error *error)
{
	struct spool_folder folder = folder_of(directory, run);
	int status = folder_lock(&folder, CLAIM_WHOLE, error);

	if (status > 0)
		status = make_archive(&folder, wait_status, error);
	else if (status == 0)
		status = expect_archive(directory, error);
	folder_unlock(&folder);
	return status;
}

int finalise_trace(const char *directory, struct error *error)
{
	run_list runs;
	int status;

	folder_revive(directory);
	if (folder_check_links(directory, error))
		return -1;
	runs = runs_list(directory);
	if (!runs.count) {
		runs_tidy(directory);
		status = expect_archive(directory, error);
	} else if ((runs.count > 1 || folder_has(runs.items->path, SPOOL_GUEST_FILE)) &&
	           !folder_has(vec_last(&runs)->path, RUN_REPLACES_FILE)) {
		status = error_set(
			error,
			"%s holds this host's part of a run beside an earlier one; move it "
			"out with accrecord --gather",
			directory);
	} else {
		status = finalise_run(directory, vec_last(&runs)->path, NULL, error);
	}
	runs_free(&runs);
	return status;
}

/* Its folder was made a moment ago, and nothing has come of it yet. */
static bool is_starting(const struct run *run, const struct process_table *table)
{
	return !table->processes.count && !table->endings.count &&
	       llabs((long long)(clock_ns(CLOCK_REALTIME) - run->date)) < STARTING_NS;
}

bool run_is_in_use(const char *directory, const struct run *run, size_t files_max)
{
	struct spool_folder folder = folder_of(directory, run->path);
	bool in_use = folder_has_recorder(&folder) || folder_has_finaliser(&folder);
	struct process_table table = { 0 };
	struct error ignored;

	if (!in_use &&
	    !process_table_read(run->path, (struct table_request){ .files_max = files_max }, &table,
	                        &ignored))
		in_use = process_table_has_live(&table) || is_starting(run, &table);
	process_table_free(&table);
	return in_use;
}
