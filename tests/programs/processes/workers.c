/* workers HOW: has work() done by a child that is started or ended in the way named. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <pty.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../raw_call.h"
#include "../sampling/clocks.h"

/* NOLINTBEGIN(cert-env33-c): how commands are started is what is tested */

ROUTINE static int work(void *unused)
{
	BURN(0.3);
	return 0;
}

/* As Go does: no function of the C library sees it. */
static void exit_raw(long status)
{
	RAW_CALL(SYS_exit_group, status, 0, 0, 0);
}

static int spin(void *unused)
{
	for (;;)
		continue;
}

/* As Go does without cgo. It computes for 0.5 s, and ends with the process. */
static void run_raw_thread(void *stack)
{
	clone(spin, stack, CLONE_VM | CLONE_SIGHAND | CLONE_THREAD, NULL);
	while (clock() < CLOCKS_PER_SEC / 2)
		usleep(10000);
	exit_raw(0);
}

static void dismiss_worker(int signal_number)
{
	int done[2];
	pid_t child;

	if (pipe(done))
		exit(2);
	if (!(child = fork())) {
		work(NULL);
		close(done[1]);
		pause();
	}
	close(done[1]);
	if (read(done[0], &(char){ 0 }, 1) == 0)
		kill(child, signal_number);
}

int main(int argc, char **argv)
{
	static char stack[1 << 20];
	const char *how = argc > 1 ? argv[1] : "work";
	int terminal;

	if (!strcmp(how, "work"))
		return work(NULL) + (argc > 2 ? (int)strtol(argv[2], NULL, 10) : 0);
	if (!strcmp(how, "command"))
		return system("mkdir -p out") + work(NULL);
	if (!strcmp(how, "raw-exit"))
		exit_raw(work(NULL));
	if (!strcmp(how, "daemon"))
		return daemon(1, 0) + work(NULL) + usleep(500000) + !fopen("finished", "w");
	if (!strcmp(how, "forkpty") && !forkpty(&terminal, NULL, NULL, NULL))
		return work(NULL);
	if (!strcmp(how, "clone"))
		clone(work, stack + sizeof(stack), SIGCHLD, NULL);
	if (!strcmp(how, "raw-thread"))
		run_raw_thread(stack + sizeof(stack));
	if (!strcmp(how, "popen"))
		return pclose(popen(argv[2], "r"));
	if (!strcmp(how, "cleared"))
		return clearenv() + system(argv[2]);
	if (!strcmp(how, "dismiss"))
		dismiss_worker((int)strtol(argv[2], NULL, 10));
	if (!strcmp(how, "drive"))
		return work(NULL) + system(argv[2]);
	wait(NULL);
	return 0;
}

/* NOLINTEND(cert-env33-c) */
