/* What only the order of events can tell, gathered while the trace is replayed. */
#ifndef ACCPROF_ADVICE_SURVEY_H
#define ACCPROF_ADVICE_SURVEY_H

#include "report/analysis/advice/operations.h"
#include "report/analysis/replay/replay.h"

/* The copies of one piece of host memory that one call path made in one direction. */
struct movement {
	const struct path *path; /* of the call that made them */
	uint32_t process, operation;
	uint8_t direction;
	uint64_t address;
	uint64_t size; /* 0 where the largest item stands for all of a directive's data */
	uint64_t count, bytes;
	const char *variable;
};

/* What came just before and after an operation. */
struct sequence {
	uint64_t waited_at_once, waiting_time; /* as the only async work, with nothing in between */
	uint32_t wait;                         /* the operation that did so */
	uint64_t staged;        /* downloads before a send; uploads after a receive */
	uint64_t message_bytes; /* sent after those downloads */
	uint32_t download;      /* the one that began an upload's exchange */
};

/* Sampled host time on one call path, at the line of the innermost user routine. */
struct host_time {
	uint32_t routine, line;
	const char *file;
	/* On a main thread, between the first and last GPU work, while there was none. */
	uint64_t idle_computing, idle_otherwise;
};

struct survey {
	VEC(struct movement) movements; /* by process, address and size */
	struct sequence *sequences;     /* by operation */
	VEC(struct host_time) host_times;
	uint64_t *preempted; /* by location; outside runtime calls, as no more is recorded */
	/* From the first GPU work to the last, less start-up; of that. Sums over ranks. */
	uint64_t gpu_phase, gpu_busy;
};

/* The site of the operation that a path is in, or TRACE_NONE. */
uint32_t operation_site(const struct path *path);

bool survey_is_possible(const struct trace *trace);

struct surveyor;

struct surveyor *surveyor_new(const struct input *input);

/* For a participant whose `user` is the surveyor. A thread waits for its process's streams. */
void surveyor_attach(void *surveyor, struct replay *replay);

/* Once, after the pass. The survey belongs to the surveyor. */
const struct survey *surveyor_conclude(struct surveyor *surveyor,
                                       const struct operations *operations);
void surveyor_free(struct surveyor *surveyor); /* accepts NULL */

#endif
