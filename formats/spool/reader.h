/*
 * Reads a spool, which may be damaged or still growing. Opening it collects the definitions; the
 * events stay on disk, and a cursor hands out those that are sound.
 */
#ifndef ACCPROF_SPOOL_READER_H
#define ACCPROF_SPOOL_READER_H

#include "formats/base/error.h"
#include "formats/base/pool.h"
#include "formats/spool/spool.h"

#define SPOOL_TYPE_LIMIT 32
#define SPOOL_TYPE_BIT(type) (UINT32_C(1) << (type))
#define SPOOL_ANY_STREAM UINT32_MAX

/* What a chunk held when the spool was opened. */
struct spool_extent {
	uint64_t offset;
	uint32_t size, stream;
	uint32_t types; /* SPOOL_TYPE_BIT of each kind of record in it */
};

struct spool_thread {
	uint32_t id, role;
	uint64_t begin, end;
	bool began, ended;
	char name[16];
	VEC(struct spool_sample) watched; /* its samples from other streams, by sequence */
	VEC(struct spool_sighting) sightings;
	/* Set by short_lives_apply(): the CPU time of its kin. All its samples are then `watched`.
	 */
	uint64_t pooled_cpu;
};

struct spool {
	int fd;
	struct spool_header header;
	uint64_t end;     /* the last instant at which the process is known to have lived */
	uint64_t damaged; /* places where something had to be skipped */
	uint64_t counts[SPOOL_TYPE_LIMIT]; /* of the records of each type */
	VEC(struct spool_extent) extents;  /* by stream, then in the order of writing */
	VEC(struct spool_thread) threads;  /* the main thread, then the others as they began */
	VEC(struct spool_module *) modules;
	VEC(struct spool_path) paths;
	VEC(struct spool_region) regions;
	struct pool texts;
	/* From the file's ids to indices of the above. */
	struct map name_ids, module_ids, path_ids, region_ids;
};

/* Reads and checks the header of an open file. Its texts end in a NUL afterwards. */
int spool_read_header(int fd, const char *path, struct spool_header *header, struct error *error);

/* Fails only if the header is unusable. */
int spool_open(const char *path, struct spool **out, struct error *error);
void spool_close(struct spool *spool);

/* For qsort: a thread's samples, by sequence. */
int spool_compare_samples(const void *left, const void *right);

/* "" if there is no such name. */
static inline const char *spool_text(const struct spool *spool, uint32_t id)
{
	return pool_text(&spool->texts, map_get(&spool->name_ids, id));
}

/* NULL if there is no such path. */
static inline const struct spool_path *spool_find_path(const struct spool *spool, uint32_t id)
{
	uint32_t index = map_get(&spool->path_ids, id);

	return index == MAP_ABSENT ? NULL : &spool->paths.items[index];
}

struct spool_cursor {
	const struct spool *spool;
	uint32_t types;
	size_t extent, extent_end;
	VEC(uint8_t) bytes; /* of the current chunk */
	size_t position;
	uint64_t event_time; /* from which the next repeat counts */
	uint64_t damaged;
};

/*
 * Visits the records whose SPOOL_TYPE_BIT is in `types`. A record has its type's size, its texts
 * end, a repeat is spelt out, and its times are plausible, but the ids in it may be undefined. It
 * lasts until the next call.
 */
struct spool_cursor spool_cursor_open(const struct spool *spool, uint32_t stream, uint32_t types);
const void *spool_next(struct spool_cursor *cursor);
void spool_cursor_close(struct spool_cursor *cursor);

/* Points `record` at each in turn. The cursor is closed however the loop is left. */
#define spool_each(record, spool, stream, types)                                                   \
	for (__attribute__((cleanup(spool_cursor_close))) struct spool_cursor cursor_ =            \
	             spool_cursor_open(spool, stream, types);                                      \
	     ((record) = spool_next(&cursor_));)

/* Unpacks a bit per attribute and the values that follow. */
static inline void attributes_unpack(const uint64_t *words, struct attributes *attributes)
{
	attributes->present = *words++ & (UINT64_MAX >> (64 - ATTR_COUNT));
	for (uint64_t left = attributes->present; left; left &= left - 1)
		attributes->values[__builtin_ctzll(left)] = *words++;
}

/* Where both have an attribute, `more` decides. */
static inline void attributes_add(struct attributes *attributes, const struct attributes *more)
{
	for (uint64_t left = more->present; left; left &= left - 1)
		attribute_set(attributes, __builtin_ctzll(left),
		              more->values[__builtin_ctzll(left)]);
}

/* The attributes of an ENTER, a LEAVE or GPU work; `words` is the record's member. */
static inline void spool_attributes(const struct spool_record *head, const uint64_t *words,
                                    struct attributes *attributes)
{
	attributes->present = 0;
	if ((const char *)words < (const char *)head + head->size)
		attributes_unpack(words, attributes);
}

/*
 * For spool_open: a scratch file in which each total is one event with ATTR_REPEAT, end to end.
 * `counts` gets the number of events of each type that the totals stand for. Returns 0 or an errno.
 */
int totals_unfold(const struct spool *spool, int *fd, uint64_t counts[SPOOL_TYPE_LIMIT]);

#endif
