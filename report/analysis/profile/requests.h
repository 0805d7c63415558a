/* Counts a thread's MPI messages, each on the path of the call that posted it. */
#ifndef ACCPROF_PROFILE_REQUESTS_H
#define ACCPROF_PROFILE_REQUESTS_H

#include "report/analysis/profile/tally.h"

struct posted_request {
	uint32_t node;
	bool is_send;
	uint64_t bytes;
};

/* The end of a request that this thread did not post. */
struct stray_completion {
	uint32_t node;
	struct message message;
};

/* Set the first two and zero the rest. */
struct requests {
	struct tally *tally;
	struct path_times *times;
	struct map by_id; /* into `posted` */
	VEC(struct posted_request) posted;
	VEC(uint32_t) vacant;
	VEC(struct stray_completion) strays;
};

/* `count` is the number of messages that the record stands for. */
void requests_count(struct requests *requests, uint32_t node, const struct message *message,
                    uint64_t count);

/* Settles the strays of a rank's threads: with the poster, or else where they were seen. */
void requests_settle(struct requests **threads, size_t count);

void requests_free(struct requests *requests);

#endif
