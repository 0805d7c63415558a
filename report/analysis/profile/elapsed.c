#include "report/analysis/profile/elapsed.h"

#include <sys/param.h>

/* One routine's union so far. Stretches arrive in the order of their beginnings. */
struct coverage {
	uint64_t reach, length;
};

struct source {
	struct journal *journal;
	const struct path_time *nodes;
	const struct stretch *next;
	bool follows; /* so its samples, which are dated less well, cannot lengthen the part */
};

static void extend(struct coverage *coverage, const struct stretch *stretch)
{
	if (stretch->end > coverage->reach) {
		coverage->length += stretch->end - MAX(stretch->begin, coverage->reach);
		coverage->reach = stretch->end;
	}
}

/* Start-up is in no other routine's time. */
static void cover(const struct path_tree *tree, struct coverage *coverages,
                  const struct source *source)
{
	const struct path *path = source->nodes[source->next->node].path;

	if (path->in_startup) {
		extend(&coverages[tree->gpu_startup], source->next);
		return;
	}
	for (const struct call_node *call = path->own->call; call; call = call->outer)
		extend(&coverages[call->routine], source->next);
}

static void sift_down(struct source *heap, size_t count, size_t at)
{
	for (size_t child; (child = 2 * at + 1) < count; at = child) {
		struct source sinking = heap[at];

		if (child + 1 < count && heap[child + 1].next->begin < heap[child].next->begin)
			child++;
		if (sinking.next->begin <= heap[child].next->begin)
			break;
		heap[at] = heap[child];
		heap[child] = sinking;
	}
}

uint64_t elapsed_sweep(const struct path_tree *tree, struct collector *collectors, size_t count,
                       struct routine_sums *sums)
{
	struct coverage *coverages = mem_zeroed(tree->routine_limit, sizeof(*coverages));
	struct source *heap = mem_zeroed(2 * count, sizeof(*heap)); /* the earliest stretch first */
	struct coverage all = { 0 };
	size_t left = 0;

	for (size_t i = 0; i < 2 * count; i++) {
		struct journal *journal = &collectors[i / 2].journals[i % 2];

		heap[left] = (struct source){ journal, collectors[i / 2].tally.times.nodes.items,
			                      journal_next(journal), collectors[i / 2].follows };
		left += heap[left].next != NULL;
	}
	for (size_t i = left / 2; i-- > 0;)
		sift_down(heap, left, i);
	while (left) {
		cover(tree, coverages, heap);
		if (!heap->follows)
			extend(&all, heap->next);
		heap->next = journal_next(heap->journal);
		if (!heap->next)
			*heap = heap[--left];
		sift_down(heap, left, 0);
	}
	for (uint32_t i = 0; i < tree->routine_limit; i++)
		if (coverages[i].length)
			routine_sum(sums, i)->own.of[FIGURE_ELAPSED] =
				MIN(coverages[i].length, all.length);
	free(heap);
	free(coverages);
	return all.length;
}
