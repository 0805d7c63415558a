#include "record/trial_load.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "formats/base/files.h"
#include "formats/base/memory.h"
#include "record/common/environment.h"

/* Reports the loader's complaint, or an empty string, with its NUL. */
static _Noreturn void load_and_report(char *const *paths, int report)
{
	const char *complaint = "";

	prctl(PR_SET_DUMPABLE, 0); /* a file that is cut short raises SIGBUS */
	signal(SIGBUS, SIG_DFL);
	unsetenv(ENV_SPOOL); /* the agent is not to record this process */
	for (; *paths && !*complaint; paths++)
		if (!dlopen(*paths, RTLD_NOW))
			complaint = dlerror();
	_exit(file_write_all(report, complaint, strlen(complaint) + 1));
}

/* In a child, since the agent can never be unloaded. Without one, the libraries are trusted. */
char *trial_load(char *const *paths)
{
	char complaint[PIPE_BUF] = "";
	ssize_t length = 0;
	int ends[2];
	pid_t child;

	if (pipe2(ends, O_CLOEXEC))
		return NULL;
	child = fork();
	if (!child)
		load_and_report(paths, ends[1]);
	close(ends[1]);
	if (child > 0) {
		length = read(ends[0], complaint, sizeof(complaint) - 1);
		waitpid(child, NULL, 0);
	}
	close(ends[0]);
	if (child > 0 && length <= 0)
		return mem_strdup("the loader crashed on one of its files");
	return *complaint ? mem_strdup(complaint) : NULL;
}
