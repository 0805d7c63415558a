/* What the parts of the OpenACC source share: the call in progress, and each thread's state. */
#ifndef ACCPROF_OPENACC_CONSTRUCT_H
#define ACCPROF_OPENACC_CONSTRUCT_H

#include "record/agent/agent.h"
#include "record/sources/openacc/clauses.h"

#define QUEUE_DEFAULT (-1) /* `async` without a number; in a list of waits, every queue */
#define QUEUE_NONE (-2)
#define STAGED_MAX 512
#define VENDOR_DEPTH_MAX 16

/* A directive's place, as the live output words it. */
struct site {
	const char *file, *function;
	uint32_t line, thread;
	int device, queue;
};

/* One call of the runtime that a wrapper saw. It lives on the wrapper's stack. */
struct construct {
	/* Given by the wrapper. */
	enum region_role role;
	const char *name, *symbol; /* they differ in the API's Fortran spellings */
	const void *caller;
	struct clauses clauses;
	int queue;
	int awaited;   /* the queue that a wait is for */
	bool foreign;  /* another runtime than GCC's: it reports the details itself */
	bool disabled; /* by an `if` clause */
	uint32_t path; /* 0 for the caller's, which is then filled in */

	bool followed, entered, on_device;
	struct site site; /* only if there is live output */
};

/* A small upload, which the runtime may pack into one copy with its own data. */
struct staged_upload {
	uint32_t clause;
	bool counted;
};

/* An acc_prof event that has started. */
struct vendor_frame {
	uint8_t event;
	bool entered, ended, is_runtime_data;
	uint32_t variable;
	uintptr_t host_address;
};

struct data_region;

struct openacc_thread {
	struct construct *construct;      /* the call of the runtime that the thread is in */
	struct data_region *data_regions; /* the open ones, innermost first */
	uint32_t untracked_data_regions;
	uint32_t number; /* from 1, in the live output */
	uint32_t vendor_depth, staged_count;
	struct vendor_frame vendor_frames[VENDOR_DEPTH_MAX];
	struct staged_upload staged[STAGED_MAX];
};

struct openacc_thread *openacc_thread(struct thread *thread);

/* Call these around the real function, outside the re-entrancy guard. */
void construct_begin(struct construct *construct);
void construct_end(struct construct *construct);

/* Whether the function is in a shared libgomp, whose entry points the agent wraps. */
bool is_in_libgomp(const void *function);

#endif
