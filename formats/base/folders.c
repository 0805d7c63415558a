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

static int copy_to(int source, const char *path)
{
	int target = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666), failure;
	ssize_t copied;

	if (target < 0)
		return errno;
	while ((copied = sendfile(target, source, NULL, COPY_STEP)) > 0)
		continue;
	failure = copied < 0 ? errno : 0;
	return close(target) && !failure ? errno : failure;
}

int file_link_or_copy(const char *from, const char *to)
{
	int source, failure;

	if (!link(from, to))
		return 0;
	source = open(from, O_RDONLY | O_CLOEXEC);
	if (source < 0)
		return errno;
	failure = copy_to(source, to);
	close(source);
	return failure;
}
