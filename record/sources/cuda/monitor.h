/* Runs an instrument on each context that is in use. Call these outside the guard. */
#ifndef ACCPROF_CUDA_MONITOR_H
#define ACCPROF_CUDA_MONITOR_H

#include "record/sources/cuda/cupti_abi.h"

#include <stdbool.h>

/* Once CUPTI is open. */
void monitor_choose(void);
bool monitor_needs_lines(void);

/* How far a call of the driver shows that its context is in use. */
enum context_use { USE_OF_CONTEXT, USE_OF_MEMORY, USE_OF_CORES };

/*
 * Starting is slow, so it comes as early as it can, before the program's own timers. But a rank's
 * idle context on another rank's GPU must claim nothing, and PAPI must get the chance to go first.
 */
void monitor_before_call(void *context, enum context_use use);
/* Nothing is started while a stream is being captured into a graph, as that would spoil it. */
void monitor_count_captures(int change);

void monitor_tick(void);
/* Its addresses may soon be another module's. */
void monitor_module_ends(void);
void monitor_context_begins(void *context);
void monitor_context_ends(void *context);
void monitor_finish(void);
/* Leaves the hardware to the program for good. */
void monitor_hand_over(void);
void monitor_forget_after_fork(void);

#endif
