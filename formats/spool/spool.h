/*
 * The spool: what the agent writes while the program runs, one file per process image, in
 * TRACE/spool/. Header only, in the machine's byte order, all times CLOCK_MONOTONIC nanoseconds.
 *
 * A file is a header page followed by chunks. A chunk belongs to one stream, which one thread
 * writes, and a stream's chunks stand in order. A chunk's `used` is raised after each whole record,
 * so the file is readable at any instant. Pages without a chunk's magic are skipped.
 *
 * Ids of names, modules, paths, regions and threads are unique in the file and start at 1, with 0
 * for none. A definition may stand in any stream, so read all definitions first; a path's id is
 * above its parent's. Equal things may be defined again under new ids.
 */
#ifndef ACCPROF_SPOOL_SPOOL_H
#define ACCPROF_SPOOL_SPOOL_H

#include <stddef.h>

#include "formats/model/vocabulary.h"

#define SPOOL_FOLDER "spool"
#define SPOOL_KEPT_SUFFIX ".kept" /* of that folder, once it is done with */
#define SPOOL_RUNS "runs"         /* in that folder: runs that have a folder of their own */
#define SPOOL_JOB_FILE "job"      /* holds a run's id, a blank, and its date in nanoseconds */
/* With the id appended: the same in a name, of which no host can remember an earlier run's. */
#define SPOOL_ID_FILE "id."
/* In a run's folder: the archive beside it is another run's, and must stay. */
#define SPOOL_GUEST_FILE "guest"
#define SPOOL_SUFFIX ".spool"
#define SPOOL_PART_SUFFIX ".part"       /* after a spool's name: the archive of that process */
#define SPOOL_LOG_SUFFIX ".processes"   /* after a host's name */
#define SPOOL_MISSING_SUFFIX ".missing" /* after a spool's name: the files that it still needs */
#define SPOOL_MAGIC "accspool"
#define SPOOL_CHUNK_MAGIC 0x6b6e6863u
#define SPOOL_VERSION 2 /* 1 lacks the types after SPOOL_TOTAL, and is read as it is */
#define SPOOL_PAGE 4096
#define SPOOL_RECORD_MAX 8192
#define SPOOL_NO_RANK UINT32_MAX

/* X(id, what was lost, why) */
#define SPOOL_LOSSES(X)                                                                            \
	X(NO_SPACE, "records", "the disk or the file-size limit was full")                         \
	X(SIZE_CAP, "records", "the trace reached --max-size")                                     \
	X(THREAD, "threads", "there was no memory to follow them")                                 \
	X(GPU_DROPPED, "GPU records", "CUPTI dropped them")                                        \
	X(GPU_UNFINISHED, "GPU records", "the program's end or a kernel's fault cut them short")   \
	X(MPI_UNTRACKED, "MPI messages", "their requests or communicators could not be followed")  \
	X(RANGES, "NVTX ranges", "a thread had too many open at once")

enum spool_loss {
#define X(id, what, why) SPOOL_LOSS_##id,
	SPOOL_LOSSES(X)
#undef X
		SPOOL_LOSS_COUNT
};

enum spool_state {
	SPOOL_RUNNING, /* or killed: a live writer holds a shared lock on the file */
	SPOOL_EXITED,
	SPOOL_REPLACED, /* by exec; the next image has the same host and pid */
};

struct spool_clock_pair {
	uint64_t monotonic, realtime;
};

/* User time since the fork, which an exec does not reset. System time goes on after the exit. */
struct spool_usage {
	uint64_t own;
	uint64_t children; /* of those that were waited for, and their descendants */
};

/* The first page, updated in place. */
struct spool_header {
	char magic[8];
	uint32_t version, state;
	uint32_t pid, parent_pid;
	uint32_t rank, ranks; /* from the launcher's variables; SPOOL_NO_RANK and 0 without */
	uint32_t mpi_rank, mpi_ranks; /* from MPI_Init in this process; likewise */
	uint32_t forked;              /* 1 for the child of a fork, which is no new program */
	uint32_t summary;             /* 1 if it holds totals in place of events */
	uint64_t begin;
	uint64_t alive; /* the last sign of life, and the end once the state says so */
	uint64_t sample_period;
	struct spool_clock_pair first_clocks, last_clocks;
	uint64_t losses[16];
	char host[72], boot_id[40];
	char program[1024];      /* the executable's path */
	char command[2048];      /* its arguments, joined by blanks */
	uint64_t longest_period; /* of its workers' samples; 0 if they kept sample_period */
	/* The rest is 0 where it is not known, as in the first release's spools. */
	struct spool_usage last_usage; /* at exit or exec */
	uint64_t mpi_begin;            /* when MPI_Init returned */
	uint64_t world;  /* not 0 under MPI_Comm_spawn, whose processes have ranks of their own */
	uint64_t mapped; /* 1 if records reach the file at once, and not twice a second */
	uint64_t stray_cpu; /* of threads that could not be followed, at least */
	/* The agent's own time in the program's threads: what it clocked, and what samples found.
	 */
	_Atomic uint64_t overhead_clocked, overhead_sampled;
	uint64_t step;           /* equal in the ranks that one command of a launcher started */
	uint64_t time_namespace; /* a hash of its offsets, by which the clock differs from the
	                            boot's */
	uint64_t hosts;          /* that the step has at least */
};

enum spool_process_event_kind {
	SPOOL_PROCESS_STARTED = 1, /* it is about to run `name`; without a name, it was forked */
	SPOOL_PROCESS_NOT_STARTED, /* takes that back, as the exec failed */
	SPOOL_PROCESS_ENDED,       /* with the wait status `value` */
	SPOOL_PROCESS_DISMISSED,   /* another process sent it a signal to end; pid 0 is a group */
	SPOOL_PROCESS_SPAWNED,     /* MPI started `pid` processes of `name`, as the world `value` */
};

/* The `value` of a start that the process logs itself, on finding that the agent did not load. */
enum { SPOOL_RUNS_WITHOUT_AGENT = 1 };

/*
 * A process log, HOST.processes, is a series of these. All processes of a host append to it what
 * they know of each other, so that one that left no spool, or did not close it, is accounted for.
 */
struct spool_process_event {
	uint32_t kind, pid;
	uint64_t time, value;
	char name[488];
};

struct spool_chunk {
	uint32_t magic;
	uint32_t stream; /* the id of the thread that writes it */
	uint32_t size;   /* with this header; a multiple of SPOOL_PAGE */
	uint32_t used;   /* with this header */
};

enum spool_type {
	SPOOL_NAME = 1,
	SPOOL_MODULE,
	SPOOL_PATH,
	SPOOL_REGION,
	SPOOL_THREAD_BEGIN,
	SPOOL_THREAD_END,
	SPOOL_SAMPLE,
	SPOOL_ENTER,
	SPOOL_LEAVE,
	SPOOL_SWITCH,
	SPOOL_NOTE,
	SPOOL_DEVICE,
	SPOOL_GPU_WORK,
	SPOOL_COMMUNICATOR,
	SPOOL_MESSAGE,
	SPOOL_CALLS,
	SPOOL_TOTAL,
	SPOOL_DEVICE_LIMITS,
	SPOOL_CUBIN,
	SPOOL_GPU_SAMPLES,
	SPOOL_GPU_ROUND,
	SPOOL_GPU_COUNTERS,
	SPOOL_SIGHTING,
	SPOOL_CLAUSES,
	SPOOL_MEMORY_LEVEL,
	SPOOL_HOLDING,
};

/* Every record starts so. Texts at the end of a record end in a NUL. */
struct spool_record {
	uint16_t type;
	uint16_t size; /* of the whole record; a multiple of 8 */
	uint32_t id;   /* each type says of what */
};

/*
 * In place of an ENTER, a LEAVE or a MESSAGE that equals an earlier record of its chunk in all but
 * the time. Fresh pages are most of the cost of an event, and loops repeat themselves. A record
 * starts at a multiple of 8 bytes, so a zeroed repeat may stand before it as padding.
 */
struct spool_repeat {
	uint16_t original; /* in words from the start of the chunk */
	/*
	 * A record has its size here, which is even, so an odd value marks a repeat. It is twice
	 * the nanoseconds since the chunk's previous event of these types, plus 1.
	 */
	uint16_t mark;
};

#define SPOOL_REPEAT_PASSED_MAX 0x7fffu

static inline struct spool_repeat spool_repeat(unsigned original, uint64_t passed)
{
	return (struct spool_repeat){ original, 2 * passed + 1 };
}

static inline bool spool_is_repeat(const struct spool_repeat *repeat)
{
	return repeat->mark % 2;
}

static inline unsigned spool_repeat_passed(const struct spool_repeat *repeat)
{
	return repeat->mark / 2;
}

static inline bool spool_can_repeat(unsigned type)
{
	return type == SPOOL_ENTER || type == SPOOL_LEAVE || type == SPOOL_MESSAGE;
}

struct spool_name {
	struct spool_record head; /* the name */
	char text[];
};

struct spool_module {
	struct spool_record head;  /* the module */
	uint64_t bias, start, end; /* run-time address = bias + the file's address */
	/* With a size of 0 the id starts with the sum of code_layout.h, or 0 if that is unknown. */
	uint8_t is_program, build_id_size, build_id[38];
	char path[];
};

/* In place of a module: the path nodes that are not frames. */
#define SPOOL_UNKNOWN_CODE 0u       /* an address in no module */
#define SPOOL_TRUNCATED 0xffffffffu /* the frames above this one could not be found */
#define SPOOL_FORKED 0xfffffffeu    /* above: the thread that forked this one; below: its own */
#define SPOOL_STARTUP 0xfffffffdu   /* loading, before any code of the program ran */
#define SPOOL_RECORDER 0xfffffffcu  /* the agent's own work, for the frames above */
#define SPOOL_MIGRATION 0xfffffffbu /* the frame above waits for a page of managed memory */

/* One frame. The agent's own frames are left out. */
struct spool_path {
	struct spool_record head; /* the path */
	uint32_t parent, module;
	uint64_t address; /* in the file's numbering, inside the instruction: a return address less
	                     1 */
};

struct spool_region {
	struct spool_record head; /* the region */
	uint16_t role;
	uint8_t action;
	uint8_t paradigm;    /* 0 for the role's own, which is all that older agents write */
	uint32_t name;       /* 0 for a directive, which is named after its role and its line */
	uint32_t file, line; /* where the runtime says a directive is; 0 to go by the path */
};

enum spool_thread_role {
	SPOOL_THREAD_MAIN,
	SPOOL_THREAD_CREATED, /* by pthread_create */
	SPOOL_THREAD_ADOPTED, /* first seen when it called the agent */
	SPOOL_THREAD_WORKER,  /* created for a team, as of an OpenMP parallel region */
};

/* Streams without one of these, the watcher's among them, are no location. */
struct spool_thread_begin {
	struct spool_record head; /* the thread */
	uint64_t time;
	uint32_t tid, role;
};

/* Missing after a kill. May stand in another thread's stream. */
struct spool_thread_end {
	struct spool_record head; /* the thread */
	uint64_t time;
	char name[16];
};

/*
 * See struct sample. A sleeping thread's samples stand in the watcher's stream, so merge by
 * `sequence`. No sample lies inside a clocked region, but it may share a time with either end.
 */
struct spool_sample {
	struct spool_record head; /* the thread sampled */
	uint64_t time;
	uint32_t path; /* 0 if it has none */
	uint32_t sequence : 29, side : 2, idle : 1;
	struct weights weights;
};

/* Sightings are written until those of a thread in one state add up to this. */
#define SPOOL_SIGHTINGS_SPAN UINT64_C(100000000)

/*
 * A look that found a young thread, and the time that such a look stands for. A thread's samples
 * can hold only its own time, however much of other threads' no look has found. The first sighting
 * stands for no time, and its path is the thread's start routine, or 0 for the main thread.
 */
struct spool_sighting {
	struct spool_record head; /* the thread */
	uint64_t claim;
	uint32_t path;
	uint8_t asleep, side, idle, unused;
};

/* Writes the `wanted` attributes in the layout below. Returns the number of words. */
static inline size_t attributes_pack(uint64_t *words, const struct attributes *attributes,
                                     uint64_t wanted)
{
	size_t count = 1;

	words[0] = attributes ? attributes->present & wanted : 0;
	for (uint64_t left = words[0]; left; left &= left - 1)
		words[count++] = attributes->values[__builtin_ctzll(left)];
	return count;
}

/* Attributes: a bit per enum attribute, then one value per set bit. Absent if there are none. */
struct spool_enter {
	struct spool_record head; /* the region */
	uint64_t time;
	uint32_t path; /* of the caller; 0 for "directly inside the enclosing region" */
	uint32_t unused;
	uint64_t attributes[];
};

/* Closes the stream's innermost region. */
struct spool_leave {
	struct spool_record head; /* the region */
	uint64_t time;
	uint64_t attributes[];
};

/* Applies to the whole process. Time while it is off belongs to nothing. */
struct spool_switch {
	struct spool_record head; /* 1 on, 0 off */
	uint64_t time;
};

enum spool_note_kind {
	SPOOL_NOTE_WARNING,      /* a sentence for the user */
	SPOOL_NOTE_MEASURED,     /* takes back an earlier NOT_MEASURED */
	SPOOL_NOTE_NOT_MEASURED, /* with the reason, or no text if it is not worth telling */
	SPOOL_NOTE_FACT,         /* "key=value" */
	SPOOL_NOTE_OWN_CODE,     /* a library or a folder that --own-code named */
};

/* For each measure the latest note decides. With none it was not measured. */
struct spool_note {
	struct spool_record head; /* enum spool_note_kind */
	uint64_t time;
	uint32_t measure;
	char text[];
};

struct spool_device {
	struct spool_record head; /* the ordinal */
	uint32_t name, uuid;
};

/* In any stream and any order. Its cause is the ENTER with the same ATTR_CORRELATION. */
struct spool_gpu_work {
	struct spool_record head; /* the region: a kernel, a copy or a memset */
	uint64_t begin, end;      /* as CUPTI gave them, so possibly zero or reversed */
	uint32_t device, stream;
	uint64_t attributes[];
};

struct spool_device_limits {
	struct spool_record head; /* the ordinal */
	uint32_t multiprocessors, kilohertz;
	uint32_t warps, blocks, registers, shared_bytes; /* of one multiprocessor */
	uint32_t generation;                             /* the compute capability's first number */
	uint32_t unused;
};

/* A piece of a loaded module of GPU code that has source lines. The pieces stand in order. */
struct spool_cubin {
	struct spool_record head; /* the bytes in this piece */
	uint64_t checksum, size, offset;
	uint8_t bytes[];
};

/* How often a kernel's warps were seen at one instruction with one stall. */
struct spool_pc {
	uint64_t checksum; /* of the cubin */
	uint32_t function; /* a name */
	uint32_t offset;   /* from the function's start */
	uint64_t stall : 8, count : 56;
};

/* They count once the SPOOL_GPU_ROUND of that device and time is there. */
struct spool_gpu_samples {
	struct spool_record head; /* the device */
	uint64_t time;
	struct spool_pc pcs[];
};

/* Closes the samples of a device from `begin` until now. */
struct spool_gpu_round {
	struct spool_record head; /* the device */
	uint64_t time, begin;
	uint64_t unplaced; /* samples that came without an address */
	uint64_t cycles;   /* between two samples of a busy multiprocessor */
};

/* What a device's counters read over an interval. */
struct spool_gpu_counters {
	struct spool_record head; /* the device */
	uint64_t begin, end;
	uint64_t dram_bytes;
	uint32_t rates[RATE_COUNT]; /* in PPM */
};

struct spool_clause {
	uint64_t address;
	uint64_t size : 56; /* for a kind_is_pointer(), the address of the data that it leads to */
	uint64_t kind : 8;  /* enum clause_kind */
};

/*
 * What one call in the program passed to libgomp when it first ran, from which its variables are
 * named. A long table continues in further records with the same id.
 */
struct spool_clauses {
	struct spool_record head; /* the table */
	uint64_t call, body;      /* as in a path; the body is that of a compute construct, or 0 */
	uint32_t module;
	uint32_t function; /* the name of the API's routine; 0 for a directive */
	uint32_t use;      /* enum clause_use */
	uint32_t count;
	struct spool_clause clauses[];
};

/* How much memory the process has allocated on a device. Small changes are left out. */
struct spool_memory_level {
	struct spool_record head; /* the device */
	uint64_t time, bytes;
};

/* What one allocator had of a device's memory at its peak so far. The highest peak counts. */
struct spool_holding {
	struct spool_record head; /* the device */
	uint64_t time, peak;
	uint32_t region, path; /* as in the ENTER of the directive or call that allocated it */
	uint64_t attributes[]; /* its bytes, its number of blocks as REPEAT, and its variable */
};

/* A run of world ranks: first, first + step, and so on. */
struct spool_rank_run {
	int32_t first, step, count;
};

/* A long list of members continues in further records with the same id. */
struct spool_communicator {
	struct spool_record head; /* the communicator, as this process's messages name it */
	uint64_t key; /* equal on all members; with the members, it tells communicators apart */
	uint32_t name;
	uint16_t remote; /* 1 if these runs are the other side of an inter-communicator */
	uint16_t run_count;
	struct spool_rank_run runs[];
};

/* Inside its call's ENTER and LEAVE. */
struct spool_message {
	struct spool_record head;
	uint64_t time;
	struct message message;
};

/* Calls of one function by the stream's thread. Updated in place; records for one function add. */
struct spool_calls {
	struct spool_record head; /* the module */
	uint64_t address;         /* in the file's numbering */
	uint64_t count;
	uint32_t
		by_mcount; /* 1: -pg, an address inside a physical function; 0: a routine's entry */
	uint32_t unused;
};

enum spool_total_flag {
	SPOOL_TOTAL_IDLE = 1,
	SPOOL_TOTAL_CLOCKED = 2, /* an outermost clocked region */
	SPOOL_TOTAL_CAUSE = 4,   /* a call that queues GPU work */
	SPOOL_TOTAL_UNTIMED = 8,
};

enum { SPOOL_TOTAL_AMOUNTS = 3 };

/*
 * Under --summary, all events of one kind. Updated in place; records with one key add.
 *
 *   type            what          where   detail                  amounts
 *   SPOOL_SAMPLE                  path    side                    cpu, blocked, preempted
 *   SPOOL_ENTER     region        path                            the summed attributes
 *   SPOOL_MESSAGE   communicator  peer    operation << 16 | kind  bytes, bytes received
 *   SPOOL_GPU_WORK  region        device  stream                  the summed attributes
 */
struct spool_total {
	struct spool_record head; /* the thread, for samples and regions */
	uint64_t key, parent;     /* the key of the enclosing, posting or causing region, or 0 */
	uint16_t type;
	uint8_t flags, has_amounts;
	uint32_t what, where, detail;
	uint64_t count, time, amounts[SPOOL_TOTAL_AMOUNTS];
	uint64_t attributes[]; /* those that all the events share */
};

static inline enum attribute spool_summed_attribute(int amount)
{
	static const uint8_t summed[] = { ATTR_BYTES, ATTR_PREDICTED_TO_DEVICE,
		                          ATTR_PREDICTED_TO_HOST };

	return summed[amount];
}

/* The bytes that attributes_pack() needs for all of them. */
static inline size_t attributes_size(const struct attributes *attributes)
{
	size_t words = 0;

	for (uint64_t left = attributes ? attributes->present : 0; left; left &= left - 1)
		words++;
	return words ? (1 + words) * sizeof(uint64_t) : 0;
}

#endif
