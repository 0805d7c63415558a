/* The kinds of thing that a timeline draws, and the user's choice among them. */
#ifndef ACCPROF_TIMELINE_KINDS_H
#define ACCPROF_TIMELINE_KINDS_H

#include <stdbool.h>
#include <stdint.h>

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

#endif
