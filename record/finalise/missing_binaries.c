#include "record/finalise/missing_binaries.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "formats/base/files.h"
#include "formats/base/text.h"
#include "formats/spool/spool.h"

/* A list is a series of these. */
struct missing_binary {
	struct file_identity identity;
	char path[PATH_MAX];
};

typedef VEC(struct missing_binary) binary_list;

static void add_binary(void *user, const char *path, const struct file_identity *identity)
{
	binary_list *list = user;

	vec_push(list, (struct missing_binary){ .identity = *identity });
	strncpy(vec_last(list)->path, path, PATH_MAX - 1);
}

int missing_binaries_save(const struct symbols *symbols, const char *spool, struct error *error)
{
	char *path = mem_format("%s" SPOOL_MISSING_SUFFIX, spool);
	binary_list list = { 0 };
	int cause = 0;

	symbols_each_missing(symbols, add_binary, &list);
	unlink(path);
	if (list.count)
		cause = file_create(path, list.items, list.count * sizeof(*list.items));
	if (cause)
		error_format(error, "cannot write %s: %s", path, strerror(cause));
	vec_free(&list);
	free(path);
	return cause ? -1 : 0;
}

bool missing_binaries_listed(const char *spool)
{
	char *path = mem_format("%s" SPOOL_MISSING_SUFFIX, spool);
	bool found = !access(path, F_OK);

	free(path);
	return found;
}

static bool any_is_back(int folder, const char *name)
{
	int fd = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	struct missing_binary binary;
	bool back = false;

	if (fd < 0)
		return false;
	while (!back && read(fd, &binary, sizeof(binary)) == sizeof(binary) &&
	       binary.identity.build_id_size <= sizeof(binary.identity.build_id)) {
		binary.path[PATH_MAX - 1] = '\0';
		back = symbols_file_is_there(binary.path, &binary.identity);
	}
	close(fd);
	return back;
}

bool missing_binaries_restored(const char *folder)
{
	DIR *listing = opendir(folder);
	const struct dirent *entry;
	bool back = false;

	if (!listing)
		return false;
	while (!back && (entry = readdir(listing)))
		back = text_ends_with(entry->d_name, SPOOL_MISSING_SUFFIX) &&
		       any_is_back(dirfd(listing), entry->d_name);
	closedir(listing);
	return back;
}
