/* What the GPU driver does on behalf of the OpenACC runtime. Call these inside the re-entrancy
 * guard. */
#ifndef ACCPROF_OPENACC_DRIVER_H
#define ACCPROF_OPENACC_DRIVER_H

#include "record/agent/agent.h"

/* Adds to a copy's attributes what the runtime's call says of it: whose data, and which. */
void openacc_describe_copy(struct thread *thread, enum direction direction, uintptr_t host,
                           uint64_t bytes, struct attributes *attributes);

void openacc_saw_launch(struct thread *thread, const unsigned grid[3], const unsigned block[3]);
void openacc_saw_allocation(struct thread *thread, uintptr_t address, uint64_t bytes);
void openacc_saw_free(struct thread *thread, uintptr_t address);

#endif
