/* A recording that was killed, or is still running, has spools and no current archive. */
#include <errno.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "formats/base/files.h"
#include "formats/base/folders.h"
#include "formats/input/locate.h"
#include "formats/otf2/writer.h"
#include "formats/spool/spool.h"

/* Spools are kept for a binary that was missing, and it may be back. */
static bool awaits_binaries(const char *folder)
{
	return subfolder_has_suffix(folder, SPOOL_FOLDER SPOOL_KEPT_SUFFIX, SPOOL_MISSING_SUFFIX);
}

/* If accrecord fails, it has said why on the stderr that we share. */
static int run_finaliser(char *command, const char *folder, struct error *error)
{
	char *arguments[] = { command, "--finalise", (char *)folder, NULL };
	pid_t child;
	int status = 0, failure = posix_spawn(&child, command, NULL, NULL, arguments, environ);

	if (failure)
		return error_set(error, "cannot run %s: %s", command, strerror(failure));
	while (waitpid(child, &status, 0) < 0 && errno == EINTR)
		continue;
	if (WIFSIGNALED(status))
		return error_set(error, "accrecord was killed (%s)", strsignal(WTERMSIG(status)));
	return status ? error_set(error, "accrecord failed, for the reason above") : 0;
}

int finalise_if_needed(const char *folder, struct error *error)
{
	char *command;
	struct error cause;
	int status;

	if (!folder_has(folder, SPOOL_FOLDER) && !awaits_binaries(folder))
		return 0;
	command = installation_path("bin/accrecord");
	status = run_finaliser(command, folder, &cause);
	free(command);
	if (!status)
		return 0;
	if (!folder_has(folder, ARCHIVE_ANCHOR))
		return error_set(error, "cannot finalise %s: %s", folder, cause.text);
	say("using %s as it was last finalised: %s", folder, cause.text);
	return 0;
}
