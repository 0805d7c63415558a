/* A use of a GPU's performance hardware. Only one can run on a GPU, among all processes. */
#ifndef ACCPROF_CUDA_INSTRUMENT_H
#define ACCPROF_CUDA_INSTRUMENT_H

#include "record/agent/agent.h"
#include "record/sources/cuda/library.h"

/* Another tool was quicker by a moment, and CUPTI gives no more kernel records for the context. */
enum { RESULT_TRACING_ENDED = -1 };

/* The functions that return an int return CUPTI's result. They are never called together. */
struct instrument {
	enum measure measure;
	size_t state_size; /* it is zeroed at the start */
	/* The hardware is free. After a failure nothing is left running. */
	int (*start)(void *state, void *context, int device);
	/* Takes what has been collected. With `is_due` it goes to the spool at once. */
	int (*fetch)(void *state, bool is_due);
	void (*stop)(void *state);
};

extern const struct instrument gpu_samples, gpu_counters;

#endif
