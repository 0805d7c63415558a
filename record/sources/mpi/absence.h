/* Processes in which no MPI call is seen: says why. */
#ifndef ACCPROF_MPI_ABSENCE_H
#define ACCPROF_MPI_ABSENCE_H

void absence_start(void);
void absence_stop(void);

#endif
