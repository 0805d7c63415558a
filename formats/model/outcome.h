/* How the reading of a location goes, in any format. */
#ifndef ACCPROF_MODEL_OUTCOME_H
#define ACCPROF_MODEL_OUTCOME_H

#include <stdbool.h>
#include <stdint.h>

enum location_fault {
	FAULT_NONE,
	FAULT_MISSING,
	FAULT_CUT,
	FAULT_DAMAGED,
	FAULT_TOO_DEEP,
};

enum repair {
	REPAIR_LEFT_OPEN,
	REPAIR_LEFT_OUTER,
	REPAIR_STRAY_LEAVE,
	REPAIR_RENAMED,
	REPAIR_TIME_FELL,
	REPAIR_UNDEFINED,
	REPAIR_ABSURD_SIZE,
	REPAIR_OVERLAP,
	REPAIR_COUNT
};

struct trace;

/* Adds a warning for each kind that was counted. */
void trace_warn_of_repairs(struct trace *trace, const uint64_t counts[REPAIR_COUNT]);

/* What reading one location met. Plain data, so that it can be sent to another process. */
struct location_outcome {
	uint64_t events, last_time;
	uint64_t repairs[REPAIR_COUNT];
	uint8_t fault;    /* enum location_fault */
	bool read, whole; /* whole: to the end of its file */
	bool lacks_definitions;
};

/* Is told of progress, in bytes of the event file. Returns false to end the reading early. */
struct read_monitor {
	bool (*advance)(void *user, uint64_t bytes);
	void *user;
};

#endif
