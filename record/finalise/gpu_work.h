/* What gpu.c, gpu_attributes.c, gpu_migrations.c and gpu_streams.c share. */
#ifndef ACCPROF_FINALISE_GPU_WORK_H
#define ACCPROF_FINALISE_GPU_WORK_H

#include "formats/base/search.h"
#include "formats/parallel/sorter.h"
#include "record/finalise/launch.h"

enum { VARYING_COUNT = 3 };

/*
 * A kernel, a copy or a memset, small enough for one record of the sorter. Its attributes are in
 * two sets that it shares with work like it. Sizes and addresses can be new at every launch, so
 * they make no new set: `offsets` says how far they are from the values in the sets.
 */
struct work {
	uint64_t begin, end;  /* `end` is 0 if the times are unusable */
	uint64_t correlation; /* 0 if it has none */
	uint32_t stream;      /* in `streams` */
	uint32_t own;         /* a set that the work's region owns */
	uint32_t cause;       /* a set that the context of the call owns, or NO_CAUSE */
	uint64_t offsets[VARYING_COUNT];
};

/* Sets of attributes, each with an owner: a region or a context. A set is known by its place. */
struct attribute_sets {
	VEC(uint64_t) words; /* for each set its owner, and then what attributes_pack() writes */
	struct map places;   /* by hash */
};

/* The first set, which is empty and whose owner is TRACE_NONE. */
enum { NO_CAUSE };

struct stream {
	uint32_t device, id;
};

/* Pages of managed memory that moved. No call caused that, so a cause is found by the time. */
struct migration {
	struct work work;
	uint32_t device;
	uint32_t host; /* the context that the main thread was in, or TRACE_NONE */
	/* Of the kernels that began since the device's previous migration, the last to end. */
	struct {
		uint64_t begin, end;
		uint32_t context;
	} kernel;
};

struct gpu_work {
	struct conversion *conversion;
	struct sort_queue loaded, calls; /* both by correlation */
	struct sort_queue joined;        /* by stream and time */
	uint64_t call_count, untimed;
	struct attribute_sets sets;
	VEC(struct stream) streams;
	struct map stream_ids, device_ordinals;
	VEC(struct migration) migrations; /* by time; after the threads, by device and time */
	size_t next_migration;
	VEC(struct spool_device_limits) limits;
	struct kernel_parts *parts;    /* or NULL */
	struct gpu_counters *counters; /* likewise */
};

static inline uint32_t set_owner(const struct gpu_work *gpu, uint32_t set)
{
	return gpu->sets.words.items[set];
}

static inline const struct region *work_region(const struct gpu_work *gpu, const struct work *work)
{
	return &gpu->conversion->trace->regions.items[set_owner(gpu, work->own)];
}

static inline bool work_is_kernel(const struct gpu_work *gpu, const struct work *work)
{
	return work_region(gpu, work)->role == REGION_KERNEL;
}

/* `track` is the stream, or the lane of one. The queue then gives the work by track and time. */
static inline void work_enqueue(struct sort_queue *queue, const struct work *work, uint64_t track)
{
	sort_queue_add(queue,
	               &(struct sort_record){ { track, work->begin, work->end, work->correlation },
	                                      { map_key(work->own, work->cause), work->offsets[0],
	                                        work->offsets[1], work->offsets[2] } });
}

static inline struct work work_from_record(const struct sort_record *record, uint32_t stream)
{
	return (struct work){ .begin = record->key[1],
		              .end = record->key[2],
		              .correlation = record->key[3],
		              .stream = stream,
		              .own = record->value[0] >> 32,
		              .cause = (uint32_t)record->value[0],
		              .offsets = { record->value[1], record->value[2], record->value[3] } };
}

static inline bool was_recording(const struct conversion *conversion, uint64_t time)
{
	const uint64_t *last = last_at_or_below(&conversion->switches, time);

	return !last || (last - conversion->switches.items) % 2;
}

/* gpu_attributes.c. The first two make a set, or find an equal one. */
void work_describe(struct gpu_work *gpu, struct work *work, uint32_t region,
                   const struct attributes *attributes);
uint32_t cause_describe(struct gpu_work *gpu, uint32_t context, const struct attributes *attributes,
                        uint64_t offsets[VARYING_COUNT]);
void work_set_cause(const struct gpu_work *gpu, struct work *work, uint32_t cause,
                    const uint64_t offsets[VARYING_COUNT]);
void work_attributes(const struct gpu_work *gpu, const struct work *work,
                     struct attributes *attributes);
struct launch work_launch(const struct gpu_work *gpu, const struct work *work,
                          const struct attributes *attributes);

/* gpu_migrations.c, in the order of use. The threads are written after the second. */
void migrations_add(struct gpu_work *gpu, const struct work *work);
void migrations_sort_by_time(struct gpu_work *gpu);
void migrations_sort_by_device(struct gpu_work *gpu);
void migrations_see_kernel(struct gpu_work *gpu, const struct work *kernel);
void migrations_set_causes(struct gpu_work *gpu);

/* gpu_streams.c: writes the joined work. */
int gpu_streams_write(struct gpu_work *gpu, struct error *error);

#endif
