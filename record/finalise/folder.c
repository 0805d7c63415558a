#include "record/finalise/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "formats/base/folders.h"
#include "formats/base/pool.h"
#include "formats/base/text.h"
#include "formats/spool/spool.h"
#include "record/common/file_lock.h"
#include "record/finalise/endings.h"
#include "record/finalise/missing_binaries.h"
#include "record/finalise/runs.h"

#define LOCK_FILE "lock"
#define OPEN_FOLDERS_MAX 8

int folder_cannot_write(const struct spool_folder *folder, int cause, struct error *error)
{
	if (cause == EACCES || cause == EROFS || cause == EPERM)
		return error_set(
			error,
			"%s is not finalised yet and is read-only; copy it to a place where "
			"you can write",
			folder->trace);
	return error_set(error, "cannot write in %s: %s", folder->path, strerror(cause));
}

/* Where a file system has no locks, it goes on without. */
int folder_lock(struct spool_folder *folder, enum folder_claim claim, struct error *error)
{
	char *path = mem_format("%s/" LOCK_FILE, folder->path);
	int cause;

	folder->lock = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
	cause = errno;
	free(path);
	if (folder->lock < 0)
		return cause == ENOENT ? 0 : folder_cannot_write(folder, cause, error);
	file_lock(folder->lock, claim == CLAIM_WHOLE ? F_WRLCK : F_RDLCK);
	return access(folder->path, F_OK) == 0;
}

void folder_unlock(struct spool_folder *folder)
{
	if (folder->lock >= 0)
		close(folder->lock);
	folder->lock = -1;
}

static bool is_locked(const struct spool_folder *folder, const char *name)
{
	char *path = mem_format("%s/%s", folder->path, name);
	int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	bool locked = fd >= 0 && file_lock_state(fd) == LOCK_IS_HELD;

	if (fd >= 0)
		close(fd);
	free(path);
	return locked;
}

bool folder_has_recorder(const struct spool_folder *folder)
{
	return is_locked(folder, SPOOL_JOB_FILE);
}

bool folder_has_finaliser(const struct spool_folder *folder)
{
	return is_locked(folder, LOCK_FILE);
}

/* nftw() takes no argument for its callback. */
static char odd_entry[PATH_MAX];

static int find_odd_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
	if (type == FTW_NS || S_ISREG(status->st_mode) || S_ISDIR(status->st_mode))
		return 0;
	snprintf(odd_entry, sizeof(odd_entry), "%s", path);
	return 1;
}

int folder_check_links(const char *trace, struct error *error)
{
	char *path = mem_format("%s/" SPOOL_FOLDER, trace);
	int found = nftw(path, find_odd_entry, OPEN_FOLDERS_MAX, FTW_PHYS);

	free(path);
	if (found <= 0)
		return 0;
	return error_set(
		error,
		"%s is a link or a special file, which accrecord never makes; remove it, or "
		"put a copy of what it leads to in its place",
		odd_entry);
}

void folder_revive(const char *trace)
{
	char *path = mem_format("%s/" SPOOL_FOLDER, trace);
	char *kept = mem_format("%s" SPOOL_KEPT_SUFFIX, path);
	struct stat status;

	if (!lstat(kept, &status) && S_ISDIR(status.st_mode) && missing_binaries_restored(kept))
		rename(kept, path);
	free(kept);
	free(path);
}

static bool is_recorded(const char *path)
{
	return text_ends_with(path, SPOOL_SUFFIX) || text_ends_with(path, SPOOL_LOG_SUFFIX) ||
	       text_ends_with(path, SPOOL_MISSING_SUFFIX) ||
	       starts_with(file_name(path), ENDING_PREFIX);
}

static bool note_path(void *paths, const char *path)
{
	pool_id(paths, path);
	return true;
}

int folder_collect(const char *run, const char *to, bool with_parts)
{
	struct pool paths = { 0 };
	int cause = run_walk(run, note_path, &paths);

	vec_each (path, &paths.texts) {
		char *target = mem_format("%s/%s", to, file_name(*path));
		bool is_wanted = is_recorded(*path) ||
		                 (with_parts && text_ends_with(*path, SPOOL_PART_SUFFIX));

		/* The ranks of one host each have a process log, under the same name. */
		if (!cause && is_wanted && strcmp(*path, target) != 0)
			cause = text_ends_with(*path, SPOOL_LOG_SUFFIX)
			                ? file_append(*path, target) ?: folder_remove(*path)
			                : folder_move(*path, target);
		free(target);
	}
	pool_free(&paths);
	return cause;
}

static int remove_unless_recorded(const char *path, const struct stat *status, int type,
                                  struct FTW *place)
{
	if (!is_recorded(path) && strcmp(path + place->base, SPOOL_JOB_FILE) != 0)
		remove(path);
	return 0;
}

static void remove_name_link(const struct spool_folder *folder)
{
	struct stat status;
	struct run run;
	char *link;

	run_read(folder->path, &run);
	link = mem_format("%s/../" RUN_NAME_LINK "%s", folder->trace, run.id);
	if (*run.id && !lstat(link, &status) && S_ISLNK(status.st_mode))
		unlink(link);
	free(link);
}

int folder_retire(struct spool_folder *folder, bool keep, struct error *error)
{
	char *retired = mem_format("%s/" SPOOL_FOLDER "%s", folder->trace,
	                           keep ? SPOOL_KEPT_SUFFIX : RETIRED_SUFFIX);
	int status = 0;

	remove_name_link(folder);
	folder_remove(retired);
	if (rename(folder->path, retired) != 0) {
		status = error_set(error, "cannot remove %s: %s", folder->path, strerror(errno));
	} else {
		/* NFS cannot remove a folder that holds an open file. */
		folder_unlock(folder);
		runs_tidy(folder->trace);
		if (!keep)
			folder_remove(retired);
		else if (!folder_collect(retired, retired, false))
			nftw(retired, remove_unless_recorded, OPEN_FOLDERS_MAX,
			     FTW_DEPTH | FTW_PHYS);
	}
	free(retired);
	return status;
}
