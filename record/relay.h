/* Makes accrecord transparent to signals and job control while the program runs. */
#ifndef ACCPROF_RECORD_RELAY_H
#define ACCPROF_RECORD_RELAY_H

#include "record/witness.h"

/*
 * Passes on the signals that only accrecord got, and is stopped whenever the program is. All
 * signals must be blocked, and `signals` a non-blocking signalfd for them. Returns the wait status.
 */
int relay_until_exit(pid_t program, struct witness *witness, int signals);

#endif
