/* Folded stacks: a line for each call path, with its own time. Labels are ids in a pool. */
#ifndef ACCPROF_FOLDED_STACKS_H
#define ACCPROF_FOLDED_STACKS_H

#include <stdio.h>

#include "formats/base/pool.h"

#define STACK_ROOT UINT32_MAX

struct stack_node {
	uint32_t parent, label;
	uint64_t time;
};

/* A zeroed one is empty. Parents come before their children. */
struct stacks {
	VEC(struct stack_node) nodes;
	struct map children;
};

uint32_t stacks_child(struct stacks *stacks, uint32_t parent, uint32_t label);

/* In the order of the labels' texts, so that it does not matter how the tree was built. */
void stacks_print(const struct stacks *stacks, const struct pool *labels, FILE *stream);

void stacks_free(struct stacks *stacks);

#endif
