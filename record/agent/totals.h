/*
 * --summary: events are added to totals in place of being written. A total lies in the stream's
 * current chunk and starts afresh in the next, so memory is bounded and the spool grows only while
 * new kinds of event keep coming. Signal-safe.
 */
#ifndef ACCPROF_AGENT_TOTALS_H
#define ACCPROF_AGENT_TOTALS_H

#include "record/agent/sample_builder.h"
#include "record/agent/state.h"

enum { TOTALS_DEPTH_MAX = 256, TOTALS_SLOTS = 16384 };

struct open_total {
	struct spool_total identity;
	uint64_t begin;
};

struct totals {
	uint64_t chunk_offset; /* of the chunk in which the slots' totals lie */
	struct open_total open[TOTALS_DEPTH_MAX];
	struct spool_total *slots[TOTALS_SLOTS];
};

/* False for lack of memory. */
bool totals_start(void);

/* For these two, thread->depth counts the region in question. */
void totals_enter(struct thread *thread, uint64_t time, uint32_t region, uint32_t path,
                  const struct attributes *attributes);
void totals_leave(struct thread *thread, uint64_t time, const struct attributes *attributes);

void totals_sample(struct thread *writer, uint32_t thread_id, const struct built_sample *sample);
void totals_message(struct thread *thread, const struct message *message);
void totals_gpu_work(struct thread *thread, const struct spool_gpu_work *work,
                     const struct attributes *attributes);

#endif
