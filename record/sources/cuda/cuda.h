/* When the use of CUPTI ends. It serves one client in a process. */
#ifndef ACCPROF_CUDA_CUDA_H
#define ACCPROF_CUDA_CUDA_H

/* Stops tracing for good and leaves CUPTI to the program. The GPU then reads n/a. */
void cuda_hand_over(void);

#endif
