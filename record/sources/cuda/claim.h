/*
 * Decides whether this process may use a GPU's performance hardware. A second user is not refused:
 * it loses all its kernel records instead. So nothing is started that could be the second.
 */
#ifndef ACCPROF_CUDA_CLAIM_H
#define ACCPROF_CUDA_CLAIM_H

#include "record/sources/cuda/library.h"

struct claim {
	int device;
	int socket; /* its name tells other recorders that the GPU is taken */
};

/* For the calling thread's context. */
bool claim_take(struct claim *claim, void *context, char reason[REASON_SIZE]);
/* False if the thread has no context yet, or a library of the program's may yet want counters. */
bool claim_may_come_early(void);
void claim_release(struct claim *claim);

/* Returns CUPTI's result: RESULT_BUSY if another process has the hardware at this moment. */
int claim_ask_whether_free(void *context);

/* Why CUPTI gave that result when the hardware was asked for. */
void claim_explain(int result, char reason[REASON_SIZE]);

#endif
