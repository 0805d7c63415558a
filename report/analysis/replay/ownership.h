/* Between paths.c, which makes paths, and ownership.c, which applies the rules to them. */
#ifndef ACCPROF_REPLAY_OWNERSHIP_H
#define ACCPROF_REPLAY_OWNERSHIP_H

#include "report/analysis/replay/paths.h"

/* `path` is a copy of its parent, with its own index, parent, region, role, detail and context. */
void ownership_decide(struct path_tree *tree, struct path *path);

/* Finds or adds the node of a routine that is called from `caller`, or from nowhere. */
const struct call_node *path_tree_callee(struct path_tree *tree, const struct call_node *caller,
                                         uint32_t routine);

#endif
