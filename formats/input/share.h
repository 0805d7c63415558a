/* Reading one input with an MPI job. With a NULL job these add nothing. */
#ifndef ACCPROF_INPUT_SHARE_H
#define ACCPROF_INPUT_SHARE_H

#include "formats/input/input.h"
#include "formats/parallel/mpi_job.h"

/* input_open for every process. The root goes first: it finds the trace, and may finalise it. */
int input_open_shared(struct mpi_job *mpi, const char *path, const struct input_options *options,
                      struct input **out, struct error *error);

/* Narrows input->selected to this process's share, which is whole ranks. */
void input_take_share(struct input *input, const struct mpi_job *mpi);

/* input_conclude over all shares. Only the root's trace is brought up to date. */
int input_conclude_shared(struct input *input, struct mpi_job *mpi, struct error *error);

#endif
