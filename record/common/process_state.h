/* What /proc says about a process of this host. */
#ifndef ACCPROF_COMMON_PROCESS_STATE_H
#define ACCPROF_COMMON_PROCESS_STATE_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

bool process_is_stopped(pid_t pid);

/* Whether the process that had this id at `time`, on the monotonic clock, has not ended. */
bool process_is_alive(pid_t pid, uint64_t time);

/* The id of this boot of this host, or "". Process ids and monotonic times hold only within one. */
const char *boot_id(void);

const char *host_name(void);

#endif
