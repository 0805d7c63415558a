/* One reading of the input, written through a writer: by threads, and by an MPI job. */
#ifndef ACCPROF_TIMELINE_PASS_H
#define ACCPROF_TIMELINE_PASS_H

#include "convert/timeline/canvas.h"

struct pass {
	const struct timeline *timeline;
	struct input *input;
	struct mpi_job *mpi;
	const struct timeline_writer *writer;
	struct output *output; /* NULL to count only, and on all processes but the root */
	/* Results, whole only on the root. The caller frees the totals, also after a failure. */
	struct totals *totals;
	uint64_t last_time;
};

/* A failed write is left for output_commit to tell. */
int pass_run(struct pass *pass, struct error *error);

#endif
