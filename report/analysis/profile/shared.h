/*
 * Reading a profile with an MPI job. Only the root runs a view. The others serve it: for each trace
 * that it asks for, they tally their share of the processes and send that.
 */
#ifndef ACCPROF_PROFILE_SHARED_H
#define ACCPROF_PROFILE_SHARED_H

#include "formats/input/share.h"
#include "report/analysis/profile/profile.h"

/* For the root: profile_read, with the same result. The team may be NULL. */
int profile_read_shared(struct mpi_job *mpi, struct input *input,
                        const struct profile_request *request, struct profile **out,
                        struct error *error);

/* For the others. Returns once the root has called profile_dismiss, who also tells any error. */
void profile_serve(struct mpi_job *mpi, const struct input_options *options);
void profile_dismiss(struct mpi_job *mpi);

#endif
