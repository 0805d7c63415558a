/*
 * The survey in the making. The operations are not known until the profile is, so until then they
 * go by the sites of the tree of paths.
 */
#ifndef ACCPROF_ADVICE_SURVEYOR_H
#define ACCPROF_ADVICE_SURVEYOR_H

#include "report/analysis/advice/survey.h"

/* What an operation had the GPU do. */
enum { QUEUED_KERNEL = 1, QUEUED_UPLOAD = 2, QUEUED_DOWNLOAD = 4 };

/* What a stream, or all of a process's, tell its threads. */
struct gpu_activity {
	VEC(struct interval) busy; /* in order and apart */
	VEC(uint8_t) queued;       /* by site */
};

struct surveyed_process {
	struct gpu_activity gpu;
	uint32_t streams_left, locations_left;
};

struct site_sequence {
	uint32_t site;
	struct sequence sequence; /* `wait` and `download` are sites too */
};

/* A main thread's samples on one path while the GPU was idle. Running includes preempted. */
struct place {
	const struct path *path;
	uint64_t idle_running, idle_blocked;
};

/* The copies that one location saw. */
struct movements {
	VEC(struct movement) all;
	struct map index;
	uint32_t latest_plus_1; /* that of the latest copy, or 0 */
};

struct surveyor {
	const struct trace *trace;
	struct surveyed_process *processes;
	pthread_mutex_t lock; /* for the processes, and all that follows */
	pthread_cond_t stream_done;
	VEC(struct site_sequence) sequences;
	VEC(struct place) places; /* by path */
	struct survey survey;
};

/* What the entry of a copy or a data item on that path moves. */
struct movement movement_of(const struct surveyor *surveyor, const struct path *path,
                            const struct attributes *attributes);

/* Counts one copy. */
void movements_count(struct movements *movements, struct movement copy);

/* Adds a further chunk to the latest copy. */
void movements_continue(struct movements *movements, uint64_t bytes);

/* With the lock held: a location is done. Frees its movements. */
void surveyor_finish_location(struct surveyor *surveyor, uint32_t process,
                              struct movements *movements);

void survey_stream_attach(struct surveyor *surveyor, struct replay *replay);
void survey_thread_attach(struct surveyor *surveyor, struct replay *replay);

#endif
