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

static bool is_called_by_routine(const struct path *path)
{
	return path->role == REGION_SYSTEM_FRAME && role_is(path->parent->role, IS_ROUTINE);
}

static uint64_t call_of(const struct path *path)
{
	return map_hash(statement_of(path->parent)) + path->region;
}

void service_find_statements(struct path_tree *tree)
{
	struct map statements = { 0 }, calls = { 0 };

	vec_each (each, &tree->paths) {
		const struct path *path = *each;

		if (!shows_input_output(tree, path))
			continue;
		while (path->parent->role == REGION_SYSTEM_FRAME)
			path = path->parent;
		if (is_called_by_routine(path)) {
			map_put(&statements, statement_of(path->parent), true);
			map_put(&calls, call_of(path), true);
		}
	}
	for (size_t i = 1; statements.count && i < tree->paths.count; i++) {
		struct path *path = tree->paths.items[i];

		service_decide(tree, path);
		if (is_called_by_routine(path) &&
		    (is_inner(tree, path) ? map_get(&statements, statement_of(path->parent))
		                          : map_get(&calls, call_of(path))) != MAP_ABSENT)
			path->in_io = path->in_service = true;
	}
	map_free(&statements);
	map_free(&calls);
}
