/*
 * The agent's two threads. The watcher samples sleeping threads from outside, so that none is ever
 * signalled. The keeper does what can wait and may block: the sources' ticks, writing out buffers,
 * --delay and --duration. Both end when the program's last thread does.
 */
#ifndef ACCPROF_AGENT_WATCHER_H
#define ACCPROF_AGENT_WATCHER_H

#include "record/agent/helper.h"

extern struct helper watcher_helper;

/* Start and stop both threads. */
bool keeper_start(void);
void keeper_stop(void);

/* Writes every buffer out, where the spool is not mapped. The caller holds the threads' lock. */
void keeper_write_out(void);

/* Has the thread looked at in every round for a while. Signal-safe. */
void watcher_expect_sleep(struct thread *thread, uint64_t since);

#endif
