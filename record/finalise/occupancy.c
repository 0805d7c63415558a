/* How many of a kernel's warps fit on a multiprocessor, by the rules of Volta and later GPUs. */
#include <sys/param.h>

#include "record/finalise/launch.h"

enum {
	WARP = 32,
	SCHEDULERS = 4, /* each has its own part of the registers */
	REGISTER_UNIT = 256,
	FIRST_GENERATION = 7,
};

static uint64_t blocks_by_registers(const struct spool_device_limits *device, uint64_t registers,
                                    uint64_t warps)
{
	if (!registers)
		return UINT64_MAX;
	return device->registers / SCHEDULERS / roundup(registers * WARP, REGISTER_UNIT) *
	       SCHEDULERS / warps;
}

static uint64_t blocks_by_shared_memory(const struct spool_device_limits *device,
                                        const struct attributes *attributes)
{
	bool is_later = device->generation > FIRST_GENERATION;
	uint64_t reserved = is_later ? 1024 : 0, unit = is_later ? 128 : 256;
	uint64_t bytes = (uint32_t)attribute_or(attributes, ATTR_STATIC_SHARED, 0) + reserved +
	                 (uint32_t)attribute_or(attributes, ATTR_DYNAMIC_SHARED, 0);

	if (!bytes)
		return UINT64_MAX;
	return attribute_or(attributes, ATTR_SHARED_CARVEOUT, device->shared_bytes) /
	       roundup(bytes, unit);
}

static void add_occupancy(const struct spool_device_limits *device, uint64_t warps,
                          struct attributes *attributes)
{
	/* The first of equal limits is named: the driver fits shared memory to the others. */
	const uint64_t blocks[LIMIT_COUNT] = {
		[LIMIT_BLOCK_SIZE] = device->warps / warps,
		[LIMIT_BLOCKS] = device->blocks,
		[LIMIT_REGISTERS] = blocks_by_registers(
			device, (uint16_t)attribute_or(attributes, ATTR_REGISTERS, 0), warps),
		[LIMIT_SHARED] = blocks_by_shared_memory(device, attributes),
	};
	int limit = LIMIT_BLOCK_SIZE;

	for (int i = limit; i < LIMIT_COUNT; i++)
		limit = blocks[i] < blocks[limit] ? i : limit;
	if (!blocks[limit])
		return;
	attribute_set(attributes, ATTR_OCCUPANCY, blocks[limit] * warps * PPM / device->warps);
	if (blocks[limit] * warps < device->warps)
		attribute_set(attributes, ATTR_OCCUPANCY_LIMIT, limit);
}

void occupancy_add(const struct spool_device_limits *device, struct attributes *attributes)
{
	uint64_t warps = howmany(extent_volume(attribute_or(attributes, ATTR_BLOCK, 0)), WARP);

	if (device && warps && device->multiprocessors)
		attribute_set(attributes, ATTR_MULTIPROCESSORS, device->multiprocessors);
	if (device && warps && device->generation >= FIRST_GENERATION)
		add_occupancy(device, warps, attributes);
	attributes->present &= ~ATTR_BIT(SHARED_CARVEOUT);
}
