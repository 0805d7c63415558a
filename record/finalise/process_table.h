/* The processes of a run: those that left spools, how they are related, and which are kept. */
#ifndef ACCPROF_FINALISE_PROCESS_TABLE_H
#define ACCPROF_FINALISE_PROCESS_TABLE_H

#include "formats/model/trace.h"
#include "formats/spool/reader.h"
#include "record/finalise/endings.h"

/* The CPU time from which a process matters, whatever it is. */
#define WORK_NS UINT64_C(100000000)

/* One process image: a process from its start or exec to its end or next exec. */
struct spooled {
	const char *path;
	const char *part; /* the folder of its part of the archive */
	struct spool_header header;
	bool live; /* its process is still running */

	/* From process_tree.c. */
	bool named;                 /* the last image of the process that accrecord started */
	bool launcher;              /* it is there to start or serve the ranks of a parallel job */
	uint64_t delegated;         /* the summed lifetimes of the programs that it started */
	bool has_status, dismissed; /* the latter: another process of the run told it to end */
	int wait_status;
	uint32_t
		first_rank; /* of its MPI world in the trace; already added to the header's ranks */

	uint64_t step; /* equal in the processes of one MPI world */

	/* From process_filter.c. */
	uint64_t cpu;
	bool installed;  /* it belongs to the system, or to a software stack */
	bool worked;     /* enough to be kept on its own account */
	bool supervises; /* not the user's program, and it mostly waited for others */
	bool attends;    /* it ran beside the work until it was told to end, as a monitor does */
	bool kept;       /* it goes into the trace */
};

/* A program that was started and left no spool. */
struct unrecorded {
	const char *name; /* "" for the child of a fork */
	uint32_t pid;
	uint64_t begin, end; /* the end is 0 if unknown */
	bool live;
	bool lacks_agent; /* by its own report */
};

/* A process whose children used more CPU time than the recorded ones account for. */
struct shortfall {
	const char *parent;
	uint64_t cpu;
};

struct process_table {
	/* The kept ones first, by rank, and each program before its workers. */
	VEC(struct spooled) processes;
	size_t kept;
	VEC(const char *) problems; /* why a spool could not be read */
	VEC(struct unrecorded) unrecorded;
	VEC(struct shortfall) shortfalls;
	VEC(const char *) lost_spawns; /* commands of MPI_Comm_spawn from which no spool came */
	bool has_status;               /* of the named command, outside a parallel job */
	int wait_status;
	struct endings endings;
	struct pool texts; /* owns the texts above */
};

struct table_request {
	bool ended;   /* the job is over, and only a lock shows that a process has outlived it */
	bool of_rank; /* only the launcher's rank `rank`, which serves to make its parts early */
	uint32_t rank;
	size_t files_max; /* if not 0, a sample of so many files is enough */
};

/* Reads the headers and logs in a run's folder, or in a rank's. */
int process_table_read(const char *folder, struct table_request request,
                       struct process_table *table, struct error *error);
void process_table_free(struct process_table *table);

/* MPI's rank, or else the launcher's, or else TRACE_NONE. */
static inline uint32_t spooled_rank(const struct spooled *process)
{
	const struct spool_header *header = &process->header;

	return header->mpi_rank != SPOOL_NO_RANK ? header->mpi_rank : header->rank;
}

static inline bool spooled_uses_mpi(const struct spooled *process)
{
	return process->header.mpi_rank != SPOOL_NO_RANK;
}

static inline uint64_t spooled_lifetime(const struct spooled *process)
{
	return process->header.alive - process->header.begin;
}

/* Its part depends on what is yet to happen, or on the other processes. */
static inline bool spooled_is_provisional(const struct spooled *process)
{
	return process->live || process->supervises || process->first_rank;
}

/* The image that accrecord itself started, whose time begins at the launch. */
static inline bool spooled_was_launched(const struct spooled *process)
{
	return process->header.begin < process->header.first_clocks.monotonic;
}

/* Whether any process of the run is still there, apart from a launcher's. */
bool process_table_has_live(const struct process_table *table);

/* How many ranks the job had, or 0. */
uint32_t process_table_ranks(const struct process_table *table);

/*
 * Whether other hosts may hold more of the run on their own disks: ranks of a step on several hosts
 * are missing, or a launcher ran and none of its ranks is there.
 */
bool process_table_lacks_hosts(const struct process_table *table);

/* Whether the spool was written on this host, since it last started. */
bool is_this_boot(const struct spool_header *header);

/* Sets what is kept, and puts the processes in their final order. */
void process_filter_apply(struct process_table *table);

/* A wrapper that the user named and that only waited is in the trace, but in no percentage. */
static inline bool spooled_only_waits(const struct spooled *process)
{
	return process->supervises && process->named && !process->worked;
}

/* Tells `run` how it went. The table has at least one kept process. `wait_status` may be NULL. */
void outcome_describe(struct trace *run, const struct process_table *table, const int *wait_status);

/* For the files that fill the table. */

/* Comes first, and sorts the processes by host, pid and time, which the others need. */
void process_tree_build(struct process_table *table);

/* The index of the first image that is not before this host, pid and time. */
size_t process_tree_find(const struct process_table *table, const char *host, uint32_t pid,
                         uint64_t time);

/* The image at that index if it has this host and pid, or NULL. The index may be out of range. */
struct spooled *process_tree_image(const struct process_table *table, size_t index,
                                   const char *host, uint32_t pid);

/* Takes in one host's process log. */
void process_log_read(struct process_table *table, const char *path, const char *host);

#endif
