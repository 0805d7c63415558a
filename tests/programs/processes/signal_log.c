/* Prints its pid, then "NUMBER VALUE" for each signal that it gets, until its input ends. */
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/signalfd.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	struct pollfd inputs[] = { { STDIN_FILENO, POLLIN, 0 }, { -1, POLLIN, 0 } };
	struct signalfd_siginfo info;
	sigset_t all;

	sigfillset(&all);
	if (argc > 1) /* it can be stopped */
		sigdelset(&all, SIGTSTP);
	sigprocmask(SIG_BLOCK, &all, NULL);
	inputs[1].fd = signalfd(-1, &all, SFD_NONBLOCK);
	setlinebuf(stdout);
	printf("%d\n", getpid());
	while (poll(inputs, 2, -1) < 0 || !inputs[0].revents)
		while (read(inputs[1].fd, &info, sizeof(info)) > 0)
			printf("%u %d\n", info.ssi_signo, info.ssi_int);
	return 0;
}
