/* nvprof stores a CUDA call as CUPTI's number for it, and CUPTI may not be installed. */
#ifndef ACCPROF_NVPROF_CALL_NAMES_H
#define ACCPROF_NVPROF_CALL_NAMES_H

#include <stdbool.h>
#include <stdint.h>

/* "cudaMemcpy", or for a rare call "[CUDA runtime call 71]". The caller frees it. */
char *cuda_call_name(bool is_driver, int64_t number);

#endif
