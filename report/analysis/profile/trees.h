/* Other cuts through the call tree. Each is ordered as profile.calls is; the caller frees it. */
#ifndef ACCPROF_PROFILE_TREES_H
#define ACCPROF_PROFILE_TREES_H

#include "report/analysis/profile/profile.h"

struct call_tree {
	VEC(struct call) calls;
};

/* Everything below a routine, whoever called it. */
struct call_tree tree_of_callees(const struct profile *profile, uint32_t routine);

/*
 * A routine with its callers as children, and theirs in turn. A node's `with_callees` is the part
 * of the routine's figures, callees included, that came by that chain of callers.
 */
struct call_tree tree_of_callers(const struct profile *profile, uint32_t routine);

/* The same for each routine's own figures. Leaves out those with less time than `least`. */
struct call_tree tree_bottom_up(const struct profile *profile, uint64_t least);

/* The greatest of the host, kernel and copy times. */
uint64_t figures_weight(const struct figures *figures);

#endif
