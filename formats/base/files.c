#include "formats/base/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "formats/base/memory.h"
#include "formats/base/text.h"

int file_write_all(int fd, const void *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t written = write(fd, (const char *)data + done, size - done);

		if (written >= 0)
			done += written;
		else if (errno == EAGAIN) /* launchers hand out non-blocking pipes */
			poll(&(struct pollfd){ .fd = fd, .events = POLLOUT }, 1, -1);
		else if (errno != EINTR)
			return errno;
	}
	return 0;
}

int file_create(const char *path, const void *data, size_t size)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666), failure;

	if (fd < 0)
		return errno;
	failure = file_write_all(fd, data, size);
	close(fd);
	return failure;
}

int file_read_at(int fd, void *data, size_t size, uint64_t offset)
{
	for (size_t done = 0; done < size;) {
		ssize_t got = pread(fd, (char *)data + done, size - done, offset + done);

		if (got > 0)
			done += got;
		else if (!got || errno != EINTR)
			return got ? errno : EIO;
	}
	return 0;
}

const char *scratch_folder(void)
{
	const char *folder = getenv("TMPDIR");

	return folder && *folder ? folder : "/tmp";
}

int scratch_error(int failure, struct error *error)
{
	return error_set(error, "cannot use a scratch file in %s: %s; set TMPDIR to another folder",
	                 scratch_folder(), strerror(failure));
}

char *installation_path(const char *relative)
{
	char *command = realpath("/proc/self/exe", NULL);
	char *path = mem_format("%s/%s", command ? dirname(dirname(command)) : ".", relative);

	free(command);
	return path;
}

void descriptors_close_from(int first)
{
	DIR *listing = opendir("/proc/self/fd");
	const struct dirent *entry;

	if (!listing) {
		for (long fd = first, limit = sysconf(_SC_OPEN_MAX); fd < limit; fd++)
			close((int)fd);
		return;
	}
	while ((entry = readdir(listing))) {
		long fd = strtol(entry->d_name, NULL, 10);

		if (*entry->d_name != '.' && fd >= first && fd != dirfd(listing))
			close((int)fd);
	}
	closedir(listing);
}

int scratch_open(int *fd)
{
	return scratch_open_in(scratch_folder(), fd);
}

int scratch_open_in(const char *folder, int *fd)
{
	char *path = mem_format("%s/accprof-XXXXXX", folder);
	int failure = 0;

	*fd = mkostemp(path, O_CLOEXEC);
	if (*fd < 0 || unlink(path))
		failure = errno;
	free(path);
	return failure;
}

bool files_are_same(const char *a, const char *b)
{
	struct stat first, second;

	return !stat(a, &first) && !stat(b, &second) && S_ISREG(first.st_mode) &&
	       first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

bool path_lies_in(const char *path, const char *folder)
{
	char *inner = realpath(path, NULL), *outer = realpath(folder, NULL);
	bool inside = inner && outer && starts_with(inner, outer) &&
	              (!outer[1] || inner[strlen(outer)] == '/');

	free(inner);
	free(outer);
	return inside;
}

bool link_leads_out(const char *path, const char *folder)
{
	struct stat status;

	return !lstat(path, &status) && S_ISLNK(status.st_mode) && !path_lies_in(path, folder);
}
