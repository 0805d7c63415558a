/* A PGI_ACC_TIME block has counts and device times, but no host time and no bytes. */
#include <string.h>
#include <sys/param.h>

#include "formats/base/pool.h"
#include "formats/pgi/scan.h"
#include "report/analysis/logs/builder.h"

static uint64_t nanoseconds(const struct timing_times *times, uint64_t microseconds)
{
	return times->known ? microseconds * 1000 : NOT_MEASURED;
}

/* "80-1024x4" */
static void widen_extents(struct extents *extents, const char *shape)
{
	for (int axis = 0; shape && axis < 3; axis++) {
		uint32_t low = 1, high;

		scan_u32(&shape, &low);
		if (!scan_words(&shape, "-") || !scan_u32(&shape, &high))
			high = low;
		scan_words(&shape, "x");
		extents->min[axis] = extents->min[axis] ? MIN(extents->min[axis], low) : low;
		extents->max[axis] = MAX(extents->max[axis], high);
	}
}

static struct site site_of(struct builder *builder, const struct timing_routine *routine,
                           const struct timing_entry *entry)
{
	static const uint8_t kinds[TIMING_KINDS] = {
		[TIMING_COMPUTE] = REGION_COMPUTE, [TIMING_DATA] = REGION_DATA_ENTER,
		[TIMING_UPDATE] = REGION_UPDATE,   [TIMING_WAIT] = REGION_WAIT,
		[TIMING_KERNEL] = REGION_KERNEL,   [TIMING_REDUCTION] = REGION_KERNEL,
		[TIMING_COPYIN] = REGION_COPY,     [TIMING_COPYOUT] = REGION_COPY,
	};
	struct site site = { .line = entry->line,
		             .file = routine->file,
		             .name = timing_kind_name(entry->kind),
		             .role = kinds[entry->kind] };

	if (entry->kind == TIMING_COMPUTE && !strcmp(routine->device_type, "HOST"))
		site.role = REGION_HOST_COMPUTE;
	if (site.role == REGION_COPY)
		site.direction =
			entry->kind == TIMING_COPYIN ? DIRECTION_TO_DEVICE : DIRECTION_TO_HOST;
	if (site.role == REGION_KERNEL)
		site.name =
			pool_format(builder->strings, "%s_%u_gpu%s",
		                    printed_name(builder->strings, routine->name).name, entry->line,
		                    entry->kind == TIMING_REDUCTION ? "__red" : "");
	return site;
}

static void add_entry(struct builder *builder, struct charge charge,
                      const struct timing_entry *entry)
{
	const struct timing_times *device = &entry->device;
	struct site_totals *totals = &builder->profile->sites.items[charge.site].totals;
	bool is_kernel = timing_is_kernel(entry->kind);

	widen_extents(&totals->grid, entry->grid);
	widen_extents(&totals->block, entry->block);
	if (timing_is_region(entry->kind)) {
		builder_count(builder, charge.site, entry->count, NOT_MEASURED, NOT_MEASURED,
		              NOT_MEASURED);
		if (entry->kind == TIMING_COMPUTE)
			builder_charge(builder, charge, FIGURE_REGIONS, entry->count);
		return;
	}
	builder_count(builder, charge.site, entry->count, nanoseconds(device, device->total),
	              nanoseconds(device, device->min), nanoseconds(device, device->max));
	if (is_kernel)
		builder_charge(builder, charge, FIGURE_KERNELS, entry->count);
	if (device->known)
		builder_charge(builder, charge, is_kernel ? FIGURE_KERNEL : FIGURE_COPY,
		               device->total * 1000);
	else if (is_kernel)
		builder->untimed_kernels = true;
	charge.site = TRACE_NONE;
	builder_charge(builder, charge, FIGURE_ELAPSED,
	               1000 * MAX(entry->elapsed.total, device->total));
}

void add_timing(struct builder *builder, const struct timing_block *block)
{
	vec_each (routine, &block->routines) {
		struct source_name name = printed_name(builder->strings, routine->name);
		struct charge charge = { .process = block->process };
		uint32_t directive = TRACE_NONE;

		/* These are source names already: a last underscore is not the compiler's. */
		if (name.language != LANGUAGE_CXX)
			name = (struct source_name){ .name = routine->name, .scope = "" };
		charge.routine = builder_routine(builder, name, routine->file);
		vec_each (entry, &routine->entries) {
			struct site site = site_of(builder, routine, entry);

			site.routine = charge.routine;
			site.directive = timing_is_region(entry->kind) ? TRACE_NONE : directive;
			charge.site = builder_site(builder, site);
			if (timing_is_region(entry->kind))
				directive = charge.site;
			add_entry(builder, charge, entry);
		}
		builder->measured[FIGURE_REGIONS] = true;
		if (!routine->untimed)
			builder->measured[FIGURE_KERNELS] = builder->measured[FIGURE_KERNEL] =
				builder->measured[FIGURE_COPY] = true;
	}
}
