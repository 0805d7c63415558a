#include "record/agent/stream.h"

#include <string.h>
#include <sys/param.h>

#include "record/agent/memory.h"

/* Chunks start small, for programs with many short threads, and double. */
enum { CHUNK_MAX = 512 * 1024, CHUNK_FRUGAL = 32 * 1024 };

/* A large chunk is taken only if memory is left for the caches, which gain more by it. */
enum { CACHE_RESERVE = 2 << 20 };

_Static_assert(CHUNK_MAX / sizeof(uint64_t) - 1 <= UINT16_MAX, "a repeat reaches its whole chunk");

static bool acquire(struct stream *stream, struct chunk *chunk, const struct spool_chunk *previous,
                    size_t record_size)
{
	size_t doubled = previous ? 2 * previous->size : 0;
	size_t needed = roundup(sizeof(struct spool_chunk) + record_size, SPOOL_PAGE);
	size_t largest = MIN(CHUNK_MAX, roundup(agent.settings.max_size / 16, SPOOL_PAGE));
	size_t wanted = MIN(doubled, largest);

	if (wanted > CHUNK_FRUGAL && !memory_can_spare(wanted + CACHE_RESERVE))
		wanted = CHUNK_FRUGAL;
	if (chunk_acquire(chunk, stream->id, MAX(needed, wanted), stream->descriptor))
		return true;
	agent_lose(spool_file_loss(), 1);
	return false;
}

bool stream_refill(struct stream *stream, size_t size)
{
	struct chunk fresh;

	if (!acquire(stream, &fresh, stream->current.memory, size)) {
		stream->end = stream->next;
		return false;
	}
	spinlock_wait(&stream->changing, UINT64_MAX);
	chunk_release(&stream->current, stream->descriptor);
	stream->current = fresh;
	spinlock_release(&stream->changing);
	memset(stream->originals, 0, sizeof(stream->originals));
	stream->next = (char *)(fresh.memory + 1);
	stream->end = (char *)fresh.memory + fresh.memory->size;
	return true;
}

stream_word *stream_full_event(struct stream *stream, enum spool_type type, uint32_t id,
                               uint64_t time, const stream_word *rest, size_t count)
{
	stream_word *record = stream_begin(stream, type, id, (2 + count) * sizeof(*rest));

	if (!record)
		return NULL;
	record[1] = stream->event_time = time;
	for (size_t i = 0; i < count; i++)
		record[2 + i] = rest[i];
	stream_commit(stream);
	return record;
}

void stream_event(struct stream *stream, enum spool_type type, uint32_t id, uint64_t time,
                  const stream_word *rest, size_t count)
{
	stream_word *record;

	if (stream_repeat(stream, type, id, time, rest, count) ||
	    !(record = stream_full_event(stream, type, id, time, rest, count)))
		return;
	*stream_slot(stream, type, id, rest, count) =
		record - (stream_word *)stream->current.memory;
}

void *stream_live_record(struct stream *stream, enum spool_type type, uint32_t id, size_t size)
{
	struct chunk *last = stream->live_count ? &stream->live[stream->live_count - 1] : NULL;
	struct spool_record *record;

	if (!last || last->memory->size - last->memory->used < size) {
		if (stream->live_count == LIVE_CHUNKS_MAX ||
		    !acquire(stream, &stream->live[stream->live_count], last ? last->memory : NULL,
		             size))
			return NULL;
		last = &stream->live[__atomic_fetch_add(&stream->live_count, 1, __ATOMIC_RELEASE)];
	}
	record = (struct spool_record *)((char *)last->memory + last->memory->used);
	*record = (struct spool_record){ type, size, id };
	__atomic_store_n(&last->memory->used, last->memory->used + size, __ATOMIC_RELEASE);
	return record;
}

void stream_write_out(struct stream *stream)
{
	if (spool_file_is_mapped() || !spinlock_wait(&stream->changing, AGENT_SECOND))
		return;
	chunk_write_out(&stream->current, NULL);
	for (unsigned i = 0; i < __atomic_load_n(&stream->live_count, __ATOMIC_ACQUIRE); i++) {
		stream->live[i].written = sizeof(struct spool_chunk);
		chunk_write_out(&stream->live[i], NULL);
	}
	spinlock_release(&stream->changing);
}

void stream_close(struct stream *stream)
{
	spinlock_wait(&stream->changing, UINT64_MAX);
	chunk_release(&stream->current, stream->descriptor);
	while (stream->live_count) {
		struct chunk *live = &stream->live[--stream->live_count];

		live->written = sizeof(struct spool_chunk);
		chunk_release(live, stream->descriptor);
	}
	stream->next = stream->end = NULL;
	spinlock_release(&stream->changing);
}
