/* Derives the profile's arrays from the sum of all tallies. */
#include "formats/base/order.h"

#include "report/analysis/profile/attribution.h"
#include "report/analysis/profile/derive.h"
#include "report/analysis/profile/order.h"

struct build {
	struct profile *profile;
	const struct trace *trace;
	const struct tally *tally;
	struct attribution attribution;
	uint32_t *rows; /* by routine number: the index in the profile, or TRACE_NONE */
	bool measured[FIGURE_COUNT];
};

static bool has_region_of_kind(const struct trace *trace, enum region_role role)
{
	vec_each (region, &trace->regions)
		if (region->role == role)
			return true;
	return false;
}

/* GPU work was recorded for a while only, so its figures would pass for the whole run's. */
static bool is_partial(const struct trace *trace, enum figure figure)
{
	if (figure < FIGURE_KERNELS || figure > FIGURE_TO_HOST ||
	    trace->measures[MEASURE_GPU].measured)
		return false;
	vec_each (location, &trace->locations)
		if (location->kind == LOCATION_STREAM)
			return true;
	return false;
}

static bool is_measured(const struct build *build, enum figure figure)
{
	const struct trace *trace = build->trace;
	const struct measure_state *measures = trace->measures;

	switch (figure) {
	case FIGURE_GPU_WAIT:
	case FIGURE_STARTUP:
		return trace->format_version || measures[MEASURE_DIRECTIVES].measured ||
		       measures[MEASURE_GPU].measured;
	case FIGURE_OMP_WAIT:
		return trace->format_version || has_region_of_kind(trace, REGION_OMP_BODY);
	case FIGURE_BLOCKED:
	case FIGURE_PREEMPTED:
		return measures[MEASURE_STATES].measured;
	case FIGURE_ELAPSED:
	case FIGURE_SAMPLE_RUNS:
		return build->profile->request.elapsed;
	case FIGURE_REGIONS:
	case FIGURE_REGION:
		return measures[MEASURE_DIRECTIVES].measured;
	case FIGURE_KERNELS ... FIGURE_TO_HOST:
		return measures[MEASURE_GPU].measured;
	case FIGURE_MPI:
	case FIGURE_SENT ... FIGURE_COLLECTIVE_BYTES:
		return measures[MEASURE_MPI].measured;
	default:
		return true;
	}
}

/* Whatever was seen is shown, even where the trace does not vouch for all of it. */
static void find_what_was_measured(struct build *build)
{
	struct figures *total = &build->profile->total;

	vec_each (sum, &build->attribution.routines.sums)
		figures_add(total, &sum->own);
	for (int i = 0; i < FIGURE_COUNT; i++) {
		build->measured[i] =
			(total->of[i] && !is_partial(build->trace, i)) || is_measured(build, i);
		if (!build->measured[i])
			total->of[i] = NOT_MEASURED;
	}
	if (!total->of[FIGURE_CALLS])
		total->of[FIGURE_CALLS] = NOT_MEASURED;
	total->of[FIGURE_INCLUSIVE] = total->of[FIGURE_WALL];
	total->of[FIGURE_ELAPSED] = build->profile->elapsed;
}

static void blank_unmeasured(const struct build *build, struct figures *figures)
{
	for (int i = 0; i < FIGURE_COUNT; i++)
		if (!build->measured[i])
			figures->of[i] = NOT_MEASURED;
}

/* For a line, a site or a node of the tree. */
static void finish_part(const struct build *build, struct figures *figures, uint64_t inclusive)
{
	blank_unmeasured(build, figures);
	figures->of[FIGURE_INCLUSIVE] = inclusive;
	figures->of[FIGURE_ELAPSED] = NOT_MEASURED;
	if (!figures->of[FIGURE_CALLS])
		figures->of[FIGURE_CALLS] = NOT_MEASURED;
}

/* `region` is the routine's number for now, even beyond the trace's regions. */
static struct routine name_routine(const struct build *build, uint32_t number)
{
	bool is_startup = number == build->attribution.rules->gpu_startup;
	struct region bracketed = { .name = is_startup ? GPU_STARTUP_NAME : UNATTRIBUTED_NAME,
		                    .scope = "",
		                    .file = "",
		                    .module = "",
		                    .role = REGION_PSEUDO };
	const struct region *region = number < build->trace->regions.count
	                                      ? &build->trace->regions.items[number]
	                                      : &bracketed;

	return (struct routine){ .name = region->name,
		                 .scope = region->scope,
		                 .file = region->file,
		                 .module = region->module,
		                 .line = region->line,
		                 .end_line = region->end_line,
		                 .region = number,
		                 .role = region->role,
		                 .language = region->language };
}

static void add_routine(struct build *build, const struct routine_sum *sum)
{
	struct routine routine = name_routine(build, sum->routine);
	uint32_t extremes = map_get(&build->tally->extremes_index, sum->routine);

	routine.figures = sum->own;
	routine.with_callees = sum->with_callees;
	if (extremes != MAP_ABSENT) {
		routine.figures.of[FIGURE_ELAPSED] = build->tally->extremes.items[extremes].elapsed;
		routine.ranks = build->tally->extremes.items[extremes].ranks;
		routine.threads = build->tally->extremes.items[extremes].threads;
	}
	if (!routine.figures.of[FIGURE_CALLS])
		routine.figures.of[FIGURE_CALLS] = NOT_MEASURED;
	routine.with_callees.of[FIGURE_CALLS] = routine.figures.of[FIGURE_CALLS];
	routine.with_callees.of[FIGURE_INCLUSIVE] = routine.figures.of[FIGURE_INCLUSIVE];
	routine.with_callees.of[FIGURE_ELAPSED] = routine.figures.of[FIGURE_ELAPSED];
	blank_unmeasured(build, &routine.figures);
	blank_unmeasured(build, &routine.with_callees);
	vec_push(&build->profile->routines, routine);
}

/* A routine that only opens a range has no figures, but the range must name it. */
static void list_range_owners(struct build *build, struct map *owners)
{
	struct attribution *attribution = &build->attribution;

	vec_each (site, &build->tally->sites) {
		uint32_t owner;

		if (path_role(build->trace, &build->tally->paths.items[site->path]) != REGION_RANGE)
			continue;
		owner = attribution_routine(attribution, &attribution->placements[site->path].own);
		routine_sum(&attribution->routines, owner);
		map_put(owners, owner, true);
	}
}

static void add_routines(struct build *build)
{
	uint32_t limit = build->attribution.rules->routine_limit;
	struct map range_owners = { 0 };

	list_range_owners(build, &range_owners);
	vec_each (sum, &build->attribution.routines.sums)
		if (!figures_are_empty(&sum->own) || !figures_are_empty(&sum->with_callees) ||
		    map_get(&range_owners, sum->routine) != MAP_ABSENT)
			add_routine(build, sum);
	map_free(&range_owners);
	vec_sort(&build->profile->routines, compare_routines);
	build->rows = mem_zeroed(limit, sizeof(*build->rows));
	for (uint32_t i = 0; i < limit; i++)
		build->rows[i] = TRACE_NONE;
	vec_each (routine, &build->profile->routines) {
		build->rows[routine->region] = routine - build->profile->routines.items;
		if (routine->region >= build->trace->regions.count)
			routine->region = TRACE_NONE;
	}
}

static void add_calls(struct build *build)
{
	struct profile *profile = build->profile;
	uint32_t *kept = mem_zeroed(build->attribution.calls.count, sizeof(*kept));

	vec_each (node, &build->attribution.calls) {
		struct call call = *node;

		if (figures_are_empty(&call.with_callees))
			continue;
		kept[node - build->attribution.calls.items] = profile->calls.count;
		call.parent = call.parent == TRACE_NONE ? TRACE_NONE : kept[call.parent];
		call.routine = build->rows[call.routine];
		call.with_callees.of[FIGURE_CALLS] = call.own.of[FIGURE_CALLS];
		finish_part(build, &call.own, call.with_callees.of[FIGURE_WALL]);
		finish_part(build, &call.with_callees, call.with_callees.of[FIGURE_WALL]);
		vec_push(&profile->calls, call);
	}
	order_calls(profile->calls.items, profile->calls.count);
	free(kept);
}

static int compare_threads(const void *a, const void *b)
{
	const struct thread *x = a, *y = b;

	return ORDER(x->location, y->location);
}

/* The outermost call below the routine, which is the one that its source names. */
static const char *function_below_routine(const struct build *build, uint32_t index)
{
	const struct path *paths = build->tally->paths.items;
	const char *name = "";

	for (; index != PATH_ROOT; index = paths[index].parent) {
		const struct region *region = &build->trace->regions.items[paths[index].region];

		if (region->role == REGION_USER || (*name && region->role == REGION_LIBRARY))
			return name;
		if (!*name || build->attribution.placements[index].under_user_code)
			name = region->name;
	}
	return name;
}

static void add_threads(struct build *build)
{
	vec_each (seen, &build->tally->threads) {
		const struct position *position =
			&build->attribution.placements[seen->last_path].own;
		struct thread thread = {
			.location = seen->location,
			.helper = build->trace->locations.items[seen->location].kind !=
			          LOCATION_THREAD,
			.wall = seen->wall,
			.cpu = seen->cpu,
			.idle = seen->idle,
			.mpi = seen->mpi,
			.last_time = seen->last_time,
			.last_routine =
				build->rows[attribution_routine(&build->attribution, position)],
			.last_line = position->line,
			.last_file = position->file,
			.last_function = function_below_routine(build, seen->last_path),
		};

		build->profile->thread_count += !thread.helper;
		vec_push(&build->profile->threads, thread);
	}
	vec_sort(&build->profile->threads, compare_threads);
}

static void add_loads(struct build *build)
{
	struct profile *profile = build->profile;

	vec_reserve(&profile->loads, build->tally->loads.count);
	vec_reserve(&profile->load_figures, build->tally->load_figures.count);
	vec_each (load, &build->tally->loads) {
		uint32_t row = build->rows[load->routine];
		struct figures *figures;

		vec_push(&profile->loads, *load);
		vec_last(&profile->loads)->routine = row;
		if (load->figures == TRACE_NONE)
			continue;
		vec_last(&profile->loads)->figures = profile->load_figures.count;
		vec_push(&profile->load_figures, build->tally->load_figures.items[load->figures]);
		figures = vec_last(&profile->load_figures);
		blank_unmeasured(build, figures);
		if (profile->routines.items[row].figures.of[FIGURE_CALLS] == NOT_MEASURED)
			figures->of[FIGURE_CALLS] = NOT_MEASURED;
	}
	vec_sort(&profile->loads, compare_loads);
}

static void add_lines_and_sites(struct build *build)
{
	lines_derive(build->profile, &build->attribution, build->rows);
	vec_each (line, &build->profile->lines)
		finish_part(build, &line->figures, line->figures.of[FIGURE_INCLUSIVE]);
	sites_derive(build->profile, &build->attribution, build->rows);
	vec_each (site, &build->profile->sites)
		finish_part(build, &site->figures, NOT_MEASURED);
}

struct profile *profile_from_tally(const struct input *input, const struct profile_request *request,
                                   const struct tally *tally)
{
	struct attribution_rules rules = attribution_rules(input->trace, request->libraries);
	struct profile *profile = mem_zeroed(1, sizeof(*profile));
	struct build build = { .profile = profile, .trace = input->trace, .tally = tally };
	uint64_t end = MIN(input->until, input->trace->duration);

	profile->trace = input->trace;
	profile->request = *request;
	profile->ranks = tally->ranks;
	profile->elapsed = end - MIN(input->from, end);
	attribution_build(&build.attribution, &rules, tally);
	find_what_was_measured(&build);
	add_routines(&build);
	add_calls(&build);
	add_lines_and_sites(&build);
	add_threads(&build);
	add_loads(&build);
	attribution_free(&build.attribution);
	free(build.rows);
	return profile;
}
