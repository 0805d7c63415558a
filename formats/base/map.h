/* A hash map from 64-bit keys to indices, in line for per-event work. A zeroed one is empty. */
#ifndef ACCPROF_BASE_MAP_H
#define ACCPROF_BASE_MAP_H

#include <stddef.h>
#include <stdint.h>

#define MAP_ABSENT UINT32_MAX

struct map_slot {
	uint64_t key;
	uint32_t value_plus_1; /* 0 marks a free slot */
};

struct map {
	struct map_slot *slots;
	size_t mask, count;
};

static inline uint64_t map_key(uint32_t high, uint32_t low)
{
	return (uint64_t)high << 32 | low;
}

static inline uint64_t map_hash(uint64_t key)
{
	key = (key ^ key >> 32) * UINT64_C(0x9e3779b97f4a7c15);
	return key ^ key >> 32;
}

/* The slot that holds the key, or the free one where it belongs. The map must have slots. */
static inline struct map_slot *map_probe(const struct map *map, uint64_t key)
{
	size_t i = map_hash(key) & map->mask;

	while (map->slots[i].value_plus_1 && map->slots[i].key != key)
		i = (i + 1) & map->mask;
	return &map->slots[i];
}

/* Returns the value, or MAP_ABSENT. */
static inline uint32_t map_get(const struct map *map, uint64_t key)
{
	return map->slots ? map_probe(map, key)->value_plus_1 - 1 : MAP_ABSENT;
}

void map_put(struct map *map, uint64_t key, uint32_t value);
void map_remove(struct map *map, uint64_t key);
void map_free(struct map *map);

/*
 * For a map into a vector: the key's index. For a new key the value is evaluated and appended,
 * which may move the items.
 */
#define map_index(map, key, v, ...)                                                                \
	({                                                                                         \
		uint64_t key_ = (key);                                                             \
		uint32_t index_ = map_get(map, key_);                                              \
		if (index_ == MAP_ABSENT) {                                                        \
			map_put(map, key_, index_ = (v)->count);                                   \
			vec_push(v, __VA_ARGS__);                                                  \
		}                                                                                  \
		index_;                                                                            \
	})

#endif
