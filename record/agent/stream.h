/*
 * One thread's records. Signal-safe; only stream_write_out() may be called by another thread.
 * A repeat is an event written in 4 bytes, as a reference to an equal one: see struct spool_repeat.
 */
#ifndef ACCPROF_AGENT_STREAM_H
#define ACCPROF_AGENT_STREAM_H

#include <string.h>

#include "record/agent/spinlock.h"
#include "record/agent/spool_file.h"

enum { LIVE_CHUNKS_MAX = 32, REPEAT_SLOT_BITS = 10 };

struct stream {
	uint32_t id;
	char *next, *end; /* the free part of the current chunk */
	struct chunk current;
	uint64_t event_time; /* of the chunk's latest record that could be a repeat */
	uint16_t originals[1 << REPEAT_SLOT_BITS]; /* by a hash of their contents: words into the
	                                            chunk */
	int *descriptor;                           /* see chunk_acquire() */
	struct spinlock changing; /* keeps the chunks in place while they are written out */
	unsigned live_count;
	struct chunk live[LIVE_CHUNKS_MAX];
};

/* False if the spool is full; the loss is counted. */
bool stream_refill(struct stream *stream, size_t size);

static inline struct spool_record *stream_next_record(const struct stream *stream)
{
	return (struct spool_record *)(stream->next + (uintptr_t)stream->next % 8);
}

/* Room for a record whose size is a multiple of 8, with only its head filled in. Or NULL. */
static inline void *stream_begin(struct stream *stream, enum spool_type type, uint32_t id,
                                 size_t size)
{
	/* A chunk ends at a multiple of 8 too, so the padding fits if the record does. */
	if ((size_t)(stream->end - stream->next) < size && !stream_refill(stream, size))
		return NULL;
	*(struct spool_repeat *)stream->next = (struct spool_repeat){ 0 };
	*stream_next_record(stream) = (struct spool_record){ type, size, id };
	return stream_next_record(stream);
}

static inline void stream_commit_until(struct stream *stream, char *next)
{
	struct spool_chunk *chunk = stream->current.memory;

	stream->next = next;
	__atomic_store_n(&chunk->used, next - (char *)chunk, __ATOMIC_RELEASE);
}

static inline void stream_commit(struct stream *stream)
{
	struct spool_record *record = stream_next_record(stream);

	stream_commit_until(stream, (char *)record + record->size);
}

typedef uint64_t stream_word __attribute__((may_alias));

/*
 * These write an ENTER, a LEAVE or a MESSAGE; `rest` is what follows its time. They are inlined, so
 * that the usual short records are hashed and compared in registers.
 */
AGENT_INLINE uint16_t *stream_slot(struct stream *stream, enum spool_type type, uint32_t id,
                                   const stream_word *rest, size_t count)
{
	uint64_t hash = id * 2 + (type == SPOOL_LEAVE);

#pragma GCC unroll 6
	for (size_t i = 0; i < count; i++)
		hash = (hash << 7 | hash >> 57) + rest[i] * 31;
	return &stream->originals[hash * UINT64_C(0x9e3779b97f4a7c15) >> (64 - REPEAT_SLOT_BITS)];
}

/* False, with nothing written, if the event cannot be a repeat. */
AGENT_INLINE bool stream_repeat(struct stream *stream, enum spool_type type, uint32_t id,
                                uint64_t time, const stream_word *rest, size_t count)
{
	struct spool_record head = { type, (2 + count) * sizeof(*rest), id };
	unsigned place = *stream_slot(stream, type, id, rest, count);
	uint64_t passed = time - stream->event_time;
	const stream_word *original;

	if (!place || passed > SPOOL_REPEAT_PASSED_MAX || stream->next == stream->end)
		return false;
	original = (stream_word *)stream->current.memory + place;
	if (memcmp(original, &head, sizeof(head)) != 0)
		return false;
#pragma GCC unroll 6
	for (size_t i = 0; i < count; i++)
		if (original[2 + i] != rest[i])
			return false;
	stream->event_time = time;
	*(struct spool_repeat *)stream->next = spool_repeat(place, passed);
	stream_commit_until(stream, stream->next + sizeof(struct spool_repeat));
	return true;
}

/* For an event that will not come again. Returns its record, or NULL if it was lost. */
stream_word *stream_full_event(struct stream *stream, enum spool_type type, uint32_t id,
                               uint64_t time, const stream_word *rest, size_t count);

/* As a repeat if it can, and otherwise as an original for later ones. */
void stream_event(struct stream *stream, enum spool_type type, uint32_t id, uint64_t time,
                  const stream_word *rest, size_t count);

void *stream_live_record(struct stream *stream, enum spool_type type, uint32_t id, size_t size);
void stream_write_out(struct stream *stream);
void stream_close(struct stream *stream);

#endif
