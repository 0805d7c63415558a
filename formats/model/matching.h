/*
 * Pairs MPI sends with their receives: first in, first out for each sender, receiver, communicator
 * and tag, with non-blocking receives in the order they were posted. Locations may be read in any
 * order and at once. Memory is bounded: a long trace's message ends wait in a scratch file.
 */
#ifndef ACCPROF_MODEL_MATCHING_H
#define ACCPROF_MODEL_MATCHING_H

#include "formats/model/trace.h"
#include "formats/parallel/mpi_job.h"

/* One end of a point-to-point message. */
struct message_end {
	uint32_t sender, receiver; /* world ranks; MESSAGE_NO_PEER if the communicator is unknown */
	uint32_t communicator, tag;
	uint64_t posted; /* decides the order; before `time` only for a non-blocking receive */
	uint32_t location, serial;
	uint64_t time;      /* when the send began or the receive ended */
	uint64_t completed; /* after `time` only for a non-blocking send */
	uint64_t bytes;
	uint64_t notes[2]; /* the caller's own, such as the start and the context of the call */
};

struct matcher;

struct matcher *matcher_new(const struct trace *trace);
void matcher_free(struct matcher *matcher);

/* Takes the messages of one location, on one thread. */
struct match_feed;

struct match_feed *match_feed_open(struct matcher *matcher, uint32_t location);

/* Give it every message event, also those outside a time window. `notes` may be NULL. */
void match_feed_add(struct match_feed *feed, uint64_t time, const struct message *message,
                    const uint64_t notes[2]);
void match_feed_close(struct match_feed *feed);

/* When an MPI job shared the reading, every process calls this; only the root then gets matches. */
void matcher_gather(struct matcher *matcher, struct mpi_job *mpi);

/* Either end is NULL if the other has no partner. Clock skew can put a receive before its send. */
typedef void match_fn(void *user, const struct message_end *send,
                      const struct message_end *receive);

/* After every feed is closed: reports each message once, ordered by sender and receiver. */
int matcher_run(struct matcher *matcher, match_fn *matched, void *user, struct error *error);

#endif
