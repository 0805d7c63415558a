/*
 * Reads a thread's clocks, feeds its sample builder, and writes the samples. `writer` is the
 * calling thread, inside the re-entrancy guard. Signal-safe.
 */
#ifndef ACCPROF_AGENT_ACCOUNT_H
#define ACCPROF_AGENT_ACCOUNT_H

#include "record/agent/thread.h"

/* 0 if the thread is gone. */
uint64_t account_cpu_time(const struct thread *thread);
/* Since this was last asked. Only for the calling thread. */
bool account_has_slept(struct thread *thread);
/* The clocks' part of a look. */
struct look account_look(const struct thread *thread, uint64_t time, uint64_t cpu);
/* The caller holds the account's lock. */
void account_enter(struct thread *writer, struct thread *thread, const struct look *look);
/* Likewise, for the calling thread while the guard is held by the code that a signal stopped. */
void account_enter_later(struct thread *thread, const struct look *look);
/* A look of the watcher's found the thread asleep there, for the first time or again. */
void account_sight_sleep(struct thread *writer, struct thread *thread, struct place place,
                         uint64_t claim);
void account_write_origin(struct thread *thread, uint32_t start_routine);
/* The calling thread has been in the agent since that CPU time, where no sample can find it. */
void account_add_overhead(uint64_t since);
void account_write(struct thread *writer, struct thread *thread, const struct built_sample *sample);

/* These take the lock themselves. */
void account_open(struct thread *thread, uint64_t time);
/* Writes the samples for the calling thread's time until now. */
void account_settle(struct thread *thread, uint64_t time);
/* Samples the calling thread at its last path, unless it has just been seen asleep. */
void account_sample_here(struct thread *thread, uint64_t time);
/* Returns the end of the last sample, which is `time` unless a later look got in first. */
uint64_t account_close(struct thread *writer, struct thread *thread, uint64_t time);

#endif
