/*
 * The call paths of a trace, and for each one whose time it is and of which class: the rules of
 * docs/columns.md. One tree serves all locations and all threads that read them. A path never
 * changes or moves once it is made.
 */
#ifndef ACCPROF_REPLAY_PATHS_H
#define ACCPROF_REPLAY_PATHS_H

#include <pthread.h>

#include "formats/model/trace.h"

/* A node of the tree of routines. A routine that calls itself directly stays one node. */
struct call_node {
	const struct call_node *parent;
	/* The nearest ancestor that is not recursive: this chain names each routine once. */
	const struct call_node *outer;
	uint32_t index, depth;
	uint32_t routine; /* its region, or one of the tree's two bracketed routines */
	bool recursive;   /* the routine is among its ancestors */
};

/* A line of a routine, as reached by one chain of calls. */
struct position {
	const struct call_node *call;
	const struct path *caller; /* the path whose `host` made the call, or NULL */
	const char *file;
	uint32_t line;
	bool outside; /* there is no routine yet, and `call` is [unattributed] */
};

/* Tells copies and data items apart that have the same region and cause. */
union copy_detail {
	struct {
		uint32_t direction : 3, origin : 2, host_memory : 2;
		uint32_t variable_plus_1 : 25;
	};
	uint32_t packed;
};

enum {
	DETAIL_IN_BODY = 1, /* of a region in the body of a data construct; see struct entry */
	DETAIL_STALL,       /* plus the stall, of the last frame of a kernel's part */
};

/* What a thread or a GPU does, unless it sleeps. In the order of html/page/activity.js. */
enum occupation {
	OCCUPATION_CPU,
	OCCUPATION_GPU_WAIT,
	OCCUPATION_STARTUP,
	OCCUPATION_MPI,
	OCCUPATION_OTHER_WAIT, /* at OpenMP's barriers, blocked or preempted */
	OCCUPATION_KERNEL,
	OCCUPATION_COPY, /* and memset */
	OCCUPATION_COUNT
};

/* A region, as reached through its parent. The root has neither. */
struct path {
	const struct path *parent;
	const struct position *own;   /* gets the path's figures */
	const struct position *host;  /* the innermost routine */
	const struct position *user;  /* likewise, passing over libraries called by user code */
	const struct path *directive; /* the directive or acc_ call that it is or is in, or NULL */
	const struct path *source;    /* the innermost frame of user code, or NULL */
	struct position here;         /* what those three point to, if this path moves them */
	uint64_t callers;             /* a hash of its ancestors, with direct recursion left out */
	uint32_t index;               /* parents come first */
	uint32_t region, detail;
	uint32_t context; /* one that has the frame's line, or TRACE_NONE */
	/* Equal on all paths that end in one region at one line. TRACE_NONE unless it is timed. */
	uint32_t site;
	uint8_t role;       /* enum region_role */
	uint8_t runtime;    /* enum runtime: the class of its time */
	uint8_t occupation; /* enum occupation */
	bool on_device;     /* it is, or is inside, GPU work */
	bool in_startup;
	bool in_io; /* of files */
	/* That, formatting, the allocator or the recorder, none of which can move to a GPU. */
	bool in_service;
};

struct path_rules {
	bool libraries;       /* every region is a routine */
	bool keeps_recursion; /* otherwise a frame directly inside itself takes its place */
};

struct path_tree {
	const struct trace *trace;
	struct path_rules rules;
	const struct path *root;
	const struct path **of_context;
	/*
	 * By region: whether it is the data entry or exit of the compute construct on its line,
	 * which NVHPC reports beside that construct and not inside it.
	 */
	bool *is_part_of_construct;
	uint32_t unattributed, gpu_startup; /* routines; they follow the regions if need be */
	uint32_t device_code;   /* a region; TRACE_NONE if the trace has no GPU samples */
	uint32_t routine_limit; /* above every routine's number */

	/* These grow while locations are replayed, so read them only afterwards. */
	VEC(struct path *) paths;
	VEC(struct call_node *) calls;
	VEC(const struct path *) sites; /* the first path of each */
	struct map path_index, call_index, site_index;
	pthread_mutex_t lock;
};

/* The paths of the trace's contexts come first, and so have the same indices in every run. */
struct path_tree *path_tree_new(const struct trace *trace, struct path_rules rules);
void path_tree_free(struct path_tree *tree); /* accepts NULL */

/* Finds or adds a path. Thread-safe. */
const struct path *path_child(struct path_tree *tree, const struct path *parent, uint32_t region,
                              uint32_t detail, uint32_t context);

/* The root for TRACE_NONE. */
static inline const struct path *path_of_context(const struct path_tree *tree, uint64_t context)
{
	return context < tree->trace->contexts.count ? tree->of_context[context] : tree->root;
}

static inline uint32_t path_routine(const struct path *path)
{
	return path->own->call->routine;
}

/* The directive or acc_ call that it runs in or was queued by, or NULL. */
static inline const struct path *enclosing_directive(const struct path *path)
{
	return path->directive == path ? NULL : path->directive;
}

/* Of a path that has device time. */
static inline enum stall path_stall(const struct path *path)
{
	return path->detail >= DETAIL_STALL ? path->detail - DETAIL_STALL : STALL_UNKNOWN;
}

/* Of any path but the root. */
static inline const struct region *path_region(const struct path_tree *tree,
                                               const struct path *path)
{
	return &tree->trace->regions.items[path->region];
}

/*
 * An instant has one class. Where a runtime decides it, or the trace knows no thread states, all
 * of the time is returned as `cpu`, which stands for the class of path->runtime.
 */
static inline struct weights path_classify(const struct path_tree *tree, const struct path *path,
                                           struct weights time)
{
	if (path->runtime != RUNTIME_NONE || !tree->trace->measures[MEASURE_STATES].measured)
		return (struct weights){ .cpu = weights_total(&time) };
	return time;
}

/* Whether a directive inside `outer` is one of its own, rather than a step of that one. */
static inline bool holds_directives(enum region_role outer)
{
	return outer == REGION_DATA_ENTER || role_is(outer, HAS_HOST_BODY);
}

/* Whether calling a routine from inside a directive ends that directive's time. */
static inline bool ends_directive(enum region_role role, enum region_role directive)
{
	return role == REGION_USER && !role_is(directive, HAS_HOST_BODY);
}

#endif
