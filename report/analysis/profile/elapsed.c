#include "report/analysis/profile/elapsed.h"

#include <sys/param.h>

/* One routine's union so far. Stretches arrive in the order of their beginnings. */
struct coverage {
	uint32_t routine;
	uint64_t reach, length;
};

/* A routine on a call path, and the next different one further out. */
struct link {
	uint32_t coverage, outer;
};

struct source {
	struct journal *journal;
	uint32_t *links; /* the innermost, by the journal's paths */
	const struct stretch *next;
};

struct union_sweep {
	VEC(struct coverage) coverages;
	struct map coverage_index;
	VEC(struct link) links;
	VEC(struct source) sources; /* a heap, the earliest stretch first */
};

struct union_sweep *union_sweep_new(void)
{
	return mem_zeroed(1, sizeof(struct union_sweep));
}

static uint32_t add_link(struct union_sweep *sweep, uint32_t routine, uint32_t outer)
{
	uint32_t coverage = map_get(&sweep->coverage_index, routine);

	if (coverage == MAP_ABSENT) {
		coverage = sweep->coverages.count;
		map_put(&sweep->coverage_index, routine, coverage);
		vec_push(&sweep->coverages, (struct coverage){ .routine = routine });
	}
	vec_push(&sweep->links, (struct link){ coverage, outer });
	return sweep->links.count - 1;
}

void union_sweep_add(struct union_sweep *sweep, struct journal *journal,
                     const struct attribution *attribution, const uint32_t *targets,
                     size_t journal_paths)
{
	struct source source = { journal, NULL, journal_next(journal) };
	uint32_t *by_call, startup;

	if (!source.next)
		return;
	by_call = mem_zeroed(attribution->calls.count, sizeof(*by_call));
	for (size_t i = 0; i < attribution->calls.count; i++) {
		const struct call *call = &attribution->calls.items[i];
		uint32_t outer = call->parent == TRACE_NONE ? TRACE_NONE : by_call[call->parent];

		by_call[i] = call->recursive ? outer : add_link(sweep, call->routine, outer);
	}
	startup = add_link(sweep, attribution->rules->gpu_startup, TRACE_NONE);
	source.links = mem_zeroed(journal_paths, sizeof(*source.links));
	for (size_t i = 0; i < journal_paths; i++) {
		const struct placement *placement =
			&attribution->placements[targets ? targets[i] : i];

		source.links[i] = placement->in_startup ? startup : by_call[placement->own.call];
	}
	vec_push(&sweep->sources, source);
	free(by_call);
}

static void cover(struct union_sweep *sweep, const struct source *source)
{
	uint64_t begin = source->next->begin, end = source->next->end;

	for (uint32_t i = source->links[source->next->path]; i != TRACE_NONE;
	     i = sweep->links.items[i].outer) {
		struct coverage *coverage = &sweep->coverages.items[sweep->links.items[i].coverage];

		if (end > coverage->reach) {
			coverage->length += end - MAX(begin, coverage->reach);
			coverage->reach = end;
		}
	}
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

void union_sweep_finish(struct union_sweep *sweep, struct routine_sums *sums)
{
	struct source *heap = sweep->sources.items;
	size_t count = sweep->sources.count;

	for (size_t i = count / 2; i-- > 0;)
		sift_down(heap, count, i);
	while (count) {
		cover(sweep, heap);
		heap->next = journal_next(heap->journal);
		if (!heap->next) {
			free(heap->links);
			*heap = heap[--count];
		}
		sift_down(heap, count, 0);
	}
	vec_each (coverage, &sweep->coverages)
		if (coverage->length)
			routine_sum(sums, coverage->routine)->own.of[FIGURE_ELAPSED] =
				coverage->length;
	vec_free(&sweep->coverages);
	map_free(&sweep->coverage_index);
	vec_free(&sweep->links);
	vec_free(&sweep->sources);
	free(sweep);
}
