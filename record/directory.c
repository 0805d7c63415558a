#include "record/directory.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <libgen.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "formats/base/files.h"
#include "formats/base/folders.h"
#include "formats/base/memory.h"
#include "formats/otf2/writer.h"
#include "formats/spool/spool.h"
#include "record/common/program.h"
#include "record/common/system_call.h"
#include "record/finalise/finalise.h"
#include "record/finalise/folder.h"
#include "record/finalise/replaced.h"

#define SUFFIX ".accprof"
#define JOB_PATH SPOOL_FOLDER "/" JOB_FILE
/* With the rank appended: who has joined the run. */
#define JOINED_FILE SPOOL_FOLDER "/joined."

#define LOCK_FOLDER ".accprof.lock"

enum { LOCK_TRIES = 1000, LOCK_PAUSE_US = 5000, TOKEN_MAX = 1024 };

struct claim {
	struct recording *recording;
	char *token;
};

/* Finalising deletes these. With -f, the first may be the trace that another rank has set aside. */
static const char *const working_folders[] = { REPLACED_FOLDER, ARCHIVE_DRAFT,
	                                       (SPOOL_FOLDER RETIRED_SUFFIX), NULL };

/* Open and locked from joining a run until its program has ended. */
static int job_file = -1;

static bool is_trace(const char *directory)
{
	return folder_has(directory, ARCHIVE_ANCHOR) || folder_has(directory, JOB_PATH);
}

static bool belongs_to_job(const struct claim *claim, const char *directory)
{
	char *path = mem_format("%s/" JOB_PATH, directory), token[TOKEN_MAX];
	bool same = system_read_text(path, token, sizeof(token)) >= 0 &&
	            !strncmp(token, claim->token, sizeof(token) - 1);

	free(path);
	return same;
}

static void lock_job(const char *directory)
{
	char *path = mem_format("%s/" JOB_PATH, directory);

	job_file = open(path, O_RDONLY | O_CLOEXEC);
	if (job_file >= 0)
		flock(job_file, LOCK_SH);
	free(path);
}

/* A rank joins once, so a second run is told apart even where the launcher names no job. */
static bool join(const struct claim *claim, const char *directory)
{
	char *path = mem_format("%s/" JOINED_FILE "%u", directory, claim->recording->place.rank);
	bool joined = belongs_to_job(claim, directory) && file_create(path, "", 0) != EEXIST;

	free(path);
	if (!joined)
		return false;
	claim->recording->directory = mem_strdup(directory);
	lock_job(directory);
	return true;
}

/* The folder appears with its job file or not at all. Returns 0 or an errno. */
static int create_spool_folder(const struct claim *claim, const char *directory)
{
	char *name = mem_format(".spool.%u.%d", claim->recording->place.rank, getpid());
	char *staged = mem_format("%s/%s", directory, name),
	     *job = mem_format("%s/" JOB_FILE, staged);
	char *final = mem_format("%s/" SPOOL_FOLDER, directory);
	int cause = (mkdir(directory, 0777) && errno != EEXIST) || mkdir(staged, 0777) ? errno : 0;

	if (!cause)
		cause = file_create(job, claim->token, strlen(claim->token));
	if (!cause && rename(staged, final))
		cause = errno == ENOTEMPTY ? 0 : errno; /* another rank was first */
	folder_remove(staged);
	free(name);
	free(staged);
	free(job);
	free(final);
	return cause;
}

static int check_free(const char *directory, const char *const *names, struct error *error)
{
	for (; *names; names++)
		if (folder_has(directory, *names) && !is_trace(directory))
			return error_set(error,
			                 "%s is no trace, and its '%s' is in the way; name another "
			                 "directory with -o",
			                 directory, *names);
	return 0;
}

/* Returns 0, 1 if the directory is another run's, or -1. */
static int try_directory(const struct claim *claim, const char *directory, struct error *error)
{
	bool taken = is_trace(directory); /* asked first: another rank may be making ours */
	int cause;

	if (join(claim, directory))
		return 0;
	if (taken) {
		if (!claim->recording->force || trace_is_in_use(directory))
			return 1;
		if ((cause = replaced_set_aside(directory)))
			return error_set(error, "cannot replace %s: %s; name another trace with -o",
			                 directory, strerror(cause));
	}
	if (check_free(directory, trace_entries, error) ||
	    (!taken && check_free(directory, working_folders + claim->recording->force, error)))
		return -1;
	if ((cause = create_spool_folder(claim, directory))) {
		if (taken)
			replaced_restore(directory);
		return error_set(error,
		                 "cannot write the trace %s: %s; name a writable directory with -o",
		                 directory, strerror(cause));
	}
	return join(claim, directory) ? 0 : 1;
}

/* The ranks of one job may run different programs, and so would choose different names. */
static bool join_any(const struct claim *claim)
{
	bool joined = false;
	glob_t found;

	if (!claim->recording->is_rank || glob("*" SUFFIX, 0, NULL, &found))
		return false;
	for (size_t i = 0; !joined && i < found.gl_pathc; i++)
		joined = join(claim, found.gl_pathv[i]);
	globfree(&found);
	return joined;
}

static int claim_default(const struct claim *claim, struct error *error)
{
	const char *name = program_name(claim->recording->command);
	int result = !join_any(claim);

	for (unsigned number = 1; result > 0; number++) {
		char *directory = number == 1 ? mem_format("%s" SUFFIX, name)
		                              : mem_format("%s.%u" SUFFIX, name, number);
		struct stat status;

		if (lstat(directory, &status) || S_ISDIR(status.st_mode))
			result = try_directory(claim, directory, error);
		free(directory);
	}
	return result;
}

static int claim_named(const struct claim *claim, const char *directory, struct error *error)
{
	int result = try_directory(claim, directory, error);

	if (result > 0 && claim->recording->force)
		return error_set(error,
		                 "%s is still being written by another run; let that end, or name "
		                 "another trace with -o",
		                 directory);
	if (result > 0)
		return error_set(
			error,
			"%s holds a trace already; replace it with -f, or name another with -o",
			directory);
	return result;
}

static bool join_chosen(const struct claim *claim)
{
	const char *output = claim->recording->output;

	return output ? join(claim, output) : join_any(claim);
}

static int claim_chosen(const struct claim *claim, struct error *error)
{
	const char *output = claim->recording->output;

	return output ? claim_named(claim, output, error) : claim_default(claim, error);
}

/*
 * One process at a time makes or replaces the trace, and other ranks join it. The lock is a folder,
 * since flock on a directory does not reach other nodes. One that stays for seconds was left by a
 * kill.
 */
static int claim_in_turn(const struct claim *claim, struct error *error)
{
	char *copy = mem_strdup(claim->recording->output ?: ".");
	char *lock = mem_format("%s/" LOCK_FOLDER, dirname(copy));
	bool joined;
	int result = 0;

	for (int tries = 0; !(joined = join_chosen(claim)) && tries < LOCK_TRIES; tries++) {
		if (!mkdir(lock, 0777) || errno != EEXIST)
			break;
		usleep(LOCK_PAUSE_US);
	}
	if (!joined) {
		result = claim_chosen(claim, error);
		rmdir(lock);
	}
	free(lock);
	free(copy);
	return result;
}

int directory_claim(struct recording *recording, struct error *error)
{
	struct claim claim = { recording, job_token(recording) };
	int result = recording->is_rank || recording->force ? claim_in_turn(&claim, error)
	                                                    : claim_chosen(&claim, error);

	free(claim.token);
	return result;
}

void directory_release(void)
{
	if (job_file >= 0)
		close(job_file);
	job_file = -1;
}

void directory_abandon(const char *directory)
{
	if (folder_has(directory, REPLACED_FOLDER))
		say("%s is still the earlier trace", directory);
	replaced_restore(directory);
	rmdir(directory);
}
