/* The driver calls that are recorded. The CUDA runtime and libraries reach the GPU through them. */
#ifndef ACCPROF_CUDA_CALLS_H
#define ACCPROF_CUDA_CALLS_H

#include <stdbool.h>

#include "record/sources/cuda/cupti_abi.h"

/* Asks CUPTI for their callbacks. Returns its result. */
int calls_enable(void);

void calls_follow(uint32_t id, const struct driver_call *call);

/* Whether a thread is in a call that ends a context. It holds locks that CUPTI's own end needs. */
bool calls_are_ending_context(void);

#endif
