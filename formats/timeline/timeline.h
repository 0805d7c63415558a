/* Draws a trace as tracks of nested slices, with arrows and counters, through any writer. */
#ifndef ACCPROF_TIMELINE_TIMELINE_H
#define ACCPROF_TIMELINE_TIMELINE_H

#include "formats/input/share.h"
#include "formats/output/output.h"

/* X(id, name on the command line) */
#define TIMELINE_KINDS(X)                                                                          \
	X(ROUTINES, "routines")                                                                    \
	X(OPENACC, "openacc")                                                                      \
	X(DRIVER, "driver")                                                                        \
	X(MPI, "mpi")                                                                              \
	X(OPENMP, "openmp")                                                                        \
	X(RANGES, "ranges")                                                                        \
	X(KERNELS, "kernels")                                                                      \
	X(COPIES, "copies")                                                                        \
	X(MESSAGES, "messages")                                                                    \
	X(LAUNCHES, "launches")                                                                    \
	X(COUNTERS, "counters")                                                                    \
	X(SAMPLES, "samples")

enum timeline_kind {
#define X(id, name) KIND_##id,
	TIMELINE_KINDS(X)
#undef X
		KIND_COUNT
};

/* A zeroed one draws everything. */
struct timeline_options {
	bool libraries;
	uint32_t only, without; /* a bit for each kind */
	uint64_t min_duration, max_events;
};

extern const struct option_spec timeline_option_specs[];

struct timeline_writer;

/*
 * Reads and concludes the input; what was left out or repaired joins the trace's warnings. Every
 * process of an MPI job calls it, and only the root has an output.
 */
int timeline_write(struct input *input, struct mpi_job *mpi, const struct timeline_options *options,
                   const struct timeline_writer *writer, struct output *output,
                   struct error *error);

#endif
