#include "report/analysis/replay/ownership.h"
#include "report/analysis/replay/service.h"

/* In both tables below, items whose hashes collide take the next key. */
static uint64_t mix(uint32_t a, uint32_t b, uint32_t c, uint32_t d)
{
	return map_hash(map_key(a, b)) + map_key(c, d);
}

const struct call_node *path_tree_callee(struct path_tree *tree, const struct call_node *caller,
                                         uint32_t routine)
{
	uint64_t key = map_key(caller ? caller->index : TRACE_NONE, routine);
	uint32_t found = map_get(&tree->call_index, key);
	struct call_node *call;

	if (found != MAP_ABSENT)
		return tree->calls.items[found];
	call = mem_zeroed(1, sizeof(*call));
	*call = (struct call_node){ .parent = caller,
		                    .outer = caller && caller->recursive ? caller->outer : caller,
		                    .index = tree->calls.count,
		                    .depth = caller ? caller->depth + 1 : 0,
		                    .routine = routine };
	for (const struct call_node *above = call->outer; above; above = above->outer)
		call->recursive |= above->routine == routine;
	map_put(&tree->call_index, key, call->index);
	vec_push(&tree->calls, call);
	return call;
}

static uint32_t directive_region(const struct path *path)
{
	return enclosing_directive(path) ? path->directive->region : TRACE_NONE;
}

static bool is_same_site(const struct path *a, const struct path *b)
{
	return a->region == b->region && path_routine(a) == path_routine(b) &&
	       a->own->line == b->own->line && a->own->file == b->own->file &&
	       (!role_is(a->role, HAS_VARIABLE) || a->detail == b->detail) &&
	       directive_region(a) == directive_region(b);
}

static uint32_t find_site(struct path_tree *tree, const struct path *path)
{
	uint64_t key = mix(path->region, path_routine(path), path->own->line,
	                   role_is(path->role, HAS_VARIABLE) ? path->detail : 0);
	uint32_t found;

	if (!role_is(path->role, IS_HOST_SITE | IS_GPU_WORK))
		return TRACE_NONE;
	for (; (found = map_get(&tree->site_index, key)) != MAP_ABSENT; key++)
		if (is_same_site(tree->sites.items[found], path))
			return found;
	map_put(&tree->site_index, key, tree->sites.count);
	vec_push(&tree->sites, path);
	return tree->sites.count - 1;
}

static struct context line_of(const struct path_tree *tree, uint32_t context)
{
	return context == TRACE_NONE ? (struct context){ 0 } : tree->trace->contexts.items[context];
}

static const struct path *find_or_add(struct path_tree *tree, const struct path *parent,
                                      uint32_t region, uint32_t detail, uint32_t context)
{
	enum region_role role = tree->trace->regions.items[region].role;
	struct context line = line_of(tree, context);
	struct path *path;
	uint64_t key;

	if (parent->region == region && role_is(role, IS_FRAME) && !tree->rules.keeps_recursion &&
	    !parent->on_device) {
		detail = parent->detail;
		parent = parent->parent;
	}
	key = mix(parent->index, region, detail, line.line);
	for (uint32_t found; (found = map_get(&tree->path_index, key)) != MAP_ABSENT; key++) {
		path = tree->paths.items[found];
		if (path->parent == parent && path->region == region && path->detail == detail &&
		    line_of(tree, path->context).line == line.line &&
		    line_of(tree, path->context).file == line.file)
			return path;
	}
	path = mem_zeroed(1, sizeof(*path));
	*path = *parent;
	if (parent->region != region || !role_is(role, IS_FRAME))
		path->callers =
			map_hash(parent->callers +
		                 mix(parent->region, line_of(tree, parent->context).line, 0, 1));
	path->parent = parent;
	path->index = tree->paths.count;
	path->region = region;
	path->role = role;
	path->detail = detail;
	path->context = context;
	ownership_decide(tree, path);
	path->site = find_site(tree, path);
	map_put(&tree->path_index, key, path->index);
	vec_push(&tree->paths, path);
	return path;
}

const struct path *path_child(struct path_tree *tree, const struct path *parent, uint32_t region,
                              uint32_t detail, uint32_t context)
{
	const struct path *path;

	pthread_mutex_lock(&tree->lock);
	path = find_or_add(tree, parent, region, detail, context);
	pthread_mutex_unlock(&tree->lock);
	return path;
}

static void add_root(struct path_tree *tree)
{
	struct path *root = mem_zeroed(1, sizeof(*root));

	*root = (struct path){
		.own = &root->here,
		.host = &root->here,
		.user = &root->here,
		.here = { path_tree_callee(tree, NULL, tree->unattributed), NULL, "", 0, true },
		.region = TRACE_NONE,
		.context = TRACE_NONE,
		.site = TRACE_NONE,
		.role = REGION_TOOL,
	};
	vec_push(&tree->paths, root);
	tree->root = root;
}

static uint64_t place_key(const struct region *region)
{
	return map_hash((uintptr_t)region->file) + region->line;
}

static bool *find_construct_parts(const struct trace *trace)
{
	bool *is_part = mem_zeroed(trace->regions.count, sizeof(bool));
	struct map constructs = { 0 };

	vec_each (region, &trace->regions)
		if (region->role == REGION_COMPUTE && region->line &&
		    trace_tells(trace, TELLS_QUEUES_AND_MEMORY))
			map_put(&constructs, place_key(region), true);
	vec_each (region, &trace->regions)
		is_part[region - trace->regions.items] =
			(region->role == REGION_DATA_ENTER || region->role == REGION_DATA_EXIT) &&
			map_get(&constructs, place_key(region)) != MAP_ABSENT;
	map_free(&constructs);
	return is_part;
}

struct path_tree *path_tree_new(const struct trace *trace, struct path_rules rules)
{
	struct path_tree *tree = mem_zeroed(1, sizeof(*tree));
	uint32_t regions = trace->regions.count;

	*tree = (struct path_tree){
		.trace = trace,
		.rules = rules,
		.of_context = mem_zeroed(trace->contexts.count, sizeof(const struct path *)),
		.is_part_of_construct = find_construct_parts(trace),
		.unattributed = regions,
		.gpu_startup = regions + 1,
		.device_code = TRACE_NONE,
		.routine_limit = regions + 2,
		.lock = PTHREAD_MUTEX_INITIALIZER,
	};
	for (uint32_t i = regions; i-- > 0;) {
		if (trace->regions.items[i].traits & TRAIT_UNATTRIBUTED)
			tree->unattributed = i;
		if (trace->regions.items[i].traits & TRAIT_DEVICE_CODE &&
		    trace->measures[MEASURE_GPU_SAMPLES].measured)
			tree->device_code = i;
	}
	add_root(tree);
	for (uint32_t i = 0; i < trace->contexts.count; i++) {
		const struct context *context = &trace->contexts.items[i];
		bool has_line = context->line &&
		                role_is(trace->regions.items[context->region].role, IS_FRAME);

		tree->of_context[i] = find_or_add(tree, path_of_context(tree, context->parent),
		                                  context->region, 0, has_line ? i : TRACE_NONE);
	}
	service_find_statements(tree);
	return tree;
}

void path_tree_free(struct path_tree *tree)
{
	if (!tree)
		return;
	vec_each (path, &tree->paths)
		free(*path);
	vec_each (call, &tree->calls)
		free(*call);
	vec_free(&tree->paths);
	vec_free(&tree->calls);
	vec_free(&tree->sites);
	map_free(&tree->path_index);
	map_free(&tree->call_index);
	map_free(&tree->site_index);
	free(tree->of_context);
	free(tree->is_part_of_construct);
	free(tree);
}
