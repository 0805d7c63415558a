/* What the agent takes from the modules of GPU code as the driver loads them. */
#ifndef ACCPROF_CUDA_CUBINS_H
#define ACCPROF_CUDA_CUBINS_H

#include <stdbool.h>

#include "record/sources/cuda/cupti_abi.h"

/* With `keeps_lines`, a module that has source lines is copied to the spool. */
void cubins_take(const struct module_data *module, bool keeps_lines);

/* A kernel's local memory for each thread, callees included. False if it is not known. */
bool cubins_local_bytes(const char *kernel, uint64_t *bytes);

#endif
