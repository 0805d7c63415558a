/*
 * Pages of managed memory move because a kernel touches them, if one is running on that device.
 * Otherwise the main thread did.
 */
#include "formats/base/order.h"
#include "formats/names/traits.h"
#include "record/finalise/gpu_work.h"

void migrations_add(struct gpu_work *gpu, const struct work *work)
{
	vec_push(&gpu->migrations,
	         (struct migration){ *work, gpu->streams.items[work->stream].device,
	                             .host = TRACE_NONE });
}

static int compare_by_time(const void *left, const void *right)
{
	const struct migration *a = left, *b = right;

	return ORDER(a->work.begin, b->work.begin) ?: ORDER(a->work.end, b->work.end);
}

static int compare_by_device(const void *left, const void *right)
{
	const struct migration *a = left, *b = right;

	return ORDER(a->device, b->device) ?: compare_by_time(a, b);
}

void migrations_sort_by_time(struct gpu_work *gpu)
{
	vec_sort(&gpu->migrations, compare_by_time);
}

void migrations_sort_by_device(struct gpu_work *gpu)
{
	vec_sort(&gpu->migrations, compare_by_device);
}

/* An estimate begins at no particular instant. */
static bool is_estimate(const struct gpu_work *gpu, const struct migration *migration)
{
	return traits_of(REGION_COPY, work_region(gpu, &migration->work)->name) & TRAIT_ESTIMATED;
}

static void blame_host(struct gpu_work *gpu, struct migration *migration, uint32_t context)
{
	if (migration->host == TRACE_NONE && was_recording(gpu->conversion, migration->work.begin))
		migration->host = context;
}

void gpu_host_was_in(struct gpu_work *gpu, uint64_t begin, uint64_t end, uint32_t context)
{
	for (struct migration *migration = last_at_or_below(&gpu->migrations, end);
	     migration && migration >= gpu->migrations.items && migration->work.begin >= begin;
	     migration--)
		if (!is_estimate(gpu, migration))
			blame_host(gpu, migration, context);
}

void gpu_host_was_at(struct gpu_work *gpu, uint64_t time, uint32_t context)
{
	for (; gpu->next_migration < gpu->migrations.count &&
	       gpu->migrations.items[gpu->next_migration].work.begin <= time;
	     gpu->next_migration++)
		blame_host(gpu, &gpu->migrations.items[gpu->next_migration], context);
}

/* The device's first migration that begins at that time or later, or NULL. */
static struct migration *first_from(const struct gpu_work *gpu, uint32_t device, uint64_t time)
{
	const struct migration wanted = { .work.begin = time, .device = device };
	size_t low = 0, high = gpu->migrations.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (compare_by_device(&gpu->migrations.items[middle], &wanted) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low < gpu->migrations.count && gpu->migrations.items[low].device == device
	               ? &gpu->migrations.items[low]
	               : NULL;
}

void migrations_see_kernel(struct gpu_work *gpu, const struct work *kernel)
{
	struct migration *next =
		first_from(gpu, gpu->streams.items[kernel->stream].device, kernel->begin);

	if (!next || kernel->end < next->kernel.end ||
	    (kernel->end == next->kernel.end && kernel->begin >= next->kernel.begin))
		return;
	next->kernel.begin = kernel->begin;
	next->kernel.end = kernel->end;
	next->kernel.context = set_owner(gpu, kernel->cause);
}

static bool is_due_to_kernel(const struct gpu_work *gpu, const struct migration *migration)
{
	struct attributes attributes;

	if (!is_estimate(gpu, migration))
		return migration->kernel.end > migration->work.begin;
	work_attributes(gpu, &migration->work, &attributes);
	return migration->kernel.end &&
	       attribute_or(&attributes, ATTR_DIRECTION, 0) != DIRECTION_TO_HOST;
}

void migrations_set_causes(struct gpu_work *gpu)
{
	uint64_t no_offsets[VARYING_COUNT];

	vec_each (migration, &gpu->migrations) {
		/* A kernel from before the previous migration may still be running. */
		if (migration > gpu->migrations.items &&
		    migration[-1].device == migration->device &&
		    migration[-1].kernel.end >= migration->kernel.end)
			migration->kernel = migration[-1].kernel;
		migration->work.cause =
			cause_describe(gpu,
		                       is_due_to_kernel(gpu, migration) ? migration->kernel.context
		                                                        : migration->host,
		                       NULL, no_offsets);
	}
}
