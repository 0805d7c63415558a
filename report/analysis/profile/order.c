#include "report/analysis/profile/order.h"

#include <math.h>
#include <string.h>

/* Returns from a comparison if the two differ. */
#define DECIDE_BY(a, b)                                                                            \
	do {                                                                                       \
		if ((a) != (b))                                                                    \
			return (a) < (b) ? -1 : 1;                                                 \
	} while (0)

#define DECIDE_BY_TEXT(a, b)                                                                       \
	do {                                                                                       \
		int order_ = (a) == (b) ? 0 : strcmp(a, b);                                        \
		if (order_)                                                                        \
			return order_;                                                             \
	} while (0)

static int compare_weights(const struct figures *x, const struct figures *y)
{
	static const enum figure keys[] = { FIGURE_WALL,   FIGURE_REGION, FIGURE_KERNEL,
		                            FIGURE_DEVICE, FIGURE_COPY,   FIGURE_INCLUSIVE,
		                            FIGURE_MEMSET };

	for (size_t i = 0; i < COUNT_OF(keys); i++)
		DECIDE_BY(measured_or_0(y->of[keys[i]]), measured_or_0(x->of[keys[i]]));
	return 0;
}

int compare_routines(const void *a, const void *b)
{
	const struct routine *x = a, *y = b;
	int by_weight = compare_weights(&x->figures, &y->figures);

	if (by_weight)
		return by_weight;
	DECIDE_BY_TEXT(x->name, y->name);
	DECIDE_BY_TEXT(x->scope, y->scope);
	DECIDE_BY_TEXT(x->file, y->file);
	DECIDE_BY(x->region, y->region);
	return 0;
}

int compare_lines(const void *a, const void *b)
{
	const struct line *x = a, *y = b;

	DECIDE_BY(x->routine, y->routine);
	DECIDE_BY_TEXT(x->file, y->file);
	DECIDE_BY(x->line, y->line);
	return 0;
}

int compare_sites(const void *a, const void *b)
{
	const struct site *x = a, *y = b;

	DECIDE_BY(x->routine, y->routine);
	DECIDE_BY_TEXT(x->file, y->file);
	DECIDE_BY(x->line, y->line);
	DECIDE_BY(x->role, y->role);
	DECIDE_BY_TEXT(x->name, y->name);
	DECIDE_BY(x->direction, y->direction);
	DECIDE_BY(x->origin, y->origin);
	DECIDE_BY(x->pageable, y->pageable);
	DECIDE_BY_TEXT(x->variable, y->variable);
	return 0;
}

int compare_loads(const void *a, const void *b)
{
	const struct load *x = a, *y = b;

	DECIDE_BY(x->routine, y->routine);
	DECIDE_BY(x->place, y->place);
	return 0;
}

struct tracked_sort {
	const char *items;
	size_t size;
	int (*compare)(const void *, const void *);
};

static int compare_indices(const void *a, const void *b, void *user)
{
	const struct tracked_sort *sort = user;
	uint32_t x = *(const uint32_t *)a, y = *(const uint32_t *)b;
	int order = sort->compare(sort->items + x * sort->size, sort->items + y * sort->size);

	return order ? order : (x > y) - (x < y);
}

/* Sorts stably, and returns each item's new index by its old one. The caller frees that. */
static uint32_t *sort_tracked(void *items, size_t count, size_t size,
                              int (*compare)(const void *, const void *))
{
	uint32_t *order = mem_zeroed(count, sizeof(*order)),
		 *moved = mem_zeroed(count, sizeof(*moved));
	char *unsorted = mem_zeroed(count, size);
	struct tracked_sort sort = { unsorted, size, compare };

	if (count)
		memcpy(unsorted, items, count * size);
	for (size_t i = 0; i < count; i++)
		order[i] = i;
	qsort_r(order, count, sizeof(*order), compare_indices, &sort);
	for (size_t i = 0; i < count; i++) {
		memcpy((char *)items + i * size, unsorted + order[i] * size, size);
		moved[order[i]] = i;
	}
	free(unsorted);
	free(order);
	return moved;
}

/* Parents first, and siblings in their final order. */
static int compare_calls(const void *a, const void *b, void *user)
{
	const struct call *calls = user;
	const struct call *x = &calls[*(const uint32_t *)a], *y = &calls[*(const uint32_t *)b];
	int by_weight = compare_weights(&x->with_callees, &y->with_callees);

	DECIDE_BY(x->depth, y->depth);
	if (by_weight)
		return by_weight;
	DECIDE_BY(x->routine, y->routine);
	return 0;
}

void order_calls(struct call *calls, size_t count)
{
	struct call *ordered = mem_zeroed(count, sizeof(*ordered));
	uint32_t *turns = mem_zeroed(count, sizeof(*turns)), next_root = 0;
	struct subtree {
		uint32_t size, index, next_child;
	} *subtrees = mem_zeroed(count, sizeof(*subtrees));

	for (size_t i = count; i-- > 0;) {
		turns[i] = i;
		subtrees[i].size++;
		if (calls[i].parent != TRACE_NONE)
			subtrees[calls[i].parent].size += subtrees[i].size;
	}
	qsort_r(turns, count, sizeof(*turns), compare_calls, calls);
	for (size_t i = 0; i < count; i++) {
		struct call call = calls[turns[i]];
		struct subtree *subtree = &subtrees[turns[i]];
		bool is_root = call.parent == TRACE_NONE;
		uint32_t *next = is_root ? &next_root : &subtrees[call.parent].next_child;

		subtree->index = *next;
		subtree->next_child = *next + 1;
		*next += subtree->size;
		call.parent = is_root ? TRACE_NONE : subtrees[call.parent].index;
		ordered[subtree->index] = call;
	}
	if (count)
		memcpy(calls, ordered, count * sizeof(*calls));
	free(ordered);
	free(subtrees);
	free(turns);
}

static void order_sites(struct profile *profile)
{
	uint32_t *moved = sort_tracked(profile->sites.items, profile->sites.count,
	                               sizeof(struct site), compare_sites);

	vec_each (site, &profile->sites)
		if (site->directive != TRACE_NONE)
			site->directive = moved[site->directive];
	free(moved);
}

void profile_order(struct profile *profile)
{
	uint32_t *moved = sort_tracked(profile->routines.items, profile->routines.count,
	                               sizeof(struct routine), compare_routines);

	vec_each (line, &profile->lines)
		line->routine = moved[line->routine];
	vec_each (site, &profile->sites)
		site->routine = moved[site->routine];
	vec_each (load, &profile->loads)
		load->routine = moved[load->routine];
	free(moved);
	vec_sort(&profile->lines, compare_lines);
	vec_sort(&profile->loads, compare_loads);
	order_sites(profile);
	profile->total = figures_unknown();
	profile->ranks_at_once = MAX(profile->ranks, 1);
	vec_each (routine, &profile->routines) {
		figures_add(&profile->total, &routine->figures);
		if (routine->ranks.count < profile->ranks)
			routine->ranks.min = 0;
		routine->mean = routine->ranks.sum / MAX(profile->ranks, 1);
		routine->imbalance = NAN;
	}
	profile->total.of[FIGURE_INCLUSIVE] = profile->total.of[FIGURE_WALL];
	profile->total.of[FIGURE_ELAPSED] = profile->elapsed;
}
