/*
 * A stand-in for the CUDA driver and CUPTI in one library, complete enough for GCC's runtime.
 * Memory is the host's, and kernels do nothing. Variables choose its faults:
 *   FAKE_VERSION  CUPTI's API version     FAKE_TAKEN    another tool has subscribed
 *   FAKE_REFUSE   no privilege to trace   FAKE_TIMES    the first three kernels get unusable times
 *   FAKE_DROP     that many are dropped   FAKE_STUCK    kernels never finish
 *   FAKE_SLOW     cuInit takes 0.3 s      FAKE_NO_DEVICE  and then fails
 *   FAKE_HALF     memsets are refused     FAKE_FAULT    waiting reports an illegal address
 *   FAKE_ALLOC_US allocating takes that    FAKE_BATCH    each copy stands for that many
 *   FAKE_HIDDEN   a second device is hidden FAKE_SLICE   the device is that MIG instance
 *   FAKE_JIT_MS   a module takes that long to compile, and is said to be in CUDA_CACHE_PATH
 *   FAKE_COPY_RATE  copies reach at most that many GB/s
 * With FAKE_KERNEL_NS, kernels take that long, one after the other, and can be waited for.
 * With FAKE_HARDWARE, which names a file that its user locks, they can be sampled:
 *   FAKE_RIVAL    another tool takes the hardware after that many looks at it
 *   FAKE_ADMINISTRATORS  it is reserved   FAKE_MIG, FAKE_MPS  it is shared
 *   FAKE_SLOW     starting takes a second
 */
#ifndef FAKE_CUDA_FAKE_H
#define FAKE_CUDA_FAKE_H

#include <stdbool.h>

#include "record/sources/cuda/cupti_abi.h"

#define KERNEL_NS 1000
#define MULTIPROCESSORS 2
#define CONTEXT ((void *)1)

/* Tells the subscriber that a call begins, and returns its correlation id. */
uint32_t fake_enter(const char *function, const void *parameters);
int fake_leave(void);
void fake_resource(uint32_t id);

void fake_kernel(struct kernel_record record);
void fake_sample(const char *kernel, uint64_t time);
int cuptiActivityDisable(int kind);
void fake_compile(void);
bool fake_is_busy(void);
/* A page fault that moves so many bytes, which a program of managed memory calls for itself. */
void fake_migrate(int counter, size_t bytes);
void fake_transfer(struct transfer_record record, void *target, const void *source);

#endif
