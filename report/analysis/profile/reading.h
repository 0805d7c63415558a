/* Turns one location's events into a tally. */
#ifndef ACCPROF_PROFILE_READING_H
#define ACCPROF_PROFILE_READING_H

#include "report/analysis/profile/journal.h"
#include "report/analysis/profile/requests.h"

struct reading {
	uint32_t location;
	struct tally *tally;
	struct requests requests;
	struct journal journal;
};

struct reader;

/* What a reader takes as its `user`. */
extern const struct event_sink reader_sink;

/* Starts to fill `reading`. Without an overflow no journal is kept. */
struct reader *reader_begin(const struct trace *trace, const struct profile_request *request,
                            uint32_t location, struct overflow *overflow, struct reading *reading);

/* Frees the reader. A helper thread's tally keeps only its thread_tally and its messages. */
void reader_end(struct reader *reader);

void reading_free(struct reading *reading);

#endif
