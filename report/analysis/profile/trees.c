#include "report/analysis/profile/trees.h"

#include "formats/base/order.h"
#include "report/analysis/profile/order.h"

struct growth {
	struct call_tree tree;
	struct map index;
};

uint64_t figures_weight(const struct figures *figures)
{
	uint64_t device = MAX(measured_or_0(figures->of[FIGURE_KERNEL]),
	                      measured_or_0(figures->of[FIGURE_COPY]));

	device = MAX(device, measured_or_0(figures->of[FIGURE_DEVICE]));
	return MAX(measured_or_0(figures->of[FIGURE_WALL]), device);
}

static uint32_t branch(struct growth *growth, uint32_t parent, uint32_t routine)
{
	uint32_t found = map_get(&growth->index, map_key(parent, routine));
	struct call call = { parent, routine, 0, false, figures_unknown(), figures_unknown() };
	const struct call *calls;

	if (found != MAP_ABSENT)
		return found;
	vec_reserve(&growth->tree.calls, growth->tree.calls.count + 1);
	calls = growth->tree.calls.items;
	for (uint32_t i = parent; i != TRACE_NONE; i = calls[i].parent) {
		call.depth++;
		call.recursive |= calls[i].routine == routine;
	}
	map_put(&growth->index, map_key(parent, routine), growth->tree.calls.count);
	vec_push(&growth->tree.calls, call);
	return growth->tree.calls.count - 1;
}

static struct call_tree harvest(struct growth *growth)
{
	order_calls(growth->tree.calls.items, growth->tree.calls.count);
	map_free(&growth->index);
	return growth->tree;
}

struct call_tree tree_of_callees(const struct profile *profile, uint32_t routine)
{
	uint32_t *copies = mem_zeroed(profile->calls.count, sizeof(*copies));
	struct growth growth = { 0 };

	for (size_t i = 0; i < profile->calls.count; i++) {
		const struct call *call = &profile->calls.items[i];
		uint32_t parent = call->parent == TRACE_NONE ? TRACE_NONE : copies[call->parent];

		copies[i] = TRACE_NONE;
		if (parent == TRACE_NONE && call->routine != routine)
			continue;
		copies[i] = branch(&growth, parent, call->routine);
		figures_add(&growth.tree.calls.items[copies[i]].own, &call->own);
		figures_add(&growth.tree.calls.items[copies[i]].with_callees, &call->with_callees);
	}
	free(copies);
	return harvest(&growth);
}

static void add_to_callers(struct growth *growth, const struct profile *profile,
                           const struct call *call, const struct figures *figures)
{
	uint32_t node = TRACE_NONE;

	for (uint32_t i = call - profile->calls.items; i != TRACE_NONE;
	     i = profile->calls.items[i].parent) {
		node = branch(growth, node, profile->calls.items[i].routine);
		figures_add(&growth->tree.calls.items[node].own, &call->own);
		figures_add(&growth->tree.calls.items[node].with_callees, figures);
	}
}

struct call_tree tree_of_callers(const struct profile *profile, uint32_t routine)
{
	struct growth growth = { 0 };

	vec_each (call, &profile->calls)
		if (call->routine == routine && !call->recursive)
			add_to_callers(&growth, profile, call, &call->with_callees);
	return harvest(&growth);
}

struct call_tree tree_bottom_up(const struct profile *profile, uint64_t least)
{
	struct growth growth = { 0 };

	vec_each (call, &profile->calls)
		if (figures_weight(&call->own) &&
		    figures_weight(&profile->routines.items[call->routine].figures) >= least)
			add_to_callers(&growth, profile, call, &call->own);
	return harvest(&growth);
}
