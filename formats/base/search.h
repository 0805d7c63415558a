/* Binary search in a vector whose items start with the uint64_t by which it is sorted. */
#ifndef ACCPROF_BASE_SEARCH_H
#define ACCPROF_BASE_SEARCH_H

#include <stddef.h>
#include <stdint.h>

static inline void *search_at_or_below(void *items, size_t count, size_t item_size, uint64_t key)
{
	size_t low = 0;

	while (low < count) {
		size_t middle = low + (count - low) / 2;

		if (*(uint64_t *)((char *)items + middle * item_size) <= key)
			low = middle + 1;
		else
			count = middle;
	}
	return low ? (char *)items + (low - 1) * item_size : NULL;
}

#define last_at_or_below(v, key)                                                                   \
	((__typeof__((v)->items))search_at_or_below((v)->items, (v)->count, sizeof(*(v)->items),   \
	                                            key))

#endif
