/*
 * Threads that call exit() together, as after a STOP inside an OpenMP region, or in GCC's runtime
 * after a fault on the GPU. Before glibc 2.41 they share out the handlers, and the first to find
 * none left ends the process. So any but the first completes the spool before it goes on.
 */
#ifndef ACCPROF_AGENT_EXIT_H
#define ACCPROF_AGENT_EXIT_H

/*
 * From now on one thread alone runs the handlers. For a source whose library brings many: their
 * list is then allocated, and one thread would free it while another still reads it.
 */
void exit_one_by_one(void);

/*
 * The calling thread was told of a fault on the GPU. If the driver's callback thread exits too,
 * that one must go first: on any other, ending the context waits for the callback to return.
 */
void exit_give_way(void);

#endif
