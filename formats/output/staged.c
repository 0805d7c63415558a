#include "formats/output/staged.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "formats/base/default_name.h"
#include "formats/base/memory.h"

enum { LINKS_MAX = 40 };

struct staged_file {
	struct staged_file *next;
	char *path, *temporary;
	int fd;
	bool nameless;

	/* For a default name; `path` is then its stem. */
	const char *suffix;
	char **chosen;
};

static struct staged_file *_Atomic unfinished;

/* Signal-safe. */
static void remove_unfinished(void)
{
	for (struct staged_file *file = unfinished; file; file = file->next)
		unlink(file->temporary);
}

static void on_fatal_signal(int number)
{
	remove_unfinished();
	raise(number);
}

static void guard_against_ending(void)
{
	static const int signals[] = {
		SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPIPE, SIGXCPU, SIGABRT
	};
	static bool guarded;
	struct sigaction action = { .sa_handler = on_fatal_signal, .sa_flags = SA_RESETHAND }, old;

	if (guarded)
		return;
	guarded = true;
	atexit(remove_unfinished);
	for (size_t i = 0; i < COUNT_OF(signals); i++)
		if (!sigaction(signals[i], NULL, &old) && old.sa_handler == SIG_DFL)
			sigaction(signals[i], &action, NULL);
}

static char *sibling(const char *path, const char *name)
{
	const char *slash = strrchr(path, '/');

	return mem_format("%.*s%s", slash ? (int)(slash + 1 - path) : 0, path, name);
}

/* Unlike realpath(), this also follows a link whose target does not exist yet. */
static char *follow_links(const char *start)
{
	char *path = mem_strdup(start), target[PATH_MAX];

	for (int links = 0; links < LINKS_MAX; links++) {
		ssize_t length = readlink(path, target, sizeof(target) - 1);
		char *next;

		if (length < 0)
			break;
		target[length] = '\0';
		next = target[0] == '/' ? mem_strdup(target) : sibling(path, target);
		free(path);
		path = next;
	}
	return path;
}

static char *temporary_name(const char *path)
{
	unsigned long long salt;
	char name[64];

	if (getrandom(&salt, sizeof(salt), GRND_NONBLOCK) < 0)
		salt = getpid();
	snprintf(name, sizeof(name), ".accprof-%llx.part", salt);
	return sibling(path, name);
}

static int open_nameless(const char *path)
{
	char *folder = sibling(path, ".");
	bool can_link = !access("/proc/self/fd", X_OK);
	int fd = can_link ? open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666) : -1;

	free(folder);
	return fd;
}

static int open_staged(struct staged_file *file)
{
	struct stat old;
	bool replaces = !file->suffix && !stat(file->path, &old);

	if (!file->suffix &&
	    (replaces ? access(file->path, W_OK) : errno != ENOENT || !*file->path))
		return -1;
	file->fd = open_nameless(file->path);
	file->nameless = file->fd >= 0;
	if (!file->nameless)
		file->fd = open(file->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
	if (file->fd >= 0 && replaces)
		fchmod(file->fd, old.st_mode & ACCESSPERMS);
	return file->fd;
}

static int start(struct staged_file *file, struct staged_file **out)
{
	file->fd = -1;
	file->temporary = temporary_name(file->path);
	file->next = unfinished;
	unfinished = file;
	guard_against_ending();
	if (open_staged(file) < 0) {
		int cause = errno;

		staged_discard(file);
		errno = cause;
		return -1;
	}
	*out = file;
	return file->fd;
}

int staged_create(const char *path, struct staged_file **out)
{
	struct staged_file *file = mem_zeroed(1, sizeof(*file));

	file->path = follow_links(path);
	return start(file, out);
}

int staged_create_default(const char *stem, const char *suffix, char **name,
                          struct staged_file **out)
{
	struct staged_file *file = mem_zeroed(1, sizeof(*file));

	*file = (struct staged_file){ .path = mem_strdup(stem), .suffix = suffix, .chosen = name };
	return start(file, out);
}

/* In one step that fails with EEXIST if anything has the name. Returns 0 or an errno. */
static int take_free_name(const char *from, const char *to)
{
	if (!renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE))
		return 0;
	if (errno != EINVAL && errno != ENOSYS)
		return errno;
	return link(from, to) ? errno : 0; /* network file systems lack that flag */
}

/* The file keeps the permissions that the user gave the one before it. */
static int replace_own_file(const char *from, const char *to)
{
	struct stat old;

	if (!lstat(to, &old))
		chmod(from, old.st_mode & ACCESSPERMS);
	return rename(from, to) ? errno : 0;
}

static int take_default_name(struct staged_file *file)
{
	int failure = EEXIST;

	for (unsigned choice = 1; failure == EEXIST; choice++) {
		char *name = default_name(file->path, file->suffix, choice);

		stamp_put(file->temporary, name);
		failure = take_free_name(file->temporary, name);
		if (failure == EEXIST && stamp_holds(name, name))
			failure = replace_own_file(file->temporary, name);
		if (failure)
			free(name);
		else
			*file->chosen = name;
	}
	if (!failure)
		default_name_explain(file->path, file->suffix, *file->chosen);
	return failure;
}

static int publish(struct staged_file *file)
{
	int fd = file->fd;
	char self[64];

	snprintf(self, sizeof(self), "/proc/self/fd/%d", fd);
	if (file->nameless && linkat(AT_FDCWD, self, AT_FDCWD, file->temporary, AT_SYMLINK_FOLLOW))
		return errno;
	file->fd = -1;
	/* A network file system may report a full disk only on closing. */
	if (close(fd))
		return errno;
	if (file->suffix)
		return take_default_name(file);
	return rename(file->temporary, file->path) ? errno : 0;
}

int staged_commit(struct staged_file *file)
{
	int failure = publish(file);

	staged_discard(file);
	return failure;
}

void staged_discard(struct staged_file *file)
{
	if (file->fd >= 0)
		close(file->fd);
	unlink(file->temporary);
	if (unfinished == file)
		unfinished = file->next;
	for (struct staged_file *other = unfinished; other; other = other->next)
		if (other->next == file)
			other->next = file->next;
	free(file->path);
	free(file->temporary);
	free(file);
}
