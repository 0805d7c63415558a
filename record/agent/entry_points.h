/* What the tool library calls. Each takes the arguments of the entry point that calls it. */
#ifndef ACCPROF_AGENT_ENTRY_POINTS_H
#define ACCPROF_AGENT_ENTRY_POINTS_H

#include <stdint.h>

int accprof_cuda_start(void);
int accprof_nvtx_start(const void *(*export_table)(uint32_t));
void accprof_openacc_start(void *subscribe);
void *accprof_openmp_start(void);

#endif
