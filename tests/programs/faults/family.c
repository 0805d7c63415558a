/* family HOW: a parent and a child, started in the way named, that each work for 0.3 s. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../sampling/clocks.h"

#ifdef SYS_fork
#define RAW_FORK SYS_fork
#else
#define RAW_FORK SYS_clone
#endif

ROUTINE static void in_parent(void)
{
	TIMED("in_parent", BURN(0.3));
	fflush(stdout);
}

ROUTINE static int in_child(void)
{
	TIMED("in_child", BURN(0.3));
	return 5;
}

static pid_t start_child(const char *how, char *self)
{
	char *arguments[] = { self, "child", NULL }, *no_variables[] = { NULL };
	pid_t child = -1;

	if (!strcmp(how, "fork") && !(child = fork()))
		exit(in_child());
	if (!strcmp(how, "clone") && !(child = syscall(RAW_FORK, SIGCHLD, 0)))
		exit(in_child());
	/* NOLINTNEXTLINE(clang-analyzer-security.insecureAPI.vfork) */
	if (!strcmp(how, "vfork") && !(child = vfork())) {
		execle(self, self, "child", NULL, no_variables);
		_exit(1);
	}
	if (!strcmp(how, "spawn"))
		posix_spawn(&child, self, NULL, NULL, arguments, no_variables);
	return child;
}

int main(int argc, char **argv)
{
	int status = 0;

	if (!strcmp(argv[1], "child"))
		return in_child();
	execl("/no/such/program", "failing", NULL);
	in_parent();
	if (!strcmp(argv[1], "exec"))
		execlp(argv[0], argv[0], "child", NULL);
	if (!strcmp(argv[1], "system"))
		status = system("./family child");
	else
		waitpid(start_child(argv[1], argv[0]), &status, 0);
	printf("child ended with %d\n", WEXITSTATUS(status));
	return 0;
}
