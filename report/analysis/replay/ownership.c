/* Whose time a path is, and of which class. Each rule looks at a region and its parent. */
#include "report/analysis/replay/ownership.h"

#include "report/analysis/replay/service.h"

/* The outermost runtime decides, until it calls back into the user's code. */
static void find_runtime(struct path *path)
{
	bool is_library_thread = path->role == REGION_LIBRARY && path->runtime == RUNTIME_OMP;

	if (path->runtime == RUNTIME_NONE || role_is(path->role, IS_USER_CODE) || is_library_thread)
		path->runtime = role_runtime(path->role);
}

static bool is_runtime_call(const struct path *path)
{
	return path->runtime == RUNTIME_GPU || path->runtime == RUNTIME_MPI;
}

static void find_directive(struct path *path)
{
	enum region_role outer = path->directive ? path->directive->role : REGION_TOOL;
	bool stands_alone = role_is(path->role, IS_DIRECTIVE)
	                            ? !role_is(outer, IS_DIRECTIVE) || holds_directives(outer)
	                            : role_is(path->role, IS_REQUEST) && !path->directive;

	if (path->in_startup || ends_directive(path->role, outer))
		path->directive = NULL;
	else if (stands_alone)
		path->directive = path;
}

static void find_occupation(struct path *path)
{
	static const uint8_t occupations[] = { [RUNTIME_NONE] = OCCUPATION_CPU,
		                               [RUNTIME_GPU] = OCCUPATION_GPU_WAIT,
		                               [RUNTIME_MPI] = OCCUPATION_MPI,
		                               [RUNTIME_OMP] = OCCUPATION_OTHER_WAIT };

	if (role_is(path->role, IS_GPU_WORK)) {
		path->on_device = true;
		path->occupation =
			path->role == REGION_KERNEL ? OCCUPATION_KERNEL : OCCUPATION_COPY;
	} else if (!path->on_device) {
		path->occupation =
			path->in_startup ? OCCUPATION_STARTUP : occupations[path->runtime];
	}
}

/* A frame is at the line that it executes, and any other region at the line that defines it. */
static void find_line(const struct path_tree *tree, struct path *path)
{
	const struct region *region = path_region(tree, path);

	path->here = *path->host;
	path->here.file = region->file;
	path->here.line = role_is(path->role, IS_FRAME) ? 0 : region->line;
	if (path->context != TRACE_NONE) {
		path->here.file = tree->trace->contexts.items[path->context].file;
		path->here.line = tree->trace->contexts.items[path->context].line;
	}
}

/* An outlined body is its routine again, so a direct repetition is no further call. */
static void call_from(struct path_tree *tree, struct path *path, const struct position *from,
                      uint32_t routine)
{
	if (from->outside || from->call->routine != routine) {
		path->here.call =
			path_tree_callee(tree, from->outside ? NULL : from->call, routine);
		path->here.caller = from->outside ? NULL : path->parent;
		path->here.outside = false;
	}
	path->host = &path->here;
}

static void enter_routine(struct path_tree *tree, struct path *path)
{
	call_from(tree, path, path->host, path->region);
	if (path->role == REGION_USER || !path->source || tree->rules.libraries)
		path->user = path->host;
}

static void enter_startup(struct path_tree *tree, struct path *path)
{
	path->here = (struct position){ .call = path->user->call, .file = "" };
	call_from(tree, path, path->user, tree->gpu_startup);
	path->user = path->host;
	path->in_startup = true;
	path->runtime = RUNTIME_GPU;
}

/* A directive knows its line better than the call that the compiler made of it. */
static void refine_line(struct path *path)
{
	if (!path->here.line || !*path->here.file)
		return;
	if (path->user->call == path->host->call)
		path->user = &path->here;
	path->host = &path->here;
}

/* A routine inside a kernel is called by whoever owns the kernel. */
static void enter_device_frame(struct path_tree *tree, struct path *path)
{
	path->directive = NULL;
	find_line(tree, path);
	if (role_is(path->role, IS_ROUTINE) || tree->rules.libraries) {
		path->here.call = path->own->call;
		path->here.caller = path->own->caller;
		call_from(tree, path, path->own, path->region);
		path->own = path->user = path->host;
	}
}

void ownership_decide(struct path_tree *tree, struct path *path)
{
	enum region_role role = path->role;

	if (path->on_device && role_is(role, IS_FRAME) && tree->device_code != TRACE_NONE) {
		enter_device_frame(tree, path);
		return;
	}
	if (!role_is(role, HAS_VARIABLE) && path->detail == DETAIL_IN_BODY) {
		path->runtime = RUNTIME_NONE;
		path->directive = NULL;
	}
	find_runtime(path);
	if (role == REGION_GPU_STARTUP && !path->in_startup)
		enter_startup(tree, path);
	if (path->host != &path->here || tree->rules.libraries)
		find_line(tree, path);
	find_directive(path);
	find_occupation(path);
	if (role == REGION_USER)
		path->source = path;
	service_decide(tree, path);
	if ((tree->rules.libraries && role != REGION_DATA_ITEM) ||
	    (role_is(role, IS_ROUTINE) && !is_runtime_call(path) && !path->in_startup))
		enter_routine(tree, path);
	else if (path->directive == path || role_is(role, IS_OPENMP))
		refine_line(path);
	/* A library's GPU work and messages go to the user's routine that called it. */
	path->own = is_runtime_call(path) || role_is(role, IS_DIRECTIVE | IS_GPU_WORK) ? path->user
	                                                                               : path->host;
}
