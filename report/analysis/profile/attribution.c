#include "report/analysis/profile/attribution.h"

#include <string.h>

static const struct position nowhere = { TRACE_NONE, 0, "", TRACE_NONE };

static uint32_t bracketed_routine(const struct trace *trace, const char *name, uint32_t otherwise)
{
	vec_each (region, &trace->regions)
		if (region->role == REGION_PSEUDO && !strcmp(region->name, name))
			return region - trace->regions.items;
	return otherwise;
}

struct attribution_rules attribution_rules(const struct trace *trace, bool libraries)
{
	uint32_t regions = trace->regions.count;

	return (struct attribution_rules){
		.trace = trace,
		.libraries = libraries,
		.unattributed = bracketed_routine(trace, UNATTRIBUTED_NAME, regions),
		.gpu_startup = bracketed_routine(trace, GPU_STARTUP_NAME, regions + 1),
		.routine_limit = regions + 2,
	};
}

uint32_t *attribution_rows(const struct attribution_rules *rules, const struct profile *profile)
{
	uint32_t *rows = mem_resize(NULL, rules->routine_limit, sizeof(*rows));

	for (uint32_t i = 0; i < rules->routine_limit; i++)
		rows[i] = TRACE_NONE;
	vec_each (routine, &profile->routines) {
		if (routine->region != TRACE_NONE)
			rows[routine->region] = routine - profile->routines.items;
		else if (!strcmp(routine->name, UNATTRIBUTED_NAME))
			rows[rules->unattributed] = routine - profile->routines.items;
	}
	return rows;
}

bool is_in_data_body(const struct trace *trace, uint32_t outer, uint32_t inner)
{
	const struct region *regions = trace->regions.items, *region = &regions[inner];

	if (trace->format_version || outer == TRACE_NONE ||
	    regions[outer].role != REGION_DATA_ENTER)
		return false;
	/* The steps that a directive implies are regions with its own line. */
	if (role_is(region->role, IS_DIRECTIVE))
		return region->line != regions[outer].line ||
		       strcmp(region->file, regions[outer].file) != 0;
	return role_runtime(region->role) != RUNTIME_GPU && !role_is(region->role, IS_GPU_WORK);
}

enum region_role path_role(const struct trace *trace, const struct path *path)
{
	return path->region == TRACE_NONE ? REGION_TOOL : trace->regions.items[path->region].role;
}

/* An outlined body is its routine again, so a direct repetition adds no node. */
static uint32_t callee(struct attribution *attribution, uint32_t caller, uint32_t routine)
{
	const struct call *calls = attribution->calls.items;
	struct call call = { .parent = caller, .routine = routine };
	uint32_t found;

	if (caller != TRACE_NONE && calls[caller].routine == routine)
		return caller;
	found = map_get(&attribution->call_index, map_key(caller, routine));
	if (found != MAP_ABSENT)
		return found;
	call.depth = caller == TRACE_NONE ? 0 : calls[caller].depth + 1;
	for (uint32_t i = caller; i != TRACE_NONE && !call.recursive; i = calls[i].parent)
		call.recursive = calls[i].routine == routine;
	map_put(&attribution->call_index, map_key(caller, routine), attribution->calls.count);
	vec_push(&attribution->calls, call);
	return attribution->calls.count - 1;
}

/* The position with the file and line of the path. */
static struct position moved_to(const struct trace *trace, const struct path *path,
                                struct position position)
{
	const struct region *region = &trace->regions.items[path->region];
	bool is_frame = role_is(region->role, IS_FRAME);

	position.file = region->file;
	position.line = is_frame ? 0 : region->line;
	if (is_frame && path->detail) {
		position.file = trace->contexts.items[path->detail - 1].file;
		position.line = trace->contexts.items[path->detail - 1].line;
	}
	return position;
}

static void classify(struct placement *placement, enum region_role role)
{
	bool is_library_thread = role == REGION_LIBRARY && placement->runtime == RUNTIME_OMP;

	if (placement->runtime == RUNTIME_NONE || role_is(role, IS_USER_CODE) || is_library_thread)
		placement->runtime = role_runtime(role);
}

static void find_directive(const struct attribution *attribution, struct placement *placement,
                           uint32_t path, enum region_role role)
{
	const struct path *paths = attribution->tally->paths.items;
	bool is_inside = placement->directive != TRACE_NONE;
	enum region_role outer = path_role(attribution->rules->trace,
	                                   &paths[is_inside ? placement->directive : PATH_ROOT]);
	bool stands_alone = role_is(role, IS_DIRECTIVE) ? !role_is(outer, IS_DIRECTIVE) ||
	                                                          (outer == REGION_DATA_ENTER ||
	                                                           role_is(outer, HAS_HOST_BODY))
	                                                : role == REGION_OFFLOAD_API && !is_inside;

	if (placement->in_startup || (role == REGION_USER && outer != REGION_HOST_COMPUTE))
		placement->directive = TRACE_NONE;
	else if (stands_alone)
		placement->directive = path;
}

static void enter_routine(struct attribution *attribution, struct placement *placement,
                          const struct path *path, enum region_role role)
{
	uint32_t call = callee(attribution, placement->host.call, path->region);

	if (call != placement->host.call)
		placement->host.caller =
			placement->host.call == TRACE_NONE ? TRACE_NONE : path->parent;
	placement->host.call = call;
	placement->host = moved_to(attribution->rules->trace, path, placement->host);
	placement->under_user_code |= role == REGION_USER;
	if (role == REGION_USER || !placement->under_user_code || attribution->rules->libraries)
		placement->user = placement->host;
}

static void enter_startup(struct attribution *attribution, struct placement *placement,
                          const struct path *path)
{
	uint32_t caller = placement->user.call;

	placement->in_startup = true;
	placement->runtime = RUNTIME_GPU;
	placement->user = nowhere;
	placement->user.call = callee(attribution, caller, attribution->rules->gpu_startup);
	placement->user.caller = caller == TRACE_NONE ? TRACE_NONE : path->parent;
	placement->host = placement->user;
}

/* A directive knows its line better than the call that the compiler made of it. */
static void refine_line(const struct trace *trace, struct placement *placement,
                        const struct path *path)
{
	struct position position = moved_to(trace, path, placement->host);

	if (!position.line || !*position.file)
		return;
	/* Score-P gives a directive's file without its folder. */
	if (!strcmp(position.file, basename(placement->host.file)))
		position.file = placement->host.file;
	if (placement->user.call == placement->host.call)
		placement->user = position;
	placement->host = position;
}

static bool is_runtime_call(const struct placement *placement)
{
	return placement->runtime == RUNTIME_GPU || placement->runtime == RUNTIME_MPI;
}

static struct placement place(struct attribution *attribution, uint32_t index)
{
	const struct attribution_rules *rules = attribution->rules;
	const struct path *path = &attribution->tally->paths.items[index];
	enum region_role role = path_role(rules->trace, path);
	struct placement placement = attribution->placements[path->parent];

	if (is_in_data_body(rules->trace, attribution->tally->paths.items[path->parent].region,
	                    path->region)) {
		placement.runtime = RUNTIME_NONE;
		placement.directive = TRACE_NONE;
	}
	classify(&placement, role);
	if (role == REGION_GPU_STARTUP && !placement.in_startup)
		enter_startup(attribution, &placement, path);
	find_directive(attribution, &placement, index, role);
	if (rules->libraries ||
	    (role_is(role, IS_ROUTINE) && !is_runtime_call(&placement) && !placement.in_startup))
		enter_routine(attribution, &placement, path, role);
	else if (placement.directive == index || role == REGION_OMP_BODY || role == REGION_OMP_WAIT)
		refine_line(rules->trace, &placement, path);
	if (is_runtime_call(&placement) || role_is(role, IS_DIRECTIVE) ||
	    role_is(role, IS_GPU_WORK))
		placement.own = placement.user;
	else
		placement.own = placement.host;
	if (placement.own.call == TRACE_NONE)
		placement.own.call = attribution->placements[PATH_ROOT].own.call;
	return placement;
}

static void add_host_time(uint64_t *of, const struct path *path, const struct placement *placement,
                          bool states)
{
	static const enum figure classes[] = { [RUNTIME_NONE] = FIGURE_CPU,
		                               [RUNTIME_GPU] = FIGURE_GPU_WAIT,
		                               [RUNTIME_MPI] = FIGURE_MPI,
		                               [RUNTIME_OMP] = FIGURE_OMP_WAIT };

	of[FIGURE_SAMPLED] = weights_total(&path->sampled);
	of[FIGURE_WALL] = path->exact + of[FIGURE_SAMPLED];
	of[FIGURE_STARTUP] = placement->in_startup ? of[FIGURE_WALL] : 0;
	if (placement->runtime == RUNTIME_NONE && states) {
		of[FIGURE_BLOCKED] = path->sampled.blocked;
		of[FIGURE_PREEMPTED] = path->sampled.preempted;
	}
	of[classes[placement->runtime]] =
		of[FIGURE_WALL] - of[FIGURE_BLOCKED] - of[FIGURE_PREEMPTED];
}

static void add_copies(uint64_t *of, const struct path *path, const struct site_totals *totals)
{
	union copy_detail detail = { .packed = path->detail };

	of[FIGURE_COPY] = totals->total;
	if (detail.origin == COPY_USER_DATA && detail.direction == DIRECTION_TO_DEVICE)
		of[FIGURE_TO_DEVICE] = totals->bytes;
	if (detail.origin == COPY_USER_DATA && detail.direction == DIRECTION_TO_HOST)
		of[FIGURE_TO_HOST] = totals->bytes;
}

static void add_traffic(uint64_t *of, const struct traffic *traffic)
{
	of[FIGURE_SENT] = traffic->sent;
	of[FIGURE_RECEIVED] = traffic->received;
	of[FIGURE_BYTES_SENT] = traffic->bytes_sent;
	of[FIGURE_BYTES_RECEIVED] = traffic->bytes_received;
	of[FIGURE_COLLECTIVES] = traffic->collectives;
	of[FIGURE_COLLECTIVE_BYTES] = traffic->collective_bytes;
}

/* Frames entered in a trace of ours were made from samples, and say nothing about calls. */
static bool entries_are_calls(const struct attribution_rules *rules, enum region_role role)
{
	if (role_is(role, IS_FRAME) && rules->trace->format_version)
		return false;
	return rules->libraries || role_is(role, IS_ROUTINE);
}

struct figures attribution_figures(const struct attribution *attribution, uint32_t index)
{
	const struct trace *trace = attribution->rules->trace;
	const struct path *path = &attribution->tally->paths.items[index];
	const struct placement *placement = &attribution->placements[index];
	enum region_role role = path_role(trace, path);
	struct figures figures = { 0 };
	const struct path_site *site;

	if (entries_are_calls(attribution->rules, role) &&
	    attribution_routine(attribution, &placement->own) == path->region)
		figures.of[FIGURE_CALLS] = path->entries;
	figures.of[FIGURE_SAMPLE_RUNS] = path->sample_runs;
	if (!role_is(role, IS_GPU_WORK))
		add_host_time(figures.of, path, placement,
		              trace->measures[MEASURE_STATES].measured);
	if (path->site == TRACE_NONE)
		return figures;
	site = &attribution->tally->sites.items[path->site];
	add_traffic(figures.of, &site->traffic);
	if (role_is(role, IS_COMPUTE))
		figures.of[FIGURE_REGIONS] = site->totals.count;
	if (role_is(role, IS_DIRECTIVE) && placement->directive == index)
		figures.of[FIGURE_REGION] = site->totals.total;
	if (role == REGION_COPY)
		add_copies(figures.of, path, &site->totals);
	if (role == REGION_KERNEL) {
		figures.of[FIGURE_KERNELS] = site->totals.count;
		figures.of[FIGURE_KERNEL] = site->totals.total;
	}
	return figures;
}

struct routine_sum *routine_sum(struct routine_sums *sums, uint32_t routine)
{
	uint32_t index = map_get(&sums->index, routine);

	if (index != MAP_ABSENT)
		return &sums->sums.items[index];
	map_put(&sums->index, routine, sums->sums.count);
	vec_push(&sums->sums, (struct routine_sum){ .routine = routine });
	return vec_last(&sums->sums);
}

void routine_sums_free(struct routine_sums *sums)
{
	vec_free(&sums->sums);
	map_free(&sums->index);
}

static void roll_up(struct attribution *attribution)
{
	for (size_t i = attribution->calls.count; i-- > 0;) {
		struct call *call = &attribution->calls.items[i];
		struct routine_sum *sum = routine_sum(&attribution->routines, call->routine);

		figures_add_raw(&call->with_callees, &call->own);
		if (call->parent != TRACE_NONE)
			figures_add_raw(&attribution->calls.items[call->parent].with_callees,
			                &call->with_callees);
		figures_add_raw(&sum->own, &call->own);
		if (call->recursive)
			continue;
		figures_add_raw(&sum->with_callees, &call->with_callees);
		sum->own.of[FIGURE_INCLUSIVE] += call->with_callees.of[FIGURE_WALL];
	}
}

void attribution_build(struct attribution *attribution, const struct attribution_rules *rules,
                       const struct tally *tally)
{
	struct placement root = { .own = nowhere, .host = nowhere, .user = nowhere };

	*attribution = (struct attribution){ .rules = rules, .tally = tally };
	attribution->placements = mem_resize(NULL, tally->paths.count, sizeof(root));
	root.own.call = callee(attribution, TRACE_NONE, rules->unattributed);
	root.directive = TRACE_NONE;
	for (uint32_t i = 0; i < tally->paths.count; i++) {
		uint64_t counted = tally->paths.items[i].counted;
		struct figures figures;
		struct call *call;

		attribution->placements[i] = i == PATH_ROOT ? root : place(attribution, i);
		figures = attribution_figures(attribution, i);
		call = &attribution->calls.items[attribution->placements[i].own.call];
		figures_add_raw(&call->own, &figures);
		/* Counters know no call paths, so they stay out of the tree. */
		if (counted && call->routine == tally->paths.items[i].region)
			routine_sum(&attribution->routines, call->routine)->own.of[FIGURE_CALLS] +=
				counted;
	}
	roll_up(attribution);
}

void attribution_free(struct attribution *attribution)
{
	free(attribution->placements);
	vec_free(&attribution->calls);
	map_free(&attribution->call_index);
	routine_sums_free(&attribution->routines);
}
