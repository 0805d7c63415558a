#include "record/finalise/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "formats/base/memory.h"
#include "formats/base/text.h"
#include "formats/spool/spool.h"
#include "record/finalise/missing_binaries.h"
#include "record/finalise/own_code.h"

/* A marker is an empty file, done.RANK.STATUS: it appears whole, and needs no block of the disk. */
#define MARKER_PREFIX "done."
#define OPEN_FOLDERS_MAX 8

struct markers {
	unsigned count, failed_rank;
	int wait_status;
};

struct spool_folder folder_of(const char *trace)
{
	return (struct spool_folder){ trace, mem_format("%s/" SPOOL_FOLDER, trace), -1 };
}

void folder_close(struct spool_folder *folder)
{
	folder_unlock(folder);
	free(folder->path);
}

static int open_inside(const struct spool_folder *folder, const char *name, int flags)
{
	char *path = mem_format("%s/%s", folder->path, name);
	int fd = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC | flags, 0666),
	    failure = errno;

	free(path);
	errno = failure;
	return fd;
}

static int cannot_write(const struct spool_folder *folder, struct error *error)
{
	if (errno == EACCES || errno == EROFS || errno == EPERM)
		return error_set(
			error,
			"%s is not finalised yet and is read-only; copy it to a place where "
			"you can write",
			folder->trace);
	return error_set(error, "cannot write in %s: %s", folder->path, strerror(errno));
}

/* Where a file system has no locks, at least only one rank makes the archive. */
static bool claim_without_lock(const struct spool_folder *folder, enum folder_claim claim)
{
	int fd;

	if (claim != CLAIM_WHOLE_IF_FREE)
		return true;
	fd = open_inside(folder, "claimed", O_EXCL);
	return fd >= 0 && close(fd) == 0;
}

int folder_lock(struct spool_folder *folder, enum folder_claim claim, struct error *error)
{
	static const int operations[] = { LOCK_SH, LOCK_EX, LOCK_EX | LOCK_NB };
	int status;

	folder->lock = open_inside(folder, "lock", 0);
	if (folder->lock < 0)
		return errno == ENOENT ? 0 : cannot_write(folder, error);
	while ((status = flock(folder->lock, operations[claim])) != 0 && errno == EINTR)
		continue;
	if (status != 0 && (errno == EWOULDBLOCK || !claim_without_lock(folder, claim)))
		return 0;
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
	int fd = open(path, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	bool locked = fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK;

	if (fd >= 0)
		close(fd);
	free(path);
	return locked;
}

bool folder_has_recorder(const struct spool_folder *folder)
{
	return is_locked(folder, JOB_FILE);
}

bool folder_has_finaliser(const struct spool_folder *folder)
{
	return is_locked(folder, "lock");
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

int folder_check_links(const struct spool_folder *folder, struct error *error)
{
	if (nftw(folder->path, find_odd_entry, OPEN_FOLDERS_MAX, FTW_PHYS) <= 0)
		return 0;
	return error_set(
		error,
		"%s is a link or a special file, which accrecord never makes; remove it, or "
		"put a copy of what it leads to in its place",
		odd_entry);
}

void folder_revive(const struct spool_folder *folder)
{
	char *kept = mem_format("%s" SPOOL_KEPT_SUFFIX, folder->path);
	struct stat status;

	if (!lstat(kept, &status) && S_ISDIR(status.st_mode) && missing_binaries_restored(kept))
		rename(kept, folder->path);
	free(kept);
}

/* A launcher ends the other ranks with these signals when one has failed. */
static bool was_told_to_end(int wait_status)
{
	return WIFSIGNALED(wait_status) &&
	       (WTERMSIG(wait_status) == SIGTERM || WTERMSIG(wait_status) == SIGKILL);
}

static bool tells_more(unsigned rank, int wait_status, const struct markers *so_far)
{
	bool told = was_told_to_end(wait_status);

	if (!so_far->wait_status)
		return true;
	return told == was_told_to_end(so_far->wait_status) ? rank < so_far->failed_rank : !told;
}

static struct markers read_markers(const struct spool_folder *folder)
{
	struct markers markers = { 0 };
	DIR *listing = opendir(folder->path);
	const struct dirent *entry;

	while (listing && (entry = readdir(listing))) {
		unsigned rank;
		int wait_status;

		if (sscanf(entry->d_name, MARKER_PREFIX "%u.%d", &rank, &wait_status) != 2)
			continue;
		markers.count++;
		if (wait_status && tells_more(rank, wait_status, &markers)) {
			markers.failed_rank = rank;
			markers.wait_status = wait_status;
		}
	}
	if (listing)
		closedir(listing);
	return markers;
}

int folder_mark_done(const struct spool_folder *folder, unsigned rank, unsigned ranks,
                     int wait_status, struct error *error)
{
	char name[64];
	int fd;

	snprintf(name, sizeof(name), MARKER_PREFIX "%u.%d", rank, wait_status);
	fd = open_inside(folder, name, 0);
	if (fd < 0)
		return errno == ENOENT ? 0 : cannot_write(folder, error);
	close(fd);
	return ranks && read_markers(folder).count >= ranks;
}

bool folder_wait_status(const struct spool_folder *folder, unsigned ranks, int *wait_status)
{
	struct markers markers = read_markers(folder);

	*wait_status = markers.wait_status;
	return markers.wait_status || (ranks && markers.count >= ranks);
}

static int remove_any(const char *path, const struct stat *status, int type, struct FTW *place)
{
	remove(path);
	return 0;
}

static int remove_unless_recorded(const char *path, const struct stat *status, int type,
                                  struct FTW *place)
{
	if (!text_ends_with(path, SPOOL_SUFFIX) && !text_ends_with(path, SPOOL_LOG_SUFFIX) &&
	    !text_ends_with(path, SPOOL_MISSING_SUFFIX) &&
	    !starts_with(path + place->base, MARKER_PREFIX) &&
	    !starts_with(path + place->base, OWN_CODE_FILE))
		remove(path);
	return 0;
}

int folder_retire(struct spool_folder *folder, bool keep, struct error *error)
{
	char *retired = mem_format("%s%s", folder->path, keep ? SPOOL_KEPT_SUFFIX : RETIRED_SUFFIX);
	int status = 0;

	nftw(retired, remove_any, OPEN_FOLDERS_MAX, FTW_DEPTH | FTW_PHYS);
	if (rename(folder->path, retired) != 0) {
		status = error_set(error, "cannot remove %s: %s", folder->path, strerror(errno));
	} else {
		/* NFS cannot remove a folder that holds an open file. */
		folder_unlock(folder);
		nftw(retired, keep ? remove_unless_recorded : remove_any, OPEN_FOLDERS_MAX,
		     FTW_DEPTH | FTW_PHYS);
	}
	free(retired);
	return status;
}
