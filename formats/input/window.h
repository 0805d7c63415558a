/* A sink that passes on the part of one location's events that lies between two times. */
#ifndef ACCPROF_INPUT_WINDOW_H
#define ACCPROF_INPUT_WINDOW_H

#include "formats/model/trace.h"

struct window_frame {
	struct entry entry;
	struct attributes attributes; /* the entry's, while it is held back */
	bool clocked;
};

/* Set the first six in a zeroed one. */
struct window {
	const struct trace *trace;
	uint64_t from, until;
	bool sampled; /* the location is a thread */
	struct event_sink sink;
	void *user;

	enum { WINDOW_BEFORE, WINDOW_INSIDE, WINDOW_AFTER } phase;
	VEC(struct window_frame) stack;
	bool started, switched, off;
	uint64_t now;
	uint64_t uncovered, uncovered_inside; /* the time that the next sample stands for */
};

/* Its `user` is the window. */
extern const struct event_sink window_sink;

/* Whether no later event can matter. */
bool window_is_over(const struct window *window);
void window_free(struct window *window);

#endif
