/* Takes the attributes of GPU work apart into shared sets and offsets, and puts them together. */
#include "record/finalise/gpu_work.h"

/* What only the caller knows of a copy, or knows better. Of a kernel it knows the queue. */
#define KNOWN_TO_CALLER                                                                            \
	(ATTR_BIT(VARIABLE) | ATTR_BIT(HOST_ADDRESS) | ATTR_BIT(DEVICE_ADDRESS) |                  \
	 ATTR_BIT(COPY_ORIGIN) | ATTR_BIT(BYTES) | ATTR_BIT(QUEUE) | ATTR_BIT(PAGEABLE) |          \
	 ATTR_BIT(CONTINUED))

/* The attributes that have offsets. */
static const uint8_t kernel_keys[VARYING_COUNT] = { ATTR_GRID, ATTR_BLOCK, ATTR_DYNAMIC_SHARED };
static const uint8_t copy_keys[VARYING_COUNT] = { ATTR_BYTES, ATTR_HOST_ADDRESS,
	                                          ATTR_DEVICE_ADDRESS };

static const uint8_t *keys_of(const struct gpu_work *gpu, uint32_t region)
{
	return gpu->conversion->trace->regions.items[region].role == REGION_KERNEL ? kernel_keys
	                                                                           : copy_keys;
}

static const uint64_t *words_of(const struct gpu_work *gpu, uint32_t set)
{
	return gpu->sets.words.items + set + 1;
}

/* Whether the set has these attributes, with the same values but for those that have offsets. */
static bool find_offsets(const uint64_t *words, const struct attributes *attributes,
                         uint64_t present, const uint8_t *keys, uint64_t *offsets)
{
	if (*words++ != present)
		return false;
	for (; present; present &= present - 1) {
		int key = __builtin_ctzll(present), i = 0;
		uint64_t offset = attributes->values[key] - *words++;

		if (!offset)
			continue;
		while (i < VARYING_COUNT && keys[i] != key)
			i++;
		if (i == VARYING_COUNT)
			return false;
		offsets[i] = offset;
	}
	return true;
}

static uint32_t find_set(struct gpu_work *gpu, uint32_t owner, const struct attributes *attributes,
                         uint64_t present, const uint8_t *keys, uint64_t *offsets)
{
	struct attribute_sets *sets = &gpu->sets;
	uint64_t hash = map_hash(present) + owner, fixed = present;
	uint32_t set;

	for (int i = 0; i < VARYING_COUNT; i++)
		fixed &= ~(UINT64_C(1) << keys[i]);
	for (; fixed; fixed &= fixed - 1)
		hash = map_hash(hash) + attributes->values[__builtin_ctzll(fixed)];
	/* Sets whose hashes collide take the next key. */
	for (;; hash++) {
		for (int i = 0; i < VARYING_COUNT; i++)
			offsets[i] = 0;
		set = map_get(&sets->places, hash);
		if (set == MAP_ABSENT)
			break;
		if (set_owner(gpu, set) == owner &&
		    find_offsets(words_of(gpu, set), attributes, present, keys, offsets))
			return set;
	}
	set = sets->words.count;
	map_put(&sets->places, hash, set);
	vec_reserve(&sets->words, set + 2 + ATTR_COUNT);
	sets->words.items[set] = owner;
	sets->words.count += 1 + attributes_pack(sets->words.items + set + 1, attributes, present);
	return set;
}

void work_describe(struct gpu_work *gpu, struct work *work, uint32_t region,
                   const struct attributes *attributes)
{
	work->correlation = attribute_or(attributes, ATTR_CORRELATION, 0);
	work->own = find_set(gpu, region, attributes, attributes->present & ~ATTR_BIT(CORRELATION),
	                     keys_of(gpu, region), work->offsets);
}

uint32_t cause_describe(struct gpu_work *gpu, uint32_t context, const struct attributes *attributes,
                        uint64_t offsets[VARYING_COUNT])
{
	return find_set(gpu, context, attributes,
	                attributes ? attributes->present & KNOWN_TO_CALLER : 0, copy_keys, offsets);
}

void work_set_cause(const struct gpu_work *gpu, struct work *work, uint32_t cause,
                    const uint64_t offsets[VARYING_COUNT])
{
	work->cause = cause;
	for (int i = 0; i < VARYING_COUNT && !work_is_kernel(gpu, work); i++)
		if (*words_of(gpu, cause) >> copy_keys[i] & 1)
			work->offsets[i] = offsets[i];
}

void work_attributes(const struct gpu_work *gpu, const struct work *work,
                     struct attributes *attributes)
{
	const uint8_t *keys = keys_of(gpu, set_owner(gpu, work->own));
	const uint64_t *known = words_of(gpu, work->cause);

	attributes_unpack(words_of(gpu, work->own), attributes);
	for (uint64_t left = *known++; left; left &= left - 1, known++)
		if (keys == copy_keys || __builtin_ctzll(left) == ATTR_QUEUE)
			attribute_set(attributes, __builtin_ctzll(left), *known);
	for (int i = 0; i < VARYING_COUNT; i++)
		if (work->offsets[i])
			attributes->values[keys[i]] += work->offsets[i];
}

struct launch work_launch(const struct gpu_work *gpu, const struct work *work,
                          const struct attributes *attributes)
{
	const struct device *devices = gpu->conversion->trace->devices.items;

	return (struct launch){ work->begin,
		                work->end,
		                set_owner(gpu, work->own),
		                devices[gpu->streams.items[work->stream].device].ordinal,
		                set_owner(gpu, work->cause),
		                attribute_or(attributes, ATTR_REPEAT, 1),
		                extent_volume(attribute_or(attributes, ATTR_GRID, 0)) };
}
