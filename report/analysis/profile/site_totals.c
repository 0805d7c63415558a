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

	extents_add(&totals->grid, &grid);
	extents_add(&totals->block, &block);
	totals->registers = MAX(totals->registers, attribute_or(attributes, ATTR_REGISTERS, 0));
	totals->shared_bytes = MAX(totals->shared_bytes, shared);
}

void site_totals_absorb(struct site_totals *totals, const struct attributes *attributes,
                        uint64_t count)
{
	totals->bytes += attribute_or(attributes, ATTR_BYTES, 0);
	totals->async += attribute_has(attributes, ATTR_QUEUE) ? count : 0;
	totals->implicit += attribute_or(attributes, ATTR_IMPLICIT, 0) ? count : 0;
	if (attribute_has(attributes, ATTR_GRID) || attribute_has(attributes, ATTR_REGISTERS))
		absorb_launch(totals, attributes);
	if (attribute_has(attributes, ATTR_PREDICTED_TO_DEVICE) ||
	    attribute_has(attributes, ATTR_PREDICTED_TO_HOST)) {
		totals->predicted = true;
		totals->predicted_to_device +=
			attribute_or(attributes, ATTR_PREDICTED_TO_DEVICE, 0);
		totals->predicted_to_host += attribute_or(attributes, ATTR_PREDICTED_TO_HOST, 0);
	}
}
