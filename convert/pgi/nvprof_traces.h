/* The rows of nvprof's traces, which wait in sorters until they are printed by their start. */
#ifndef ACCPROF_CONVERT_PGI_NVPROF_TRACES_H
#define ACCPROF_CONVERT_PGI_NVPROF_TRACES_H

#include "formats/base/map.h"
#include "formats/parallel/sorter.h"
#include "formats/pgi/summary.h"

struct nvprof_trace {
	struct sort_queue rows;
	uint64_t count, latest, longest;
};

/* A zeroed one is empty. */
struct nvprof_traces {
	bool names_launches; /* an API call is followed by its kernel, as in the text form */
	struct nvprof_trace sections[SUMMARY_OPENACC + 1];
	struct sort_queue launches;     /* kernels and API calls, by correlation */
	VEC(struct nvprof_event) kinds; /* rows less their times, sizes and correlations */
	struct map kind_by_hash;
};

/* The event's texts must last, and equal ones should have one address. */
void nvprof_traces_add(struct nvprof_traces *traces, enum summary_section section,
                       const struct nvprof_event *event);

/* A kernel, for `names_launches`. */
void nvprof_traces_add_launched(struct nvprof_traces *traces, const struct nvprof_event *kernel);

/* Prints the sections that have rows, after a blank line if `follows`. */
int nvprof_traces_print(struct nvprof_traces *traces, FILE *out, bool follows,
                        const struct nvprof_style *style, struct error *error);

void nvprof_traces_free(struct nvprof_traces *traces);

#endif
