/*
 * A thread's memory of what it has defined. It is bounded, and forgets when full: that is safe,
 * because the spool lets anything be defined again.
 */
#ifndef ACCPROF_AGENT_ID_CACHE_H
#define ACCPROF_AGENT_ID_CACHE_H

#include <stddef.h>
#include <stdint.h>

#include "record/agent/unwind/machine.h"

enum { ID_CACHE_WAYS = 8 };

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

/* The key's slot, claimed if need be. `count` is a power of two. */
static inline struct id_slot *id_cache_slot(struct id_slot *slots, size_t count, uint64_t first,
                                            uint64_t second)
{
	uint64_t hash = hash_words(first, second);
	struct id_slot *slot;
	size_t way = 0;

	machine_touch(&slots[hash & (count - 1)].first);
	for (; way < ID_CACHE_WAYS; way++) {
		slot = &slots[(hash + way) & (count - 1)];
		if (!slot->id)
			break;
		if (slot->first == first && slot->second == second)
			return slot;
	}
	if (way == ID_CACHE_WAYS) /* The victim varies with the last id given out here. */
		slot = &slots[(hash + (slot->id + (hash >> 48)) % ID_CACHE_WAYS) & (count - 1)];
	*slot = (struct id_slot){ first, second, 0 };
	return slot;
}

#define ID_CACHE_SLOT(array, first, second)                                                        \
	id_cache_slot(array, sizeof(array) / sizeof(*(array)), first, second)

#endif
