#include "report/analysis/replay/service.h"

/* The outermost call decides: malloc in fprintf is output, and write in MPI_Send is not. */
void service_decide(const struct path_tree *tree, struct path *path)
{
	const struct path *parent = path->parent;
	uint32_t traits = path_region(tree, path)->traits;
	bool is_system = path->role == REGION_SYSTEM_FRAME;
	bool is_decided = parent->in_service || (is_system && path->runtime != RUNTIME_NONE);

	path->in_io = !role_is(path->role, IS_USER_CODE) &&
	              (parent->in_io || (traits & TRAIT_INPUT_OUTPUT && !is_decided));
	path->in_service =
		path->in_io ||
		(is_system && (parent->in_service ||
	                       traits & (TRAIT_FORMATS | TRAIT_ALLOCATES | TRAIT_RECORDING)));
}

static bool is_inner(const struct path_tree *tree, const struct path *path)
{
	return path->role == REGION_SYSTEM_FRAME && path->runtime == RUNTIME_NONE &&
	       path_region(tree, path)->traits & TRAIT_INNER;
}

/* The same on every path that leads to it. */
static uint64_t statement_of(const struct path *path)
{
	return map_key(path->host->call->routine, path->host->line);
}

static bool shows_input_output(const struct path_tree *tree, const struct path *path)
{
	if (path->role != REGION_SYSTEM_FRAME || path->parent->in_service)
		return false;
	return path->in_io ||
	       (path_region(tree, path)->traits & TRAIT_FORMATS && is_inner(tree, path->parent));
}

/* The path of the code that called the system's libraries, through inner functions alone; or NULL.
 */
static const struct path *caller_of(const struct path_tree *tree, const struct path *path)
{
	for (path = path->parent; is_inner(tree, path);)
		path = path->parent;
	return role_is(path->role, IS_ROUTINE) ? path : NULL;
}

void service_find_statements(struct path_tree *tree)
{
	struct map statements = { 0 };

	vec_each (path, &tree->paths) {
		const struct path *caller =
			shows_input_output(tree, *path) ? caller_of(tree, *path) : NULL;

		if (caller)
			map_put(&statements, statement_of(caller), true);
	}
	for (size_t i = 1; statements.count && i < tree->paths.count; i++) {
		struct path *path = tree->paths.items[i];

		service_decide(tree, path);
		if (is_inner(tree, path) && role_is(path->parent->role, IS_ROUTINE) &&
		    map_get(&statements, statement_of(path->parent)) != MAP_ABSENT)
			path->in_io = path->in_service = true;
	}
	map_free(&statements);
}
