#include "formats/folded/stacks.h"

#include <inttypes.h>

#include "formats/base/block.h"

uint32_t stacks_child(struct stacks *stacks, uint32_t parent, uint32_t label)
{
	return map_index(&stacks->children, map_key(parent, label), &stacks->nodes,
	                 (struct stack_node){ parent, label, 0 });
}

/* A node, with what it takes to walk the tree in order without recursion. */
struct visit {
	const struct stack_node *node;
	const char *text;
	struct visit *first_child, *next_sibling, *parent;
};

static int by_falling_text(const void *a, const void *b)
{
	return strcmp((*(struct visit *const *)b)->text, (*(struct visit *const *)a)->text);
}

/* Returns the visits by node, and after them one for the root. */
static struct visit *link_in_order(const struct stacks *stacks, const struct pool *labels)
{
	size_t count = stacks->nodes.count;
	struct visit *visits = mem_zeroed(count + 1, sizeof(*visits));
	VEC(struct visit *) order = { 0 };

	for (size_t i = 0; i < count; i++) {
		const struct stack_node *node = &stacks->nodes.items[i];

		visits[i] = (struct visit){
			node, pool_text(labels, node->label),
			.parent = &visits[node->parent == STACK_ROOT ? count : node->parent]
		};
		vec_push(&order, &visits[i]);
	}
	vec_sort(&order, by_falling_text);
	vec_each (visit, &order) {
		(*visit)->next_sibling = (*visit)->parent->first_child;
		(*visit)->parent->first_child = *visit;
	}
	vec_free(&order);
	return visits;
}

/* Returns the next node in order, or NULL, and takes those that are done off the line. */
static const struct visit *advance(const struct visit *visit, struct block *line)
{
	if (visit->first_child)
		return visit->first_child;
	for (; visit->parent; visit = visit->parent) {
		line->count -= strlen(visit->text) + 1;
		if (visit->next_sibling)
			return visit->next_sibling;
	}
	return NULL;
}

void stacks_print(const struct stacks *stacks, const struct pool *labels, FILE *stream)
{
	struct visit *visits = link_in_order(stacks, labels);
	const struct visit *visit = &visits[stacks->nodes.count];
	struct block line = { 0 };

	while ((visit = advance(visit, &line))) {
		block_append(&line, visit->text, strlen(visit->text));
		if (visit->node->time) {
			fwrite(line.items, 1, line.count, stream);
			fprintf(stream, " %" PRIu64 "\n", visit->node->time);
		}
		block_append(&line, ";", 1);
	}
	vec_free(&line);
	free(visits);
}

void stacks_free(struct stacks *stacks)
{
	vec_free(&stacks->nodes);
	map_free(&stacks->children);
}
