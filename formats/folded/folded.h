/* Folded stacks, for flame graphs: a line for each call path, with its own time in nanoseconds. */
#ifndef ACCPROF_FOLDED_FOLDED_H
#define ACCPROF_FOLDED_FOLDED_H

#include "formats/input/share.h"
#include "formats/output/output.h"

struct folded_options {
	bool libraries;
	bool gpu; /* the time of kernels and copies, under their callers, instead of the threads' */
};

/* Reads and concludes the input. Every process of an MPI job calls it; only the root has an output.
 */
int folded_write(struct input *input, struct mpi_job *mpi, const struct folded_options *options,
                 struct output *output, struct error *error);

#endif
