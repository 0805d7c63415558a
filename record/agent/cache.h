/*
 * A thread's table of things that can be found out again. It starts small, inside the thread's own
 * block, and grows only for a thread that fills it, as far as memory can be spared. Signal-safe.
 */
#ifndef ACCPROF_AGENT_CACHE_H
#define ACCPROF_AGENT_CACHE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct cache {
	void *entries;
	uint32_t count, most; /* powers of two */
	uint32_t entry_size, misses;
	bool is_mapping;
};

#define CACHE_IN(array, most_entries)                                                              \
	((struct cache){ .entries = (array),                                                       \
	                 .count = sizeof(array) / sizeof(*(array)),                                \
	                 .most = (most_entries),                                                   \
	                 .entry_size = sizeof(*(array)) })

/*
 * Counts a miss. If that makes the cache `factor` times as large, it is empty afterwards, and this
 * returns true with the former one in `old`, for cache_free().
 */
bool cache_miss(struct cache *cache, unsigned factor, struct cache *old);
void cache_free(const struct cache *cache);

#endif
