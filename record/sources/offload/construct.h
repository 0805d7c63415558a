/*
 * Directives and API calls of an offloading model, such as OpenACC. A model's source translates
 * each call that it wraps into a struct construct; this folder records it, follows its data, and
 * explains the driver calls made inside it. For runtimes that report by callbacks see reported.h.
 */
#ifndef ACCPROF_OFFLOAD_CONSTRUCT_H
#define ACCPROF_OFFLOAD_CONSTRUCT_H

#include "record/agent/agent.h"
#include "record/sources/offload/clauses.h"

#define QUEUE_DEFAULT (-1) /* asynchronous, without a number; in a list of waits, every queue */
#define QUEUE_NONE (-2)

/* A directive's place, as the live output words it. */
struct site {
	const char *file, *function;
	uint32_t line, thread;
	int device, queue;
};

struct construct;

/* What only a model's runtime can tell. The first two are called outside the guard. */
struct offload_runtime {
	/* Whether a device is in use, which it then starts. `number` is for the live output. */
	bool (*find_device)(const struct construct *construct, int *number);
	bool (*is_present)(void *address, size_t size, const void *caller);
	/* As the live output words it. */
	const char *(*clause_name)(const struct clauses *clauses, size_t index);
};

/* One call of the runtime that a wrapper saw. It lives on the wrapper's stack. */
struct construct {
	/* Given by the wrapper. */
	enum region_role role;
	enum paradigm paradigm;
	const struct offload_runtime *runtime; /* NULL if it reports the details by callbacks */
	const char *name, *symbol;             /* they differ in the API's Fortran spellings */
	const void *caller;
	struct clauses clauses; /* USE_CLOSE takes those of the innermost USE_OPEN */
	int queue;
	int awaited;   /* the queue that a wait is for */
	bool disabled; /* by an `if` clause */

	bool followed, entered, on_device;
	uint32_t path;
	struct site site; /* only if there is live output */
};

/* Call these around the real function, outside the re-entrancy guard. */
void construct_begin(struct construct *construct);
void construct_end(struct construct *construct);

/* The rest is for this folder's own files. */

#define STAGED_MAX 512
#define REPORTED_DEPTH_MAX 16

/* A small upload, which the runtime may pack into one copy with its own data. */
struct staged_upload {
	uint32_t clause;
	bool counted;
};

/* A reported event that has started. */
struct reported_frame {
	uint8_t type;
	bool entered, ended, is_runtime_data;
	uint32_t variable;
	uintptr_t host_address;
};

struct offload_thread {
	struct construct *construct;      /* the call of the runtime that the thread is in */
	struct data_region *data_regions; /* the open ones, innermost first */
	uint32_t untracked_data_regions;
	uint32_t number; /* from 1, in the live output */
	uint32_t reported_depth, staged_count;
	struct reported_frame reported[REPORTED_DEPTH_MAX];
	struct staged_upload staged[STAGED_MAX];
};

struct offload_thread *offload_thread(struct thread *thread);

#endif
