/* What only the order of events can tell, gathered in one pass over a trace of ours. */
#ifndef ACCPROF_ADVICE_SURVEY_H
#define ACCPROF_ADVICE_SURVEY_H

#include "report/analysis/advice/operations.h"

/* The copies of one piece of host memory that one call path made in one direction. */
struct movement {
	uint32_t process, context, operation;
	uint8_t direction;
	uint64_t address;
	uint64_t size; /* 0 in a dry run, where the largest item stands for the directive's data */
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

/* Sampled host time at one calling context. */
struct host_time {
	uint32_t routine, line;
	const char *file;
	uint64_t unportable; /* running, but in a host-fallback region, I/O or the allocator */
	/* On a main thread, between the first and last GPU work, while there was none. */
	uint64_t idle_computing, idle_otherwise;
};

struct survey {
	VEC(struct movement) movements; /* by process, address and size */
	struct sequence *sequences;     /* by operation */
	struct host_time *host_times;   /* by context; `file` is NULL where there is nothing */
	uint64_t *preempted; /* by location; outside runtime calls, as no more is recorded */
	uint64_t gpu_phase, gpu_busy; /* from first to last GPU work; of that. Sums over ranks */
};

bool survey_is_possible(const struct profile *profile);

/* Free it after a failure too. */
int survey_read(struct survey *survey, struct input *input, const struct operations *operations,
                struct error *error);
void survey_free(struct survey *survey);

#endif
