/* Draws a trace as tracks of nested slices, with arrows and counters, through any writer. */
#ifndef ACCPROF_TIMELINE_TIMELINE_H
#define ACCPROF_TIMELINE_TIMELINE_H

#include "formats/input/share.h"
#include "formats/output/output.h"
#include "formats/timeline/writer.h"

extern const struct option_spec timeline_option_specs[];

/*
 * Reads and concludes the input; what was left out or repaired joins the trace's warnings. Every
 * process of an MPI job calls it, and only the root has an output.
 */
int timeline_write(struct input *input, struct mpi_job *mpi, const struct timeline_options *options,
                   const struct timeline_writer *writer, struct output *output,
                   struct error *error);

#endif
