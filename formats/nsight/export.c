/* A report's format is not public, so the program that wrote it has to export it. */
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "formats/base/text.h"
#include "formats/nsight/nsight.h"

/* Its messages name the temporary files, and its progress bar goes to stdout. */
static int run_quietly(char **arguments, int *status)
{
	posix_spawn_file_actions_t actions;
	pid_t child;
	int failure;

	posix_spawn_file_actions_init(&actions);
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		posix_spawn_file_actions_addopen(&actions, fd, "/dev/null", O_RDWR, 0);
	failure = posix_spawnp(&child, arguments[0], &actions, NULL, arguments, environ);
	posix_spawn_file_actions_destroy(&actions);
	while (!failure && waitpid(child, status, 0) < 0 && errno == EINTR)
		continue;
	return failure;
}

int nsight_export(const char *report, const char *name, const char *database, struct error *error)
{
	char *arguments[] = { "nsys",     "export",         "--type",       "sqlite",
		              "--output", (char *)database, (char *)report, NULL };
	char *word = text_shell_path(name);
	int status = 0, failure = run_quietly(arguments, &status);

	if (failure)
		error_format(error,
		             "%s is a report of Nsight Systems, and nsys %s%s; where it works, "
		             "run: nsys export --type sqlite %s",
		             name, failure == ENOENT ? "is not on the PATH" : "did not start: ",
		             failure == ENOENT ? "" : strerror(failure), word);
	else if (status || access(database, R_OK))
		failure = error_set(
			error,
			"nsys could not export %s, which may be damaged or from a newer version; "
			"to see why, run: nsys export --type sqlite %s",
			name, word);
	else
		say("exported %s for this command; to keep that, run: nsys export --type sqlite %s",
		    name, word);
	free(word);
	return failure ? -1 : 0;
}
