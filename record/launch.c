#include "record/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "formats/base/clock.h"
#include "formats/base/memory.h"
#include "record/common/environment.h"
#include "record/common/process_log.h"
#include "record/common/process_state.h"
#include "record/preload.h"
#include "record/relay.h"

struct inherited {
	pid_t recorder;
	sigset_t mask;
	struct sigaction on_child;
};

/* As the agent does for the program's own children. */
static void log_program(const struct recording *recording, enum spool_process_event_kind kind,
                        pid_t pid, int wait_status)
{
	struct spool_process_event event = { kind, pid, clock_ns(CLOCK_MONOTONIC), wait_status,
		                             "" };
	char *path = mem_format("%s/%s" SPOOL_LOG_SUFFIX, getenv(ENV_SPOOL), host_name());

	process_log_name(&event, recording->program);
	process_log_append(path, &event);
	free(path);
}

static _Noreturn void become_program(const struct recording *recording,
                                     const struct inherited *inherited, int report)
{
	char launch[72 + HOST_NAME_MAX];
	int cause;

	/* SIGKILL cannot be passed on, and was meant for the program. */
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() != inherited->recorder)
		raise(SIGKILL);
	/* Until the witness is there, a signal that the program sent could not be placed. */
	if (read(report, &cause, 1) < 0)
		_exit(STATUS_OWN_FAILURE);
	log_program(recording, SPOOL_PROCESS_STARTED, getpid(), 0);
	snprintf(launch, sizeof(launch), "%d:%" PRIu64 ":%" PRIu64 ":%s", getpid(),
	         clock_ns(CLOCK_MONOTONIC), clock_ns(CLOCK_REALTIME), host_name());
	setenv(ENV_LAUNCH, launch, 1);
	sigaction(SIGCHLD, &inherited->on_child, NULL);
	sigprocmask(SIG_SETMASK, &inherited->mask, NULL);
	execvp(recording->program, preload_command(recording));
	cause = errno;
	_exit(write(report, &cause, sizeof(cause)) < 0 ? STATUS_OWN_FAILURE : STATUS_CANNOT_RUN);
}

/* Returns 0 once the exec has succeeded, or an errno. */
static int start_program(const struct recording *recording, const struct inherited *inherited,
                         pid_t *child, struct witness *witness)
{
	int report[2], cause = 0;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, report))
		return errno;
	*child = fork();
	if (!*child) {
		close(report[0]);
		become_program(recording, inherited, report[1]);
	}
	if (*child < 0)
		cause = errno;
	close(report[1]);
	if (*child > 0)
		*witness = witness_start(*child);
	shutdown(report[0], SHUT_WR);
	if (*child > 0 && read(report[0], &cause, sizeof(cause)) > 0)
		waitpid(*child, NULL, 0);
	close(report[0]);
	return cause;
}

/* The timer's signal is for accrecord alone, and so is passed on like any other. */
static int wait_within(uint64_t timeout, pid_t child, struct witness *witness, int signals)
{
	struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGTERM };
	struct itimerspec when = { .it_value = { timeout / 1000000000, timeout % 1000000000 } };
	timer_t timer;
	int status;

	if (!timeout || timer_create(CLOCK_MONOTONIC, &event, &timer))
		return relay_until_exit(child, witness, signals);
	timer_settime(timer, 0, &when, NULL);
	status = relay_until_exit(child, witness, signals);
	timer_delete(timer);
	return status;
}

/*
 * What ended the program must not end the finalising too. After that, only a request to end or to
 * stop is let through: other signals are meant for a program that is no longer there.
 */
static void stop_relaying(int signals, const sigset_t *inherited)
{
	static const int requests[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP, SIGTTOU };
	struct signalfd_siginfo dropped;
	sigset_t allowed;

	while (read(signals, &dropped, sizeof(dropped)) > 0)
		continue;
	close(signals);
	sigemptyset(&allowed);
	for (size_t i = 0; i < COUNT_OF(requests); i++)
		if (!sigismember(inherited, requests[i]))
			sigaddset(&allowed, requests[i]);
	sigprocmask(SIG_UNBLOCK, &allowed, NULL);
}

int launch_and_wait(struct recording *recording, struct error *error)
{
	struct inherited inherited = { .recorder = getpid() };
	struct witness witness = { -1, -1 };
	pid_t child = -1;
	int cause, signals;
	sigset_t all;

	sigfillset(&all);
	sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = SIG_DFL }, &inherited.on_child);
	sigprocmask(SIG_BLOCK, &all, &inherited.mask);
	signals = signalfd(-1, &all, SFD_NONBLOCK | SFD_CLOEXEC);
	cause = signals < 0 ? errno : start_program(recording, &inherited, &child, &witness);
	if (!cause) {
		recording->wait_status = wait_within(recording->timeout, child, &witness, signals);
		log_program(recording, SPOOL_PROCESS_ENDED, child, recording->wait_status);
	}
	witness_end(&witness);
	if (signals >= 0)
		stop_relaying(signals, &inherited.mask);
	if (!cause)
		return 0;
	error_format(error, "cannot run %s: %s", recording->command[0],
	             cause == ENOENT
	                     ? "its interpreter or loader is missing; check its first line, or ldd"
	                     : strerror(cause));
	return child < 0         ? STATUS_OWN_FAILURE
	       : cause == ENOENT ? STATUS_NOT_FOUND
	                         : STATUS_CANNOT_RUN;
}

void launch_end_like(int wait_status)
{
	sigset_t set;

	if (!WIFSIGNALED(wait_status))
		exit(WEXITSTATUS(wait_status));
	/* Our core would overwrite the program's. */
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 });
	prctl(PR_SET_DUMPABLE, 0);
	signal(WTERMSIG(wait_status), SIG_DFL);
	sigemptyset(&set);
	sigaddset(&set, WTERMSIG(wait_status));
	sigprocmask(SIG_UNBLOCK, &set, NULL);
	raise(WTERMSIG(wait_status));
	exit(128 + WTERMSIG(wait_status));
}
