/* Finds the loop that a run mostly is, from what one thread does again and again. */
#ifndef ACCPROF_OVERVIEW_MAIN_LOOP_H
#define ACCPROF_OVERVIEW_MAIN_LOOP_H

#include "report/analysis/profile/profile.h"
#include "report/analysis/replay/replay.h"

struct code_place {
	uint32_t routine, line; /* the routine is an index in the profile, or TRACE_NONE */
	const char *file;
};

struct main_loop {
	struct interval time; /* empty if none was found */
	/* 1 for GPU work that does not repeat; NOT_MEASURED if the samples cannot count them. */
	uint64_t steps;
	bool may_have_more_steps; /* since all that could count them depends on a condition */
	/* The loop's own line if `is_in_source`; otherwise the place whose visits are the steps. */
	struct code_place place;
	bool is_in_source;
	struct code_place
		around;   /* a loop around it whose turns could not be counted; or no file */
	uint32_t process; /* in which it was found */
	struct interval with_other_loops; /* and with further runs, where there are any of note */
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

static inline uint64_t repeat_count(const struct repeat *repeat)
{
	return repeat->entries ?: repeat->visits;
}

bool repeat_has_even_pace(const struct repeat *repeat);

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
