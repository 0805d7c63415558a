#include "report/analysis/profile/routine_sums.h"

struct routine_sum *routine_sum(struct routine_sums *sums, uint32_t routine)
{
	uint32_t index = map_index(&sums->index, routine, &sums->sums,
	                           (struct routine_sum){ .routine = routine });

	return &sums->sums.items[index];
}

struct routine_sums routine_sums_of(const struct path_tree *tree, const struct tally *tally)
{
	struct routine_sums sums = { 0 };

	vec_each (node, &tally->times.nodes) {
		const struct call_node *call = node->path->own->call;
		struct figures figures = tally_figures(tree, tally, node);
		struct figures *own = &routine_sum(&sums, call->routine)->own;

		figures_add_raw(own, &figures);
		/* Counters know no call paths, so they stay out of the tree. */
		if (call->routine == node->path->region)
			own->of[FIGURE_CALLS] += node->counted;
		for (call = call->recursive ? call->outer : call; call; call = call->outer) {
			struct routine_sum *sum = routine_sum(&sums, call->routine);

			figures_add_raw(&sum->with_callees, &figures);
			sum->own.of[FIGURE_INCLUSIVE] += figures.of[FIGURE_WALL];
		}
	}
	return sums;
}

void routine_sums_free(struct routine_sums *sums)
{
	vec_free(&sums->sums);
	map_free(&sums->index);
}
