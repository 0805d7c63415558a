#include "report/analysis/replay/kernel_time.h"

#include <sys/param.h>

enum { PART_DEPTH_MAX = 256 };

/* One of the paths on which a kernel is launched, with its time since the parts were given. */
struct launcher {
	uint32_t node;
	uint64_t time;
};

struct kernel_time {
	VEC(struct kernel_part) parts;
	VEC(struct launcher) launchers;
};

static struct kernel_time *kernel_of(struct kernel_times *kernels, uint32_t region)
{
	uint32_t index = map_index(&kernels->kernel_index, region, &kernels->kernels,
	                           (struct kernel_time){ 0 });

	return &kernels->kernels.items[index];
}

void kernel_times_add(struct kernel_times *kernels, const struct path_times *times, uint32_t node,
                      uint64_t duration)
{
	struct kernel_time *kernel = kernel_of(kernels, times->nodes.items[node].path->region);
	uint32_t index = map_index(&kernels->launcher_index, node, &kernel->launchers,
	                           (struct launcher){ node, 0 });

	kernel->launchers.items[index].time += duration;
}

/* Continues the kernel's path with the frames of a context below its root. */
static const struct path *path_inside(struct path_tree *tree, const struct path *kernel,
                                      uint32_t context, uint32_t detail)
{
	const struct context *frame = &tree->trace->contexts.items[context];

	if (frame->parent == TRACE_NONE)
		return kernel;
	return path_child(tree, path_inside(tree, kernel, frame->parent, 0), frame->region, detail,
	                  frame->line ? context : TRACE_NONE);
}

static void charge(struct path_times *times, const struct path *path, uint64_t time)
{
	uint32_t node = path_times_node(times, path);

	times->nodes.items[node].device += time;
}

/* Rounding the running sum makes the parts add up. What they leave is [device code]. */
static void settle(struct kernel_time *kernel, struct path_tree *tree, struct path_times *times)
{
	vec_each (launcher, &kernel->launchers) {
		const struct path *path = times->nodes.items[launcher->node].path;
		uint64_t share = 0, given = 0;

		vec_each (part, &kernel->parts) {
			uint64_t time;

			share = MIN(share + part->share, KERNEL_WHOLE);
			time = (unsigned __int128)launcher->time * share / KERNEL_WHOLE - given;
			given += time;
			if (time)
				charge(times,
				       path_inside(tree, path, part->context,
				                   DETAIL_STALL + part->stall),
				       time);
		}
		if (given < launcher->time)
			charge(times,
			       path_child(tree, path, tree->device_code,
			                  DETAIL_STALL + STALL_UNKNOWN, TRACE_NONE),
			       launcher->time - given);
		launcher->time = 0;
	}
	kernel->parts.count = 0;
}

/* The kernel at the root of a context, or TRACE_NONE unless there are only frames below it. */
static uint32_t kernel_above(const struct trace *trace, uint32_t context)
{
	for (int depth = 0; depth < PART_DEPTH_MAX; depth++) {
		const struct context *frame = &trace->contexts.items[context];
		enum region_role role = trace->regions.items[frame->region].role;

		if (frame->parent == TRACE_NONE)
			return depth && role == REGION_KERNEL ? frame->region : TRACE_NONE;
		if (!role_is(role, IS_FRAME))
			break;
		context = frame->parent;
	}
	return TRACE_NONE;
}

void kernel_times_take_part(struct kernel_times *kernels, struct path_tree *tree,
                            struct path_times *times, const struct kernel_part *part)
{
	uint32_t region = kernel_above(tree->trace, part->context);
	struct kernel_time *kernel;

	if (region == TRACE_NONE || tree->device_code == TRACE_NONE)
		return;
	kernel = kernel_of(kernels, region);
	if (part->first)
		settle(kernel, tree, times);
	vec_push(&kernel->parts, *part);
}

void kernel_times_finish(struct kernel_times *kernels, struct path_tree *tree,
                         struct path_times *times)
{
	vec_each (kernel, &kernels->kernels) {
		settle(kernel, tree, times);
		vec_free(&kernel->parts);
		vec_free(&kernel->launchers);
	}
	vec_free(&kernels->kernels);
	map_free(&kernels->kernel_index);
	map_free(&kernels->launcher_index);
}
