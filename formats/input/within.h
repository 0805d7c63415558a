/*
 * --within: which events lie inside a routine or an NVTX range.
 *
 * A routine is in the call path of all that happens inside it. A range is in none: it is open on
 * one thread, and so is a routine that forks a team in another tool's trace. For those two, a
 * process's threads are scanned once, when the first of its locations is read, for the times at
 * which it was open and the GPU work that was queued in it.
 */
#ifndef ACCPROF_INPUT_WITHIN_H
#define ACCPROF_INPUT_WITHIN_H

#include "formats/input/input.h"
#include "formats/input/interval_file.h"
#include "formats/input/within_places.h"

struct within_context {
	uint32_t outermost; /* routine on its path, or TRACE_NONE */
	bool is_named;      /* its path has the routine */
};

struct within_process {
	pthread_mutex_t lock;
	bool is_scanned;
	struct interval_set times;        /* open on a thread that is no worker */
	struct interval_set correlations; /* of the calls inside */
	struct map leaders;               /* the outermost routines of those threads */
	struct map of_main;               /* those of the first thread */
	struct within_places places;      /* empty unless the range is open only briefly */
};

struct within_thread {
	bool opens; /* the range */
	bool idles; /* as only a pool's threads do */
};

struct within {
	const char *label; /* of the routine, or the range's name */
	bool is_range;
	bool *regions; /* by region: whether it is the one */
	struct within_context *contexts;
	struct within_process *processes; /* NULL if call paths tell everything */
	size_t process_count;
	struct within_thread *threads; /* by location, once its process is scanned */
	struct interval_file file;
};

/* For a routine's region, or any region of a range. Sets input->within; input_close frees it. */
void within_choose(struct input *input, uint32_t region, const char *label);
void within_free(struct within *within); /* accepts NULL */

/* How a thread's time outside clocked regions is known to be inside. */
enum within_rule {
	WITHIN_BY_PATH,   /* a sample's path has the routine */
	WITHIN_BY_CLOCK,  /* the thread has the range open */
	WITHIN_BY_LEADER, /* it works in the team of a thread that is inside */
};

struct within_frame {
	bool inside, clocked, in_team;
};

/* Follows one location. Give it every entry, leave, sample and message, in order. */
struct within_cursor {
	const struct trace *trace;
	const struct within *within;
	const struct within_process *process; /* or NULL */
	enum within_rule rule;
	bool on_stream, is_main, idles;
	VEC(struct within_frame) stack; /* the first stands for the outside */
	uint64_t edge;                  /* the time of the latest entry or leave */
	bool was_inside;                /* until then */
	struct map sampled;             /* by context: whether its latest sample was inside */
	uint64_t launches_beside; /* calls that queued GPU work outside, while the range was open */
	struct map requests;      /* by id: whether it was posted inside */
	struct interval_reader times, correlations;
};

/* Thread-safe. */
void within_cursor_open(struct within_cursor *cursor, const struct input *input, uint32_t location);

/* The same, with what is known of the process so far. */
void within_cursor_init(struct within_cursor *cursor, const struct input *input, uint32_t location,
                        enum within_rule rule);
void within_cursor_close(struct within_cursor *cursor);

/* Whether the innermost open region is inside. */
static inline bool within_is_inside(const struct within_cursor *cursor)
{
	return vec_last(&cursor->stack)->inside;
}

static inline bool within_names_context(const struct within *within, uint32_t context)
{
	return context != TRACE_NONE && within->contexts[context].is_named;
}

/* Each returns whether the event is inside. A request is where it was posted. */
bool within_enter(struct within_cursor *cursor, const struct entry *entry);
bool within_leave(struct within_cursor *cursor, uint64_t time);
bool within_sample(struct within_cursor *cursor, const struct sample *sample);
bool within_message(struct within_cursor *cursor, const struct message *message);

#endif
