/*
 * A thread's memory of what it has defined. It is bounded, and forgets when full: that is safe,
 * because the spool lets anything be defined again.
 */
#ifndef ACCPROF_AGENT_ID_CACHE_H
#define ACCPROF_AGENT_ID_CACHE_H

#include "record/agent/cache.h"

struct id_slot {
	uint64_t first, second;
	uint32_t id; /* 0 until the caller has defined the thing */
};

static inline uint64_t hash_words(uint64_t first, uint64_t second)
{
	uint64_t mixed =
		(first ^ second * UINT64_C(0xff51afd7ed558ccd)) * UINT64_C(0x9e3779b97f4a7c15);

	return mixed ^ mixed >> 32;
}

/* The key's slot in a cache of struct id_slot, claimed if need be. */
struct id_slot *id_cache_slot(struct cache *cache, uint64_t first, uint64_t second);

#endif
