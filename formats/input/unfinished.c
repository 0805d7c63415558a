/* A recording that was killed, or is still running, has spools and no current archive. */
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "formats/base/folders.h"
#include "formats/base/installation.h"
#include "formats/input/locate.h"
#include "formats/otf2/writer.h"
#include "formats/spool/spool.h"

static bool holds(const char *folder, const char *name)
{
	char *path = mem_format("%s/%s", folder, name);
	bool found = !access(path, F_OK);

	free(path);
	return found;
}

/* Spools are kept for a binary that was missing, and it may be back. */
static bool awaits_binaries(const char *folder)
{
	return subfolder_has_suffix(folder, SPOOL_FOLDER SPOOL_KEPT_SUFFIX, SPOOL_MISSING_SUFFIX);
}

/* Reads to the end, and keeps the first line without the command's name. */
static void read_complaint(int fd, struct error *error)
{
	char text[sizeof(error->text)] = "", rest[256];
	size_t length = 0;
	const char *colon;

	for (ssize_t got = 1; got > 0 || (got < 0 && errno == EINTR);) {
		bool room = length + 1 < sizeof(text);

		got = room ? read(fd, text + length, sizeof(text) - 1 - length)
		           : read(fd, rest, sizeof(rest));
		length += room && got > 0 ? got : 0;
	}
	text[strcspn(text, "\n")] = '\0';
	colon = strstr(text, ": ");
	error_format(error, "%s", colon ? colon + 2 : length ? text : "accrecord was killed");
}

static int run_finaliser(char *command, const char *folder, struct error *error)
{
	char *arguments[] = { command, "--finalise", (char *)folder, NULL };
	posix_spawn_file_actions_t actions;
	int complaints[2], failure, status = 0;
	pid_t child;

	if (pipe2(complaints, O_CLOEXEC))
		return error_set(error, "%s", strerror(errno));
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, complaints[1], STDOUT_FILENO);
	posix_spawn_file_actions_adddup2(&actions, complaints[1], STDERR_FILENO);
	failure = posix_spawn(&child, command, &actions, NULL, arguments, environ);
	posix_spawn_file_actions_destroy(&actions);
	close(complaints[1]);
	read_complaint(complaints[0], error);
	close(complaints[0]);
	if (failure)
		return error_set(error, "cannot run %s: %s", command, strerror(failure));
	while (waitpid(child, &status, 0) < 0 && errno == EINTR)
		continue;
	return status ? -1 : 0;
}

int finalise_if_needed(const char *folder, struct error *error)
{
	char *command;
	struct error cause;
	int status;

	if (!holds(folder, SPOOL_FOLDER) && !awaits_binaries(folder))
		return 0;
	command = installation_path("bin/accrecord");
	status = run_finaliser(command, folder, &cause);
	free(command);
	if (!status)
		return 0;
	if (!holds(folder, ARCHIVE_ANCHOR))
		return error_set(error, "cannot finalise %s: %s", folder, cause.text);
	say("using %s as it was last finalised: %s", folder, cause.text);
	return 0;
}
