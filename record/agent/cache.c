#include "record/agent/cache.h"

#include <sys/param.h>

#include "record/agent/memory.h"

bool cache_miss(struct cache *cache, unsigned factor, struct cache *old)
{
	uint32_t count = MIN(cache->count * factor, cache->most);
	size_t size = (size_t)count * cache->entry_size;
	void *entries;

	if (count == cache->count || ++cache->misses <= cache->count / 2)
		return false;
	cache->misses = 0;
	if (!memory_can_spare(size) || !(entries = agent_allocate(size)))
		return false;
	*old = *cache;
	cache->entries = entries;
	cache->count = count;
	cache->is_mapping = true;
	return true;
}

void cache_free(const struct cache *cache)
{
	if (cache->is_mapping)
		agent_release(cache->entries, (size_t)cache->count * cache->entry_size);
}
