/*
 * The event model: a trace's definitions, and the events of one location at a time. Every reader
 * produces it and every writer and report consumes it. References are dense indices; times are
 * nanoseconds from the start of the trace. Texts are never NULL, and live in the trace's pool.
 */
#ifndef ACCPROF_MODEL_TRACE_H
#define ACCPROF_MODEL_TRACE_H

#include "formats/base/error.h"
#include "formats/base/pool.h"
#include "formats/model/vocabulary.h"

#define TRACE_NONE UINT32_MAX
#define UNATTRIBUTED_NAME "[unattributed]"
#define DEVICE_CODE_NAME "[device code]"
#define GPU_STARTUP_NAME "[GPU start-up]"

enum language { LANGUAGE_UNKNOWN, LANGUAGE_C, LANGUAGE_CXX, LANGUAGE_FORTRAN };

/* A routine, a directive, a library call or a kernel. One source routine is one region. */
struct region {
	const char *name;   /* "sub", "acc_compute@a.f90:12", "MPI_Send", a demangled kernel */
	const char *scope;  /* module, host or class */
	const char *symbol; /* as the linker knows it */
	const char *file, *module; /* source path; executable or library */
	uint32_t line, end_line;
	uint8_t role;     /* enum region_role */
	uint8_t language; /* enum language */
	uint8_t action;   /* enum action */
	uint8_t paradigm; /* enum paradigm */
	uint32_t traits;  /* of enum trait */
};

/*
 * A node of the call tree: `region`, called from `parent`, and executing file:line itself. So a
 * directive's or a call's source line is that of its parent. Parents come before their children.
 */
struct context {
	uint32_t parent; /* or TRACE_NONE */
	uint32_t region;
	const char *file;
	uint32_t line;
};

struct process {
	uint32_t rank; /* in MPI_COMM_WORLD; processes without one follow the ranks */
	uint32_t pid;
	const char *name, *host;
	const char *executable; /* its path; "" or NULL if the trace does not say */
	uint64_t begin, end;    /* its first and last event; both 0 if the trace does not say */
};

enum location_kind {
	LOCATION_THREAD,
	LOCATION_HELPER_THREAD, /* never ran user code: in no percentage */
	LOCATION_STREAM,        /* work that overlaps on one stream gets a further location */
	LOCATION_METRIC,
};

struct location {
	uint8_t kind; /* enum location_kind */
	uint32_t process;
	uint32_t number; /* thread within its process, from 0; or the stream's id */
	uint32_t device; /* of a stream, or TRACE_NONE */
	const char *name;
	uint64_t events;
	/* Threads that ran here after the first, one at a time. Recording is off between them. */
	uint32_t later_threads;
};

struct device {
	uint32_t process, ordinal;
	const char *name, *uuid;
	bool has_peak;
	uint64_t peak_bytes; /* the most memory that the process had allocated on it */
};

struct communicator {
	const char *name;
	uint64_t key; /* the same on every member; tells communicators with equal members apart */
	bool self;
	VEC(uint32_t) members;        /* world ranks, in the communicator's order */
	VEC(uint32_t) remote_members; /* the other side of an inter-communicator */
};

struct metric {
	const char *name, *unit;
	bool accumulated;
};

/* A source file as it was when the trace was made. */
struct source_file {
	const char *path;
	uint64_t size;
	uint32_t crc32;
	uint32_t code_lines, misfits; /* that the binary names; those of them that hold no code */
	bool newer;                   /* than a binary that was built from it */
	const char *md5; /* of the text that the compiler read, in hexadecimal; or NULL */
};

struct measure_state {
	bool measured;      /* if so an absence is 0, otherwise it is n/a */
	const char *reason; /* why not, when that is worth telling */
};

/* A fact for `accreport info`, such as the sampling rate or the clock residual. */
struct fact {
	const char *key, *value;
};

/*
 * What a trace can tell. Its reader says so, and the analysis asks nothing else of its origin. The
 * numbers of this and the next enum are stored in converted archives: append, never edit.
 */
enum capability {
	/* Time thread by thread, with call paths. Without it there are no events, only totals. */
	TELLS_THREADS = 1 << 0,
	/* When things happened. Without it the events are totals, laid end to end. */
	TELLS_ORDER = 1 << 1,
	/* Samples show time in a runtime, even where its calls were not recorded. */
	TELLS_RUNTIME_FRAMES = 1 << 2,
	/* Each entry of a routine is one call of it. */
	TELLS_CALLS_BY_ENTRY = 1 << 3,
	/* Directives have their async queues, and copies their addresses and kinds of memory. */
	TELLS_QUEUES_AND_MEMORY = 1 << 4,
};

/* Parts of a measure that a trace does not hold, although it holds the rest. */
enum omission {
	LACKS_PREEMPTION = 1 << 0, /* whenever a thread had no core, it counts as blocked */
	LACKS_COPY_SIZES = 1 << 1,
	LACKS_MESSAGES = 1 << 2, /* MPI's calls are timed, but not all tell what they moved */
	LACKS_RECEIVED_SIZES = 1 << 3,
	LACKS_RANKS = 1 << 4,   /* so it cannot tell how long a call waited for another rank */
	LACKS_SAMPLES = 1 << 5, /* so no routine has the time between its calls */
};

struct trace {
	struct pool strings;
	const char *program, *command, *creator;
	uint32_t format_version;  /* 0 for another tool's trace */
	uint64_t duration, epoch; /* epoch: the start, in nanoseconds since 1970, or 0 */
	uint64_t sample_period;
	uint64_t lost_events;
	uint32_t capabilities, lacks;
	bool complete;
	bool summary;      /* totals laid end to end: the order of events means nothing */
	bool has_contexts; /* as read: threads have samples and entries with contexts */
	struct measure_state measures[MEASURE_COUNT];
	VEC(const char *) warnings; /* whole sentences */
	VEC(struct fact) facts;
	VEC(struct region) regions;
	VEC(struct context) contexts;
	VEC(struct process) processes;
	VEC(struct location) locations; /* by process, threads first */
	VEC(struct device) devices;
	VEC(struct communicator) communicators;
	VEC(struct metric) metrics;
	VEC(struct source_file) sources;
};

/* Whether it has all of the capabilities. */
static inline bool trace_tells(const struct trace *trace, unsigned capabilities)
{
	return (trace->capabilities & capabilities) == capabilities;
}

static inline bool location_is_thread(const struct location *location)
{
	return location->kind == LOCATION_THREAD || location->kind == LOCATION_HELPER_THREAD;
}

struct entry {
	uint64_t time;
	uint32_t region;
	/* The node of `region`. TRACE_NONE in an Enter/Leave trace, whose nesting is the path. */
	uint32_t context;
	const struct attributes *attributes; /* may be NULL */
	bool in_body; /* of the data construct around it, rather than a step of its entry or exit */
};

/* Covers the time since the previous sample that was neither clocked nor switched off. */
struct sample {
	uint64_t time;
	uint32_t context;
	bool idle;    /* a pool thread between parallel regions: not part of thread_s */
	uint8_t side; /* enum sample_side */
	struct weights weights;
};

#define KERNEL_WHOLE 1000000000

/*
 * Where a share of a kernel's time goes, in its launches on this stream from now on. The parts of
 * one kernel stand together, and replace those that it had before.
 */
struct kernel_part {
	uint32_t context; /* its root is the kernel */
	uint32_t share;   /* of KERNEL_WHOLE */
	uint8_t stall;    /* enum stall */
	bool first;
};

/*
 * Receives one location's events: times never fall, every enter has its leave, and a leave closes
 * the innermost region. Any callback may be NULL.
 */
struct event_sink {
	void (*enter)(void *user, const struct entry *entry);
	void (*leave)(void *user, uint64_t time, const struct attributes *attributes);
	void (*sample)(void *user, const struct sample *sample);
	void (*message)(void *user, uint64_t time, const struct message *message);
	void (*metric)(void *user, uint64_t time, uint32_t metric, double value);
	/* The thread's exact number of calls of a routine. */
	void (*calls)(void *user, uint64_t time, uint32_t region, uint64_t count);
	void (*kernel_part)(void *user, uint64_t time, const struct kernel_part *part);
	/* Recording was switched on or off. It is on at first. */
	void (*recording)(void *user, uint64_t time, bool on);
};

/* Fills the NULL callbacks with ones that do nothing, so that a reader need not ask. */
void event_sink_complete(struct event_sink *sink);

/* An empty, complete trace in which nothing is measured yet. */
struct trace *trace_new(void);
void trace_free(struct trace *trace);

bool trace_has_role(const struct trace *trace, enum region_role role);

/* The pool's copy of a text; NULL becomes "". */
const char *trace_text(struct trace *trace, const char *text);

/*
 * The world rank of a message's peer or root, as seen by world rank `own`, which may be on either
 * side of an inter-communicator. TRACE_NONE if there is no such rank.
 */
uint32_t trace_peer_rank(const struct trace *trace, const struct message *message, uint32_t own);

/* Adds a fact, or replaces the one with that key. */
__attribute__((format(printf, 3, 4))) void trace_set_fact(struct trace *trace, const char *key,
                                                          const char *format, ...);

/* Adds a sentence for the user, unless it is there already. */
__attribute__((format(printf, 2, 3))) void trace_warn(struct trace *trace, const char *format, ...);

#endif
