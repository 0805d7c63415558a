/*
 * Makes accrecord transparent to signals and job control while the program runs.
 *
 * The witness is an idle sibling of the program, which reports the signals that it gets. A signal
 * that it got too was sent to the whole process group or job, and so has reached the program
 * without accrecord.
 */
#ifndef ACCPROF_RECORD_RELAY_H
#define ACCPROF_RECORD_RELAY_H

#include <stdbool.h>
#include <sys/signalfd.h>
#include <sys/types.h>

/* Both are -1 if it could not be started, or has gone. It then reports nothing. */
struct witness {
	pid_t pid;
	int socket; /* readable when there is a report */
};

enum witness_request {
	WITNESS_FLUSH, /* report all signals so far, and then one with the number 0 */
	WITNESS_WAKE,  /* until the next request, send SIGCONT if the program is not stopped */
};

/* All signals must be blocked. */
struct witness witness_start(pid_t program);
void witness_ask(const struct witness *witness, enum witness_request request);
/* Takes the next report, waiting for at most that long. */
bool witness_read(struct witness *witness, int milliseconds, struct signalfd_siginfo *report);
void witness_end(struct witness *witness);

/*
 * Passes on the signals that only accrecord got, and is stopped whenever the program is. All
 * signals must be blocked, and `signals` a non-blocking signalfd for them. Returns the wait status.
 */
int relay_until_exit(pid_t program, struct witness *witness, int signals);

#endif
