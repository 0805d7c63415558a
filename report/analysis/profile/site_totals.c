#include "report/analysis/profile/site_totals.h"

#include "formats/base/order.h"

static void extents_add(struct extents *sum, const struct extents *term)
{
	for (int i = 0; i < 3; i++) {
		if (!sum->max[i] || (term->max[i] && term->min[i] < sum->min[i]))
			sum->min[i] = term->min[i];
		sum->max[i] = MAX(sum->max[i], term->max[i]);
	}
}

static void take_occupancy(struct site_totals *sum, uint32_t occupancy, uint8_t limit)
{
	if (occupancy && (!sum->occupancy || occupancy < sum->occupancy ||
	                  (occupancy == sum->occupancy && limit < sum->occupancy_limit))) {
		sum->occupancy = occupancy;
		sum->occupancy_limit = limit;
	}
}

static void counters_add(struct counter_totals *sum, const struct counter_totals *term)
{
	sum->launches += term->launches;
	sum->time += term->time;
	sum->dram_bytes += term->dram_bytes;
	for (int i = 0; i < RATE_COUNT; i++)
		sum->at_peak[i] += term->at_peak[i];
}

void site_totals_add(struct site_totals *sum, const struct site_totals *term)
{
	sum->count += term->count;
	sum->untimed += term->untimed;
	sum->total += term->total;
	sum->min = MIN(sum->min, term->min);
	sum->max = MAX(sum->max, term->max);
	sum->bytes += term->bytes;
	sum->predicted_to_device += term->predicted_to_device;
	sum->predicted_to_host += term->predicted_to_host;
	sum->async += term->async;
	sum->implicit += term->implicit;
	extents_add(&sum->grid, &term->grid);
	extents_add(&sum->block, &term->block);
	sum->registers = MAX(sum->registers, term->registers);
	sum->shared_bytes = MAX(sum->shared_bytes, term->shared_bytes);
	sum->local_bytes_plus_1 = MAX(sum->local_bytes_plus_1, term->local_bytes_plus_1);
	sum->multiprocessors = MAX(sum->multiprocessors, term->multiprocessors);
	take_occupancy(sum, term->occupancy, term->occupancy_limit);
	counters_add(&sum->counters, &term->counters);
	sum->predicted |= term->predicted;
}

static struct extents extents_of(uint64_t packed)
{
	uint32_t x = packed, y = packed >> 32 & 0xffff, z = packed >> 48;

	return (struct extents){ { x, y, z }, { x, y, z } };
}

static void absorb_launch(struct site_totals *totals, const struct attributes *attributes)
{
	struct extents grid = extents_of(attribute_or(attributes, ATTR_GRID, 0));
	struct extents block = extents_of(attribute_or(attributes, ATTR_BLOCK, 0));
	uint64_t shared = attribute_or(attributes, ATTR_STATIC_SHARED, 0) +
	                  attribute_or(attributes, ATTR_DYNAMIC_SHARED, 0);
	uint64_t limit = attribute_or(attributes, ATTR_OCCUPANCY_LIMIT, LIMIT_NONE);

	extents_add(&totals->grid, &grid);
	extents_add(&totals->block, &block);
	totals->registers = MAX(totals->registers, attribute_or(attributes, ATTR_REGISTERS, 0));
	totals->shared_bytes = MAX(totals->shared_bytes, shared);
	totals->local_bytes_plus_1 =
		MAX(totals->local_bytes_plus_1,
	            (uint32_t)(attribute_or(attributes, ATTR_LOCAL_BYTES, UINT64_MAX) + 1));
	totals->multiprocessors = MAX(totals->multiprocessors,
	                              (uint32_t)attribute_or(attributes, ATTR_MULTIPROCESSORS, 0));
	take_occupancy(totals, MIN(attribute_or(attributes, ATTR_OCCUPANCY, 0), PPM),
	               limit < LIMIT_COUNT ? limit : LIMIT_NONE);
}

static void absorb_counters(struct site_totals *totals, const struct attributes *attributes)
{
	struct counter_totals launch = { .launches = 1,
		                         .time = attributes->values[ATTR_COUNTED],
		                         .dram_bytes =
		                                 attribute_or(attributes, ATTR_DRAM_BYTES, 0) };

	for (int i = 0; i < RATE_COUNT; i++)
		launch.at_peak[i] = (unsigned __int128)launch.time *
		                    MIN(attribute_or(attributes, ATTR_DRAM_SHARE + i, 0), PPM) /
		                    PPM;
	counters_add(&totals->counters, &launch);
}

void site_totals_absorb(struct site_totals *totals, const struct attributes *attributes,
                        uint64_t count)
{
	totals->bytes += attribute_or(attributes, ATTR_BYTES, 0);
	totals->async += attribute_has(attributes, ATTR_QUEUE) ? count : 0;
	totals->implicit += attribute_or(attributes, ATTR_IMPLICIT, 0) ? count : 0;
	if (attribute_has(attributes, ATTR_GRID) || attribute_has(attributes, ATTR_REGISTERS))
		absorb_launch(totals, attributes);
	if (attribute_has(attributes, ATTR_COUNTED))
		absorb_counters(totals, attributes);
	if (attribute_has(attributes, ATTR_PREDICTED_TO_DEVICE) ||
	    attribute_has(attributes, ATTR_PREDICTED_TO_HOST)) {
		totals->predicted = true;
		totals->predicted_to_device +=
			attribute_or(attributes, ATTR_PREDICTED_TO_DEVICE, 0);
		totals->predicted_to_host += attribute_or(attributes, ATTR_PREDICTED_TO_HOST, 0);
	}
}
