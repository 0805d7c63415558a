/*
 * Reading a tally with an MPI job, which may be NULL. Only the root runs a view. The others serve
 * it: for each trace that it asks for, they tally their share of the ranks and send that.
 */
#ifndef ACCPROF_PROFILE_SHARED_H
#define ACCPROF_PROFILE_SHARED_H

#include "formats/input/share.h"
#include "report/analysis/profile/tally.h"

/* Every process calls it, and the root gets the sum. Concludes the input. */
int tally_read_together(struct mpi_job *mpi, struct input *input, struct path_tree *tree,
                        const struct profile_request *request, struct tally *sum,
                        struct error *error);

/* For the root: has those that serve it open the input and join tally_read_together. */
int profile_summon(struct mpi_job *mpi, const struct input *input,
                   const struct profile_request *request, struct error *error);

/* For the others. Returns once the root has called profile_dismiss, who also tells any error. */
void profile_serve(struct mpi_job *mpi, const struct input_options *options);
void profile_dismiss(struct mpi_job *mpi);

#endif
