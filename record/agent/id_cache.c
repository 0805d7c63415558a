#include "record/agent/id_cache.h"

#include "record/agent/unwind/machine.h"

enum { WAYS = 8, GROWTH = 4 };

static struct id_slot *find_or_claim(const struct cache *cache, uint64_t first, uint64_t second)
{
	uint64_t hash = hash_words(first, second), mask = cache->count - 1;
	struct id_slot *slots = cache->entries, *slot;
	size_t way = 0;

	machine_touch(&slots[hash & mask].first);
	for (; way < WAYS; way++) {
		slot = &slots[(hash + way) & mask];
		if (!slot->id)
			break;
		if (slot->first == first && slot->second == second)
			return slot;
	}
	if (way == WAYS) /* The victim varies with the last id given out here. */
		slot = &slots[(hash + (slot->id + (hash >> 48)) % WAYS) & mask];
	*slot = (struct id_slot){ first, second, 0 };
	return slot;
}

struct id_slot *id_cache_slot(struct cache *cache, uint64_t first, uint64_t second)
{
	struct id_slot *slot = find_or_claim(cache, first, second);
	struct cache old;

	if (slot->id || !cache_miss(cache, GROWTH, &old))
		return slot;
	for (slot = old.entries; slot < (struct id_slot *)old.entries + old.count; slot++)
		if (slot->id)
			*find_or_claim(cache, slot->first, slot->second) = *slot;
	cache_free(&old);
	return find_or_claim(cache, first, second);
}
