/* A process's OpenACC, driver and GPU events, each whole and with the directive that caused it. */
#ifndef ACCPROF_CONVERT_PGI_ACTIVITY_H
#define ACCPROF_CONVERT_PGI_ACTIVITY_H

#include "report/analysis/replay/replay.h"

/* Where in the user's code something was asked for. */
struct origin {
	const struct region *routine;   /* or NULL */
	const struct region *directive; /* or an acc_ call; NULL outside both */
	const char *file;
	uint32_t line;
};

/* The host's side of an activity: itself, or for GPU work the call that queued it. */
struct host_call {
	uint64_t start, end;
	uint32_t thread; /* within its process */
	bool async;
	int64_t queue;
	const char *event; /* as acc_prof names it, "acc_enqueue_upload"; NULL if it is none */
};

struct activity {
	const struct region *region;
	const struct location *location;
	const struct attributes *attributes;
	uint64_t start, end;
	uint64_t count;     /* more than 1 in a trace of totals */
	uint64_t exclusive; /* its time less that of the acc_prof events inside it */
	bool is_resumed;    /* it goes on with one that was counted before */
	bool is_directive;  /* the one in `origin` */
	bool is_api_call;   /* of CUDA, and not made by another */
	bool joined;        /* `call` is known */
	struct origin origin;
	struct host_call call;
};

typedef void activity_visitor(void *user, const struct activity *activity);

/* Whether any of its locations is. */
bool process_is_selected(const struct input *input, uint32_t process);

/* Visits activities as they end: thread by thread, then stream by stream. */
int activities_visit(struct input *input, struct path_tree *paths, uint32_t process,
                     activity_visitor *visit, void *user, struct error *error);

static inline const char *origin_routine_name(const struct origin *origin)
{
	return origin->routine ? origin->routine->name : "unknown";
}

/* The number of the GPU that did the work; 0 for what ran on the host. */
uint32_t activity_device(const struct trace *trace, const struct activity *activity);

/* DIRECTION_TO_DEVICE or DIRECTION_TO_HOST for such a copy; otherwise 0. */
enum direction activity_transfer(const struct activity *activity);

#endif
