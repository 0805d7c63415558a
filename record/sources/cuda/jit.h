/* The driver's compilation of PTX, and whether its cache kept the result, as facts of the run. */
#ifndef ACCPROF_CUDA_JIT_H
#define ACCPROF_CUDA_JIT_H

#include "record/agent/agent.h"
#include "record/sources/cuda/cupti_abi.h"

void jit_take(struct thread *thread, const struct jit_record *record);

#endif
