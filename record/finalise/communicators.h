/* A spool's communicators, whose members come as runs of ranks. */
#ifndef ACCPROF_FINALISE_COMMUNICATORS_H
#define ACCPROF_FINALISE_COMMUNICATORS_H

#include "formats/model/trace.h"
#include "formats/spool/reader.h"

/* Adds them to the trace. `indices` gets the index of each sound one, by the spool's id. */
void communicators_define(const struct spool *spool, struct trace *trace, struct map *indices);

/* For a world that MPI_Comm_spawn made, whose ranks start at `first_rank` in the trace. */
void communicators_shift(struct trace *trace, uint32_t first_rank);

#endif
