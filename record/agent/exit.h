/*
 * Threads that call exit() together, as after a STOP inside an OpenMP region, or in GCC's runtime
 * after a fault on the GPU. Before glibc 2.41 they share out the handlers, and the first to find
 * none left ends the process, with the spool unfinished. So each gives those before it some time
 * to end the process alone. A failure is never lost to the success of a thread that came first.
 */
#ifndef ACCPROF_AGENT_EXIT_H
#define ACCPROF_AGENT_EXIT_H

#include <stdbool.h>

/*
 * Makes that time seconds, for a source whose library brings many handlers: their list is then
 * allocated, and one thread would free it while another still reads it. If `is_stuck` holds once
 * the time is up, the handlers that are left would hang, and only the output is flushed.
 */
void exit_be_patient(bool (*is_stuck)(void));

/*
 * The calling thread was told of a fault on the GPU. If the driver's callback thread exits too,
 * that one must go first: on any other, ending the context waits for the callback to return.
 */
void exit_give_way(void);

/* For the last exit handler. Does not return if `status` would hide another thread's failure. */
void exit_keep_failure(int status);

#endif
