#include "formats/base/temporary.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "formats/base/files.h"
#include "formats/base/folders.h"
#include "formats/base/memory.h"

/* In its own session, so that a signal to the whole job passes it by. */
static _Noreturn void wait_and_remove(const char *path, int lifeline)
{
	char byte;

	setsid();
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fd != lifeline)
			close(fd);
	while (read(lifeline, &byte, 1) < 0 && errno == EINTR)
		continue;
	folder_remove(path);
	_exit(0);
}

/* Without a janitor the folder is still removed on an orderly end. */
static void hire_janitor(struct temporary *temporary)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC))
		return;
	temporary->janitor = fork();
	if (!temporary->janitor) {
		close(ends[1]);
		wait_and_remove(temporary->path, ends[0]);
	}
	close(ends[0]);
	temporary->lifeline = ends[1];
}

/* Takes over the pattern. */
static int make_from_pattern(char *pattern, struct temporary **out)
{
	if (!mkdtemp(pattern)) {
		int failure = errno;

		free(pattern);
		return failure;
	}
	*out = mem_zeroed(1, sizeof(**out));
	**out = (struct temporary){ .path = pattern, .lifeline = -1 };
	hire_janitor(*out);
	return 0;
}

int temporary_make_in(const char *folder, struct temporary **out)
{
	return make_from_pattern(mem_format("%s/.accprof-XXXXXX", folder), out);
}

int temporary_make(struct temporary **out, struct error *error)
{
	int failure = make_from_pattern(mem_format("%s/accprof-XXXXXX", scratch_folder()), out);

	if (failure)
		return error_set(error, "cannot make a folder in %s: %s; set TMPDIR to another",
		                 scratch_folder(), strerror(failure));
	return 0;
}

void temporary_remove(struct temporary *temporary)
{
	if (!temporary)
		return;
	folder_remove(temporary->path);
	if (temporary->janitor > 0) {
		kill(temporary->janitor, SIGKILL);
		waitpid(temporary->janitor, NULL, 0);
	}
	if (temporary->lifeline >= 0)
		close(temporary->lifeline);
	free(temporary->path);
	free(temporary);
}
