/*
 * Makes a directory a run's own. All is decided by mkdir and rename, which a network file system
 * leaves to its server. Their errno is not trusted: file systems differ, and a failure may only
 * mean that another rank was first. So after each attempt a rank tries to join again.
 */
#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "formats/base/clock.h"
#include "formats/base/files.h"
#include "formats/base/folders.h"
#include "formats/base/order.h"
#include "formats/base/text.h"
#include "formats/otf2/writer.h"
#include "record/common/process_state.h"
#include "record/directory.h"
#include "record/finalise/finalise.h"
#include "record/finalise/folder.h"
#include "record/finalise/process_table.h"
#include "record/finalise/replaced.h"

/* So that thousands of ranks do not each read all of an earlier run. */
enum { FILES_FOR_A_RANK = 32 };
enum { ATTEMPTS = 4, NUMBER_MAX = 100000 };

/* With -f, a job that runs accrecord again gets ID.2 and so on, while ID is not yet finalised. */
static char *numbered_run(const struct recording *recording, const char *directory, unsigned number)
{
	char name[RUN_ID_SIZE + 16];

	snprintf(name, sizeof(name), number > 1 ? "%s.%u" : "%s", recording->id, number);
	return run_own_folder(directory, name);
}

struct id_file {
	char name[sizeof(SPOOL_ID_FILE) + RUN_ID_SIZE];
};

static struct id_file id_file(const struct recording *recording)
{
	struct id_file file;

	snprintf(file.name, sizeof(file.name), SPOOL_ID_FILE "%s", recording->id);
	return file;
}

/* A rank joins once, so a second run is told apart even where the launcher names no job. */
static enum claim enter_as_rank(const char *run, unsigned rank)
{
	char *group = run_group_folder(run, rank), *own = run_rank_folder(run, rank);
	enum claim claim = CLAIM_JOINED;

	mkdir(group, 0777);
	if (mkdir(own, 0777))
		claim = errno == EEXIST && folder_has_file_now(run, SPOOL_JOB_FILE) ? CLAIM_REPEATED
		                                                                    : CLAIM_ABSENT;
	free(group);
	free(own);
	return claim;
}

/* Takes over `run`. */
static enum claim join_run(struct recording *recording, const char *directory, char *run)
{
	enum claim claim = CLAIM_ABSENT;

	if (recording->is_rank)
		claim = enter_as_rank(run, recording->place.rank);
	else if (folder_has_file_now(run, id_file(recording).name))
		claim = CLAIM_JOINED;
	if (claim != CLAIM_JOINED) {
		free(run);
		return claim;
	}
	recording->directory = mem_strdup(directory);
	recording->run = run;
	return claim;
}

/* That of the job's latest run, by a listing that may be some seconds old. */
static unsigned highest_number(const struct recording *recording, const char *directory)
{
	char *nest = run_own_folder(directory, "");
	DIR *listing = opendir(nest);
	unsigned long highest = 1;

	for (const struct dirent *entry; listing && (entry = readdir(listing));)
		if (starts_with(entry->d_name, recording->id) && entry->d_name[RUN_ID_SIZE - 1])
			highest = MAX(highest, strtoul(entry->d_name + RUN_ID_SIZE, NULL, 10));
	if (listing)
		closedir(listing);
	free(nest);
	return MIN(highest, NUMBER_MAX);
}

/* Joins the earliest run that still lacks this rank. Else `number` gets that of the next to begin.
 */
static enum claim join_numbered(struct recording *recording, const char *directory,
                                unsigned *number)
{
	bool may_repeat = recording->is_rank && recording->force && recording->output;
	unsigned last = may_repeat ? highest_number(recording, directory) + 1 : 1;
	enum claim claim = CLAIM_ABSENT;

	*number = 1;
	for (unsigned next = 1; next <= last && claim != CLAIM_JOINED; next++) {
		claim = join_run(recording, directory, numbered_run(recording, directory, next));
		if (claim == CLAIM_REPEATED && may_repeat) {
			*number = next + 1;
			last = MAX(last, *number);
		}
	}
	if (claim == CLAIM_ABSENT && !recording->is_rank)
		return join_run(recording, directory, mem_format("%s/" SPOOL_FOLDER, directory));
	return claim;
}

enum claim claim_join(struct recording *recording, const char *directory)
{
	unsigned number;

	return join_numbered(recording, directory, &number);
}

/* An earlier run of the same job is no obstacle once this rank is done with it. */
static bool has_left(const struct recording *recording, const struct run *run)
{
	struct process_table table = { 0 };
	struct error ignored;
	bool has_ended;
	char *own;

	if (!recording->is_rank || strcmp(run->id, recording->id) != 0)
		return false;
	own = run_rank_folder(run->path, recording->place.rank);
	has_ended = process_table_read(own, (struct table_request){ 0 }, &table, &ignored) ||
	            table.endings.count;
	process_table_free(&table);
	free(own);
	return has_ended;
}

static bool is_in_use(const struct recording *recording, const char *directory)
{
	run_list runs = runs_list(directory);
	bool in_use = false;

	vec_each (run, &runs)
		in_use = in_use ||
		         (!has_left(recording, run) &&
		          run_is_in_use(directory, run, recording->is_rank ? FILES_FOR_A_RANK : 0));
	runs_free(&runs);
	return in_use;
}

bool claim_is_taken(const struct recording *recording, const char *directory)
{
	return is_trace(directory) && (!recording->force || is_in_use(recording, directory));
}

/* A listing is fresh once this host has changed the folder, and lstat may still not be. */
static bool is_listed(const char *directory, const char *name)
{
	DIR *listing = folder_has(directory, name) ? opendir(directory) : NULL;
	bool found = false;

	for (const struct dirent *entry; listing && !found && (entry = readdir(listing));)
		found = !strcmp(entry->d_name, name);
	if (listing)
		closedir(listing);
	return found;
}

/* Finalising would delete these. */
static int check_free(const char *directory, struct error *error)
{
	static const char *const names[] = { ARCHIVE_NAME,
		                             (ARCHIVE_NAME ".def"),
		                             (SPOOL_FOLDER SPOOL_KEPT_SUFFIX),
		                             SPOOL_FOLDER,
		                             (SPOOL_FOLDER RETIRED_SUFFIX),
		                             REPLACED_FOLDER,
		                             REPLACED_ANCHOR,
		                             ARCHIVE_DRAFT };

	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (is_listed(directory, names[i]) && !is_trace(directory))
			return error_set(error,
			                 "%s is no trace, and its '%s' is in the way; name another "
			                 "directory with -o",
			                 directory, names[i]);
	return 0;
}

/*
 * A host may remember a directory that another has just deleted, and so refuse to make it. A rename
 * gets past that memory.
 */
static int make_staged(const char *directory, const char *staged)
{
	int refusal = mkdir(directory, 0777) ? errno : 0;
	char *beside;

	if (!mkdir(staged, 0777))
		return 0;
	if (errno != ENOENT)
		return errno;
	if (refusal != EEXIST)
		return refusal ?: ENOENT;
	beside = mem_format("%s%s", directory, file_name(staged));
	if (!mkdir(beside, 0777) && rename(beside, directory))
		rmdir(beside);
	free(beside);
	return mkdir(staged, 0777) ? errno : 0;
}

static int fill_run(const struct recording *recording, const char *run)
{
	char *job = mem_format("%s/" SPOOL_JOB_FILE, run);
	char *text = mem_format("%s %" PRIu64, recording->id, clock_ns(CLOCK_REALTIME));
	int cause = folder_make(run) ?: file_create(job, text, strlen(text));

	if (!cause)
		cause = folder_create_once(run, id_file(recording).name);
	if (!cause && recording->force)
		cause = folder_create_once(run, RUN_REPLACES_FILE);
	free(text);
	free(job);
	return cause;
}

/* A run's folder appears with its job file or not at all. Each returns 0 or an errno. */
static int begin_spool(const struct recording *recording, const char *directory, const char *staged)
{
	char *spool = mem_format("%s/" SPOOL_FOLDER, directory);
	char *top = mem_format("%s/" SPOOL_FOLDER, staged),
	     *own = numbered_run(recording, staged, 1);
	int cause = recording->is_rank
	                    ? fill_run(recording, own) ?: folder_create_once(top, SPOOL_JOB_FILE)
	                    : fill_run(recording, top);

	if (!cause && !recording->force && is_trace(directory))
		cause = EEXIST;
	if (!cause && rename(top, spool))
		cause = errno;
	free(own);
	free(top);
	free(spool);
	return cause;
}

static int begin_beside(const struct recording *recording, const char *directory,
                        const char *staged, unsigned number)
{
	char *nest = run_own_folder(directory, ""),
	     *run = numbered_run(recording, directory, number);
	int cause = fill_run(recording, staged);

	mkdir(nest, 0777);
	if (!cause && folder_entry_type(directory, SPOOL_FOLDER "/" SPOOL_RUNS) == S_IFLNK)
		cause = ELOOP;
	if (!cause && rename(staged, run))
		cause = errno;
	free(run);
	free(nest);
	return cause;
}

static bool has_spool_folder(const char *directory)
{
	return folder_entry_type(directory, SPOOL_FOLDER) == S_IFDIR &&
	       is_listed(directory, SPOOL_FOLDER);
}

/* Gives CLAIM_ABSENT when the run may now be there, and then `cause` says why it may not. */
static enum claim begin(const struct recording *recording, const char *directory, unsigned number,
                        int *cause, struct error *error)
{
	char *staged = mem_format("%s/.spool.%s.%d", directory, host_name(), getpid());
	enum claim claim = CLAIM_ABSENT;

	if (!(*cause = make_staged(directory, staged))) {
		if (check_free(directory, error))
			claim = CLAIM_FAILED;
		else if (!recording->force || !has_spool_folder(directory))
			*cause = begin_spool(recording, directory, staged);
		else if (is_in_use(recording, directory))
			claim = CLAIM_TAKEN;
		else
			*cause = begin_beside(recording, directory, staged, number);
		if (claim == CLAIM_ABSENT && !*cause && recording->force)
			replaced_hide(directory);
		folder_remove(staged);
	}
	free(staged);
	return claim;
}

enum claim claim_directory(struct recording *recording, const char *directory, struct error *error)
{
	enum claim outcome = CLAIM_ABSENT;
	int cause = 0;

	for (int attempt = 0;; attempt++) {
		/* Asked first, as another rank may be making it ours. */
		bool taken = outcome == CLAIM_TAKEN || (!recording->force && is_trace(directory));
		unsigned number;
		enum claim claim = join_numbered(recording, directory, &number);

		if (claim != CLAIM_ABSENT)
			return claim;
		if (taken)
			return CLAIM_TAKEN;
		if (outcome == CLAIM_FAILED)
			return outcome;
		if (attempt == ATTEMPTS)
			break;
		outcome = begin(recording, directory, number, &cause, error);
	}
	return error_set(error, "cannot write the trace %s: %s; name a writable directory with -o",
	                 directory, strerror(cause ?: EEXIST));
}
