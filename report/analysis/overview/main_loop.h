/* Finds the loop that a run mostly is, from what one thread does again and again. */
#ifndef ACCPROF_OVERVIEW_MAIN_LOOP_H
#define ACCPROF_OVERVIEW_MAIN_LOOP_H

#include "report/analysis/profile/profile.h"
#include "report/analysis/replay/replay.h"

struct main_loop {
	struct interval time; /* empty if none was found */
	/* 1 for GPU work that does not repeat; NOT_MEASURED if the samples cannot count them. */
	uint64_t steps;
	/* The loop's own line if `is_in_source`; otherwise the place whose visits are the steps. */
	uint32_t routine, line;
	const char *file;
	bool is_in_source;
};

/* How often a thread came to one call path, and when. */
struct repeat {
	const struct path *path; /* NULL if it never did */
	struct interval time;
	uint64_t inside; /* of that time */
	uint64_t longest_gap;
	uint64_t entries;         /* exact, if the path is clocked */
	uint64_t visits, samples; /* a visit lasts until the thread is seen elsewhere */
	uint64_t arrival;         /* of the latest entry or visit */
	double squared_periods;   /* from one of those to the next */
	bool is_above_work, is_offloading;
};

struct repeats {
	uint32_t thread; /* the location that is followed, or TRACE_NONE */
	VEC(struct repeat) by_path;
	pthread_mutex_t lock;
	VEC(struct work_end {
		const struct path *path;
		uint64_t time;
	})
	work_ends; /* on that process's streams */
};

struct repeats *repeats_new(const struct input *input);
void repeats_free(struct repeats *repeats); /* accepts NULL */

/* For a participant whose `user` is the repeats. */
void repeats_attach(void *repeats, struct replay *replay);

/* After the pass: GPU work belongs to the visit that queued it, however late it runs. */
void repeats_conclude(struct repeats *repeats, const struct path_tree *tree);

/* Whether it can mark a step. Copies and output often come only every so many steps. */
bool repeat_is_work(const struct path_tree *tree, const struct repeat *repeat);

struct main_loop main_loop_find(const struct repeats *repeats, const struct profile *profile);

#endif
