/* The reading of one process for the survey: its streams first, and then its threads. */
#ifndef ACCPROF_ADVICE_SURVEYOR_H
#define ACCPROF_ADVICE_SURVEYOR_H

#include "report/analysis/advice/survey.h"

struct interval {
	uint64_t begin, end;
};

struct sampled_place {
	uint32_t context;
	bool in_runtime, in_library;
	bool in_service; /* I/O or the allocator */
	bool in_region;  /* on the host fallback */
	struct host_time time;
};

struct surveyor {
	struct input *input;
	const struct trace *trace;
	const struct operations *operations;
	uint32_t process;
	VEC(struct interval) busy; /* of its GPUs; in order and apart once the streams are read */
	VEC(struct movement) movements;
	VEC(struct sampled_place) places;
	struct sequence *sequences;
	struct map movement_index, place_index, operation_index;
};

/* operation_at, remembered. */
uint32_t surveyor_operation(struct surveyor *surveyor, uint32_t context);

/* Counts one copy. Set `context`, `direction`, `address`, `size`, `bytes` and `variable`. */
void surveyor_add_movement(struct surveyor *surveyor, struct movement copy);

/* survey_thread.c. Returns how long the thread was preempted. */
uint64_t surveyor_read_thread(struct surveyor *surveyor, uint32_t location, bool is_main);

#endif
