#include "formats/base/folders.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "formats/base/files.h"
#include "formats/base/memory.h"
#include "formats/base/text.h"

enum { OPEN_FOLDERS = 8, COPY_STEP = 1 << 30 };

mode_t folder_entry_type(const char *folder, const char *name)
{
	char *path = mem_format("%s/%s", folder, name);
	struct stat status;
	mode_t type = lstat(path, &status) ? 0 : status.st_mode & S_IFMT;

	free(path);
	return type;
}

bool folder_has_file_now(const char *folder, const char *name)
{
	char *path = mem_format("%s/%s", folder, name);
	int file = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	bool found = file >= 0 ? !close(file) : errno == ELOOP;

	free(path);
	return found;
}

int folder_create_once(const char *folder, const char *name)
{
	char *path = mem_format("%s/%s", folder, name);
	int failure = file_create(path, "", 0);

	free(path);
	/* SFTP, for one, has no EEXIST to give. */
	return failure && folder_has(folder, name) ? EEXIST : failure;
}

void folder_refresh(const char *folder)
{
	folder_create_once(folder, ".refresh");
	folder_remove_entry(folder, ".refresh");
}

bool subfolder_has_suffix(const char *folder, const char *subfolder, const char *suffix)
{
	char *path = mem_format("%s/%s", folder, subfolder);
	DIR *listing = opendir(path);
	bool found = false;

	for (struct dirent *entry; listing && !found && (entry = readdir(listing));)
		found = text_ends_with(entry->d_name, suffix);
	if (listing)
		closedir(listing);
	free(path);
	return found;
}

static int make_one(const char *path)
{
	return mkdir(path, 0777) && errno != EEXIST ? errno : 0;
}

int folder_make(const char *path)
{
	int failure = make_one(path);
	const char *slash = strrchr(path, '/');
	char *parent;

	if (failure != ENOENT || !slash || slash == path)
		return failure;
	parent = mem_strndup(path, slash - path);
	failure = folder_make(parent);
	free(parent);
	return failure ? failure : make_one(path);
}

static int remove_one(const char *path, const struct stat *status, int type, struct FTW *place)
{
	return remove(path) && errno != ENOENT ? errno : 0;
}

int folder_remove(const char *path)
{
	int failure = nftw(path, remove_one, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);

	if (failure < 0)
		return errno == ENOENT ? 0 : errno;
	return failure;
}

int folder_remove_entry(const char *folder, const char *name)
{
	char *path = mem_format("%s/%s", folder, name);
	int failure = folder_remove(path);

	free(path);
	return failure;
}

/* Not O_APPEND, which sendfile refuses. */
static int copy_to(int source, const char *path, int flags)
{
	int target = open(path, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC | flags, 0666), failure;
	ssize_t copied;

	if (target < 0)
		return errno;
	lseek(target, 0, SEEK_END);
	while ((copied = sendfile(target, source, NULL, COPY_STEP)) > 0)
		continue;
	failure = copied < 0 ? errno : 0;
	return close(target) && !failure ? errno : failure;
}

static int copy_file(const char *from, const char *to, int flags)
{
	int source = open(from, O_RDONLY | O_CLOEXEC), failure;

	if (source < 0)
		return errno;
	failure = copy_to(source, to, flags);
	close(source);
	return failure;
}

int file_append(const char *from, const char *to)
{
	return copy_file(from, to, 0);
}

int file_link_or_copy(const char *from, const char *to)
{
	return link(from, to) ? copy_file(from, to, O_EXCL) : 0;
}

static int copy_tree(const char *from, const char *to)
{
	struct stat status;
	DIR *listing;
	int failure;

	if (lstat(from, &status))
		return errno;
	if (!S_ISDIR(status.st_mode))
		return S_ISREG(status.st_mode) ? copy_file(from, to, O_EXCL) : ELOOP;
	if (!(listing = opendir(from)))
		return errno;
	failure = make_one(to);
	for (const struct dirent *entry; !failure && (entry = readdir(listing));) {
		char *source = mem_format("%s/%s", from, entry->d_name);
		char *target = mem_format("%s/%s", to, entry->d_name);

		if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
			failure = copy_tree(source, target);
		free(source);
		free(target);
	}
	closedir(listing);
	return failure;
}

int folder_copy(const char *from, const char *to)
{
	char *staged = mem_format("%s.copy", to);
	int failure = folder_remove(staged) ?: copy_tree(from, staged);

	if (!failure && rename(staged, to))
		failure = errno;
	folder_remove(staged);
	free(staged);
	return failure;
}

int folder_move(const char *from, const char *to)
{
	int failure = folder_remove(to);

	if (failure || !rename(from, to))
		return failure;
	return errno == EXDEV ? folder_copy(from, to) ?: folder_remove(from) : errno;
}
