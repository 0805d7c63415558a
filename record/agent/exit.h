/*
 * Threads that call exit() together, as after a STOP inside an OpenMP region, or in GCC's runtime
 * after a fault on the GPU. Before glibc 2.41 they share out the handlers, and the first to find
 * none left ends the process. The spool must be finished by then, so each of them finds a handler
 * of the agent's at the end of the list.
 */
#ifndef ACCPROF_AGENT_EXIT_H
#define ACCPROF_AGENT_EXIT_H

#include <stdbool.h>

/* Registers those handlers. They run after the loader's, and so after every destructor. */
void exit_start(void);

/*
 * For a source whose library brings many handlers: their list is then allocated, and one thread
 * would free it while another still reads it. So each thread gives the one before it some seconds
 * to end the process alone, and its failure is not lost to that one's success. If `is_stuck` holds
 * once the time is up, the handlers that are left would hang, and only the output is flushed.
 */
void exit_be_patient(bool (*is_stuck)(void));

/*
 * The calling thread was told of a fault on the GPU. If the driver's callback thread exits too,
 * that one must go first: on any other, ending the context waits for the callback to return.
 */
void exit_give_way(void);

#endif
