/*
 * An event is one byte for its kind and for which of its words are not 0, then the time since the
 * previous event and those words, each with 7 bits to a byte.
 */
#include "formats/import/store.h"

#include <unistd.h>

#include "formats/base/files.h"
#include "formats/base/order.h"

enum { KIND_BITS = 3, EVENT_BYTES_MAX = 1 + 10 * (1 + STORED_WORDS), BLOCK_BYTES = 1 << 16 };

static char *put_word(char *to, uint64_t word)
{
	for (; word >= 0x80; word >>= 7)
		*to++ = (char)(word | 0x80);
	*to = (char)word;
	return to + 1;
}

static uint64_t take_word(const uint8_t **at)
{
	uint64_t word = 0;
	int shift = 0;

	for (; **at & 0x80; shift += 7)
		word |= (uint64_t)(*(*at)++ & 0x7f) << shift;
	return word | (uint64_t) * (*at)++ << shift;
}

int store_flush(struct event_store *store)
{
	if (!store->failure && store->pending.count && store->fd < 0)
		store->failure = scratch_open(&store->fd);
	if (!store->failure)
		store->failure =
			file_write_all(store->fd, store->pending.items, store->pending.count);
	store->written += store->pending.count;
	store->pending.count = 0;
	return store->failure;
}

void store_add(struct event_store *store, const struct stored_event *event)
{
	uint64_t time = MAX(event->time - store->origin, store->current.end);
	char *head = block_reserve(&store->pending, EVENT_BYTES_MAX);
	char *to = put_word(head + 1, time - store->current.end);
	unsigned marks = event->kind;

	for (int i = 0; i < STORED_WORDS; i++) {
		if (event->words[i]) {
			marks |= 1U << (KIND_BITS + i);
			to = put_word(to, event->words[i]);
		}
	}
	*head = (char)marks;
	block_advance(&store->pending, to);
	store->current.end = time;
	store->current.events++;
	if (store->pending.count >= BLOCK_BYTES)
		store_flush(store);
}

struct extent store_end_location(struct event_store *store)
{
	struct extent ended = store->current;
	uint64_t end = store->written + store->pending.count;

	ended.bytes = end - ended.offset;
	store->current = (struct extent){ .offset = end };

	return ended;
}

static const uint8_t *take_event(const uint8_t *at, struct stored_event *event)
{
	unsigned marks = *at++;

	event->kind = marks & ((1 << KIND_BITS) - 1);
	event->time += take_word(&at);
	for (int i = 0; i < STORED_WORDS; i++)
		event->words[i] = marks >> (KIND_BITS + i) & 1 ? take_word(&at) : 0;
	return at;
}

void store_read(const struct event_store *store, struct extent extent, stored_handler *handle,
                void *user, const struct read_monitor *monitor, struct location_outcome *outcome)
{
	uint8_t *block = mem_resize(NULL, MIN(extent.bytes, BLOCK_BYTES) + 1, 1);
	struct stored_event event = { 0 };

	*outcome = (struct location_outcome){ .read = true };
	for (bool goes_on = true; extent.bytes && goes_on;) {
		size_t size = MIN(extent.bytes, BLOCK_BYTES);
		/* An event that may reach beyond the block is left for the next. */
		const uint8_t *at = block,
			      *end = block + size - (size < extent.bytes ? EVENT_BYTES_MAX : 0);

		if (file_read_at(store->fd, block, size, extent.offset)) {
			outcome->fault = FAULT_MISSING;
			break;
		}
		for (; at < end; outcome->events++) {
			at = take_event(at, &event);
			handle(user, &event);
		}
		extent.offset += at - block;
		extent.bytes -= at - block;
		goes_on = !monitor || monitor->advance(monitor->user, at - block);
	}
	outcome->whole = !extent.bytes;
	outcome->last_time = event.time;
	free(block);
}

void store_close(struct event_store *store)
{
	if (store->fd >= 0)
		close(store->fd);
	vec_free(&store->pending);
}
