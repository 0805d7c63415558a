#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "formats/base/files.h"
#include "record/common/process_state.h"
#include "record/relay.h"

enum { LOOK_MS = 50 };

static void report_signals(int signals, int socket)
{
	struct signalfd_siginfo report;

	while (read(signals, &report, sizeof(report)) > 0)
		send(socket, &report, sizeof(report), MSG_NOSIGNAL);
}

static _Noreturn void serve(int socket, pid_t recorder, pid_t program)
{
	static const struct signalfd_siginfo end_of_reports;
	struct pollfd inputs[] = { { socket, POLLIN, 0 }, { -1, POLLIN, 0 } };
	unsigned char request = WITNESS_FLUSH;
	sigset_t all;

	sigfillset(&all);
	inputs[1].fd = signalfd(-1, &all, SFD_NONBLOCK);
	for (;;) {
		if (!poll(inputs, 2, request == WITNESS_WAKE ? LOOK_MS : -1) &&
		    !process_is_stopped(program))
			kill(recorder, SIGCONT);
		report_signals(inputs[1].fd, socket);
		if (!inputs[0].revents)
			continue;
		if (read(socket, &request, 1) != 1)
			_exit(0);
		if (request == WITNESS_FLUSH)
			send(socket, &end_of_reports, sizeof(end_of_reports), MSG_NOSIGNAL);
	}
}

/*
 * A signal for all that are called accrecord misses the program, so it must miss the witness too.
 * The rest of the command line stays, since a pattern that matches it also matches the program's.
 */
static void take_own_name(void)
{
	prctl(PR_SET_NAME, "signal-witness");
	strncpy(program_invocation_name, "witness", strlen(program_invocation_name));
}

struct witness witness_start(pid_t program)
{
	struct witness witness = { -1, -1 };
	pid_t recorder = getpid();
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return witness;
	witness = (struct witness){ fork(), ends[0] };
	if (!witness.pid) {
		take_own_name();
		dup2(ends[1], STDIN_FILENO);
		descriptors_close_from(STDIN_FILENO + 1);
		serve(STDIN_FILENO, recorder, program);
	}
	close(ends[1]);
	return witness;
}

void witness_ask(const struct witness *witness, enum witness_request request)
{
	/* A job that was stopped as a whole may have been continued through accrecord alone. */
	if (witness->pid > 0 && process_is_stopped(witness->pid))
		kill(witness->pid, SIGCONT);
	send(witness->socket, &(unsigned char){ request }, 1, MSG_NOSIGNAL | MSG_DONTWAIT);
}

bool witness_read(struct witness *witness, int milliseconds, struct signalfd_siginfo *report)
{
	if (witness->socket < 0 ||
	    poll(&(struct pollfd){ witness->socket, POLLIN, 0 }, 1, milliseconds) <= 0)
		return false;
	if (read(witness->socket, report, sizeof(*report)) > 0)
		return true;
	witness_end(witness);
	return false;
}

void witness_end(struct witness *witness)
{
	if (witness->socket >= 0)
		close(witness->socket);
	if (witness->pid > 0 && !kill(witness->pid, SIGKILL))
		waitpid(witness->pid, NULL, 0);
	*witness = (struct witness){ -1, -1 };
}
