/* The steps that turn one spool into one part of the archive, and the state that they share. */
#ifndef ACCPROF_FINALISE_CONVERSION_H
#define ACCPROF_FINALISE_CONVERSION_H

#include "formats/otf2/writer.h"
#include "record/finalise/short_lives.h"
#include "record/finalise/sites.h"

struct gpu_work;

enum thread_use {
	THREAD_PROGRAM,
	THREAD_LIBRARY_POOL, /* works for a third-party library, and is idle while it sleeps */
	THREAD_HELPER,
	THREAD_DORMANT, /* a helper that hardly ran, and called nothing that is recorded */
};

/* What only the whole run tells about a process. */
struct placement {
	uint32_t rank;       /* TRACE_NONE for a process without one */
	uint32_t first_rank; /* of its MPI world */
	enum thread_use main_thread;
	struct short_lives *short_lives; /* the pool that it is in, or NULL */
	uint32_t serial;
	uint64_t step;
};

struct conversion {
	const struct placement *placement;
	const struct spool *spool;
	struct trace *trace;
	struct archive_writer *writer;
	struct symbols *symbols;
	struct stacks *stacks;
	struct sites *sites;
	struct gpu_work *gpu;
	VEC(uint64_t) switches;   /* when recording went off, on again, off again... */
	struct map communicators; /* the spool's id -> the trace's index */
	uint64_t counted_calls;
};

/* Writes the part into `directory`, and PATH.missing if a binary is not the one that ran. */
int convert_spool(const char *path, const struct placement *placement, const char *directory,
                  struct error *error);

enum thread_use thread_classify(struct conversion *conversion, const struct spool_thread *thread);

/* Adds and writes the locations of all threads. */
int lanes_write(struct conversion *conversion, struct error *error);

/* Both send events to the location that the writer has begun. */
void timeline_write(struct conversion *conversion, const struct spool_thread *thread,
                    enum thread_use use);
void calls_write(struct conversion *conversion, const struct spool_thread *thread);

/* Whether the thread has counted calls of a routine of the user's. */
bool calls_reach_user(struct conversion *conversion, const struct spool_thread *thread);

/* Tells the symbols what --own-code named, before any is looked up. */
void notes_claim_own_code(const struct conversion *conversion);

/* Adds what the agent noted, its losses, the estimated overhead and the source files' sums. */
void notes_add(struct conversion *conversion);
void overhead_estimate(const struct conversion *conversion);

/* Adds the spool's to the trace. `indices` gets the index of each sound one, by its id. */
void communicators_define(const struct spool *spool, struct trace *trace, struct map *indices);

/*
 * Sets them apart from those of the trace's other MPI worlds: a further step of a job script has
 * the same ranks, and those that MPI_Comm_spawn made start at `first_rank`.
 */
void communicators_place(struct trace *trace, uint32_t first_rank, uint64_t step);

/*
 * Kernels, copies and memsets: loaded first, told their causes, and written last. In between they
 * wait in files in the folder `scratch`.
 */
struct gpu_work *gpu_load(struct conversion *conversion, const char *scratch);
void gpu_free(struct gpu_work *gpu); /* accepts NULL */

/* A host call with these attributes, a correlation among them, returned at that time. */
void gpu_caused(struct gpu_work *gpu, uint64_t time, uint32_t context,
                const struct attributes *attributes);

/* The main thread was in that clocked region from `begin` to `end`. */
void gpu_host_was_in(struct gpu_work *gpu, uint64_t begin, uint64_t end, uint32_t context);
/* Outside such regions, it was in that context from the previous such call until this time. */
void gpu_host_was_at(struct gpu_work *gpu, uint64_t time, uint32_t context);

/* The index of the trace's device with that ordinal, which is added if it is new. */
uint32_t gpu_device(struct gpu_work *gpu, uint32_t ordinal);

/* Adds and writes a location for each stream, and more where its work overlaps. */
int gpu_write(struct gpu_work *gpu, struct error *error);

/* In this order, after gpu_load(). The holdings go to the end of the main thread. */
void device_memory_find_peaks(struct conversion *conversion);
void device_memory_write_holdings(struct conversion *conversion, uint64_t time);
int device_memory_write_tracks(struct conversion *conversion, struct error *error);

#endif
