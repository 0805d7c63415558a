/* Runs an instrument on each context that launches kernels. Call these outside the guard. */
#ifndef ACCPROF_CUDA_MONITOR_H
#define ACCPROF_CUDA_MONITOR_H

#include "record/sources/cuda/cupti_abi.h"

#include <stdbool.h>

/* Once CUPTI is open. */
void monitor_choose(void);
bool monitor_needs_lines(void);

/*
 * The hardware is claimed at the first launch, so that a rank's idle context on another rank's GPU
 * claims nothing.
 */
void monitor_before_launch(void *context);
/* Nothing is started while a stream is being captured into a graph, as that would spoil it. */
void monitor_count_captures(int change);

void monitor_tick(void);
/* Its addresses may soon be another module's. */
void monitor_module_ends(void);
void monitor_context_ends(void *context);
void monitor_finish(void);
/* Leaves the hardware to the program for good. */
void monitor_hand_over(void);
void monitor_forget_after_fork(void);

#endif
