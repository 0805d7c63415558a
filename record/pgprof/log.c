#include "record/pgprof/log.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "formats/base/files.h"
#include "formats/base/vec.h"
#include "record/common/environment.h"

static int log_file = STDERR_FILENO;

static int open_named(const struct expanded_name *name, const struct recording *recording,
                      struct error *error)
{
	/* Ranks that share a log append to it, and the first empties it. */
	bool empties = !recording->is_rank || name->per_rank || !recording->place.rank;
	char *absolute;

	log_file = open(name->text,
	                O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | (empties ? O_TRUNC : 0), 0666);
	if (log_file < 0)
		return error_set(error, "cannot write the log %s: %s", name->text, strerror(errno));
	absolute = realpath(name->text, NULL);
	setenv(ENV_LOG, absolute ? absolute : name->text, 1);
	free(absolute);
	return 0;
}

int log_open(const char *pattern, const struct recording *recording, bool *per_rank,
             struct error *error)
{
	struct expanded_name name = { 0 };
	int result = 0;

	if (!strcmp(pattern, "%1")) {
		log_file = STDOUT_FILENO;
		setenv(ENV_LOG, "/dev/stdout", 1);
	} else if (strcmp(pattern, "%2") != 0) {
		result = name_expand(pattern, &name, error) ? -1
		                                            : open_named(&name, recording, error);
	}
	*per_rank = name.per_rank;
	free(name.text);
	return result;
}

/* Returns 0 or an errno. */
static int copy_out(int from, int to)
{
	off_t size = lseek(from, 0, SEEK_END);
	void *bytes = size > 0 ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, from, 0) : NULL;
	int cause;

	if (!bytes || bytes == MAP_FAILED)
		return bytes ? errno : 0;
	cause = file_write_all(to, bytes, size);
	munmap(bytes, size);
	return cause;
}

/* Returns 0 or an errno. */
static int run_converter(const char *const *words, int output, int messages, int *status)
{
	char *converter = installation_path("bin/accconvert");
	VEC(char *) command = { 0 };
	posix_spawn_file_actions_t actions;
	pid_t child;
	int cause;

	vec_push(&command, converter);
	do
		vec_push(&command, (char *)*words);
	while (*words++);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
	posix_spawn_file_actions_adddup2(&actions, messages, STDERR_FILENO);
	signal(SIGCHLD, SIG_DFL);
	cause = posix_spawn(&child, converter, &actions, NULL, command.items, environ);
	if (!cause && waitpid(child, status, 0) < 0)
		cause = errno;
	posix_spawn_file_actions_destroy(&actions);
	vec_free(&command);
	free(converter);
	return cause;
}

int log_conversion(const char *const *words, bool show_warnings, struct error *error)
{
	int output = memfd_create("printout", MFD_CLOEXEC);
	int messages = memfd_create("messages", MFD_CLOEXEC);
	int status = 0, result = 0;
	int cause = output < 0 || messages < 0 ? errno
	                                       : run_converter(words, output, messages, &status);

	if (cause)
		result = error_set(error, "cannot run accconvert: %s", strerror(cause));
	else if (status)
		result = error_set(error, "nothing was printed, since accconvert --to %s failed",
		                   words[1]);
	else if ((cause = copy_out(output, log_file)))
		result = error_set(error, "cannot write the printout: %s", strerror(cause));
	if (status || show_warnings)
		copy_out(messages, STDERR_FILENO);
	close(output);
	close(messages);
	return result;
}
