/* --to pgi-time: what PGI_ACC_TIME printed, one block for each process. */
#include <inttypes.h>
#include <string.h>

#include "convert/format.h"
#include "convert/pgi/activity.h"
#include "formats/base/order.h"
#include "formats/names/printed.h"
#include "formats/pgi/log.h"
#include "formats/pgi/quantity.h"

/* A line of the block while it is added up. Its times are still nanoseconds. */
struct tally {
	struct timing_entry entry;
	enum timing_kind region; /* the one that it is, or is under */
	const char *kernel;
	uint64_t grid[2], block[2]; /* least and most */
};

/* Everything at one line of one routine. */
struct spot {
	struct region routine;
	const char *file;
	uint32_t line, device;
	bool on_device;
	VEC(struct tally) tallies;
};

struct collector {
	struct trace *trace;
	VEC(struct spot) spots;
	struct map spot_of_line;
	bool async;
	uint64_t foreign_kernels;
};

/* TIMING_KINDS for waits, which PGI leaves out, and for calls that move no data. */
static enum timing_kind region_kind_of(const struct region *directive)
{
	if (role_is(directive->role, IS_COMPUTE))
		return TIMING_COMPUTE;
	if (directive->role == REGION_UPDATE)
		return TIMING_UPDATE;
	if (role_is(directive->role, MAY_COPY) || directive->traits & TRAIT_MAPS)
		return TIMING_DATA;
	return directive->traits & TRAIT_COPIES ? TIMING_UPDATE : TIMING_KINDS;
}

static struct spot *spot_of(struct collector *collector, const struct origin *origin)
{
	const struct region *owner = origin->routine ? origin->routine : origin->directive;
	uint64_t key = map_key(owner - collector->trace->regions.items, origin->line);
	uint32_t index = map_get(&collector->spot_of_line, key);

	if (index == MAP_ABSENT) {
		struct spot spot = {
			.routine = { .name = "unknown", .scope = "", .file = origin->file },
			.file = origin->file,
			.line = origin->line
		};

		if (origin->routine)
			spot.routine = *origin->routine;
		map_put(&collector->spot_of_line, key, index = collector->spots.count);
		vec_push(&collector->spots, spot);
	}
	return &collector->spots.items[index];
}

static struct tally *tally_of(struct spot *spot, enum timing_kind region, enum timing_kind kind,
                              const char *kernel)
{
	vec_each (tally, &spot->tallies)
		if (tally->region == region && tally->entry.kind == kind && tally->kernel == kernel)
			return tally;
	vec_push(&spot->tallies, (struct tally){ .entry = { .kind = kind, .line = spot->line },
	                                         .region = region,
	                                         .kernel = kernel });
	return vec_last(&spot->tallies);
}

static void add_time(struct timing_times *times, uint64_t ns, uint64_t count)
{
	times->total += ns;
	times->min = times->known ? MIN(times->min, ns / count) : ns / count;
	times->max = MAX(times->max, ns / count);
	times->known = true;
}

static void widen(uint64_t range[2], uint64_t shape)
{
	uint64_t least = 0, most = 0;

	for (int axis = 0; axis < 3; axis++) {
		uint64_t length = shape_axis(shape, axis);
		int shift = axis ? 16 + 16 * axis : 0;

		least |= (range[0] ? MIN(length, shape_axis(range[0], axis)) : length) << shift;
		most |= MAX(length, shape_axis(range[1], axis)) << shift;
	}
	range[0] = least;
	range[1] = most;
}

static void add_work(struct spot *spot, enum timing_kind region, const struct activity *activity,
                     bool has_order)
{
	bool is_kernel = activity->region->role == REGION_KERNEL;
	enum timing_kind kind =
		activity_transfer(activity) == DIRECTION_TO_DEVICE ? TIMING_COPYIN : TIMING_COPYOUT;
	struct tally *tally;

	if (is_kernel)
		kind = activity->region->traits & TRAIT_REDUCTION ? TIMING_REDUCTION
		                                                  : TIMING_KERNEL;
	tally = tally_of(spot, region, kind, is_kernel ? activity->region->name : NULL);
	tally->entry.count += activity->count;
	add_time(&tally->entry.device, activity->end - activity->start, activity->count);
	if (!is_kernel)
		return;
	/* As the host sees it: from the launch call to the kernel's end. */
	if (has_order)
		add_time(&tally->entry.elapsed,
		         activity->end - MIN(activity->call.start, activity->start),
		         activity->count);
	if (attribute_has(activity->attributes, ATTR_GRID)) {
		widen(tally->grid, activity->attributes->values[ATTR_GRID]);
		widen(tally->block, attribute_or(activity->attributes, ATTR_BLOCK, 1));
	}
}

static void collect(void *user, const struct activity *activity)
{
	struct collector *collector = user;
	const struct region *directive = activity->origin.directive;
	bool is_work = activity->region->role == REGION_KERNEL || activity_transfer(activity);
	enum timing_kind region = directive ? region_kind_of(directive) : TIMING_KINDS;
	struct spot *spot;

	if (!directive && activity->region->role == REGION_KERNEL)
		collector->foreign_kernels += activity->count;
	if (region == TIMING_KINDS || !(is_work || activity->is_directive))
		return;
	spot = spot_of(collector, &activity->origin);
	tally_of(spot, region, region, NULL)->entry.count +=
		is_work || activity->is_resumed ? 0 : activity->count;
	spot->on_device |= is_work || directive->role == REGION_COMPUTE;
	collector->async |= activity->call.async;
	if (is_work) {
		spot->device = activity_device(collector->trace, activity);
		add_work(spot, region, activity, trace_tells(collector->trace, TELLS_ORDER));
	}
}

/* By file and place in it; 0 for two spots of one routine. */
static int compare_routines(const struct region *a, const struct region *b)
{
	int order = strcmp(a->file, b->file);

	order = order ? order : ORDER(a->line, b->line);
	order = order ? order : strcmp(a->scope, b->scope);
	return order ? order : strcmp(a->name, b->name);
}

static int by_routine_and_line(const void *left, const void *right)
{
	const struct spot *a = left, *b = right;
	int order = compare_routines(&a->routine, &b->routine);

	return order ? order : ORDER(a->line, b->line);
}

/* A region, then what goes in, what runs and what comes out. */
static int by_place_in_block(const void *left, const void *right)
{
	static const int places[TIMING_KINDS] = { [TIMING_COPYIN] = 1,
		                                  [TIMING_KERNEL] = 2,
		                                  [TIMING_REDUCTION] = 3,
		                                  [TIMING_COPYOUT] = 4 };
	const struct tally *a = left, *b = right;

	if (a->region != b->region)
		return ORDER(a->region, b->region);
	if (a->entry.kind != b->entry.kind)
		return ORDER(places[a->entry.kind], places[b->entry.kind]);
	return a->kernel ? strverscmp(a->kernel, b->kernel) : 0;
}

static void to_microseconds(struct timing_times *times)
{
	times->total /= 1000;
	times->max /= 1000;
	times->min /= 1000;
}

static void add_entries(struct trace *trace, struct spot *spot, struct timing_routine *routine)
{
	vec_sort(&spot->tallies, by_place_in_block);
	vec_each (tally, &spot->tallies) {
		struct timing_entry entry = tally->entry;

		if (tally->kernel && printed_line(tally->kernel) > entry.line)
			entry.line = printed_line(tally->kernel);
		to_microseconds(&entry.device);
		to_microseconds(&entry.elapsed);
		if (tally->grid[0]) {
			entry.grid =
				trace_text(trace, shape_text(tally->grid[0], tally->grid[1]).text);
			entry.block = trace_text(trace,
			                         shape_text(tally->block[0], tally->block[1]).text);
		}
		vec_push(&routine->entries, entry);
	}
	vec_free(&spot->tallies);
	routine->device = MAX(routine->device, spot->device);
}

static struct timing_block make_block(struct collector *collector)
{
	struct timing_block block = { .async = collector->async };
	bool on_device = false;

	vec_sort(&collector->spots, by_routine_and_line);
	vec_each (spot, &collector->spots)
		on_device |= spot->on_device;
	vec_each (spot, &collector->spots) {
		if (!block.routines.count || compare_routines(&spot[-1].routine, &spot->routine))
			vec_push(&block.routines,
			         (struct timing_routine){
					 .file = *spot->routine.file ? spot->routine.file
			                                             : spot->file,
					 .name = spot->routine.name,
					 .device_type = on_device ? "NVIDIA" : "HOST",
					 .thread = TIMING_NO_THREAD,
					 .untimed = on_device &&
			                            !collector->trace->measures[MEASURE_GPU]
			                                     .measured });
		add_entries(collector->trace, spot, vec_last(&block.routines));
	}
	return block;
}

static int from_trace(struct input *input, FILE *out, struct error *error)
{
	struct trace *trace = input->trace;
	struct path_tree *paths = path_tree_new(trace, (struct path_rules){ 0 });
	uint64_t foreign_kernels = 0, blocks = 0;
	int failed = 0;

	for (uint32_t process = 0; process < trace->processes.count && !failed; process++) {
		struct collector collector = { .trace = trace };
		struct timing_block block;

		failed = activities_visit(input, paths, process, collect, &collector, error);
		block = make_block(&collector);
		if (block.routines.count && !failed)
			timing_write(out, &block);
		blocks += block.routines.count > 0;
		foreign_kernels += collector.foreign_kernels;
		timing_block_free(&block);
		vec_free(&collector.spots);
		map_free(&collector.spot_of_line);
	}
	path_tree_free(paths);
	if (failed)
		return -1;
	if (!blocks)
		trace_warn(trace, "No OpenACC or OpenMP target region was recorded, so there is no "
		                  "timing data.");
	else if (!trace->measures[MEASURE_GPU].measured && *trace->measures[MEASURE_GPU].reason)
		trace_warn(trace, "Kernels and copies were not measured: %s",
		           trace->measures[MEASURE_GPU].reason);
	if (foreign_kernels)
		trace_warn(trace,
		           "This layout has no place for the %" PRIu64
		           " kernel launches outside directives; see accreport kernels.",
		           foreign_kernels);
	return input_conclude(input, error);
}

static int from_log(struct input *input, FILE *out, struct error *error)
{
	if (!input->log->timings.count)
		return error_set(error, "%s has no timing data; try --to pgprof-table",
		                 input->path);
	vec_each (block, &input->log->timings)
		if (block->routines.count)
			timing_write(out, block);
	return 0;
}

static int convert(struct conversion *conversion, struct error *error)
{
	FILE *out = output_stream(conversion->output);

	return (conversion->input->log ? from_log : from_trace)(conversion->input, out, error);
}

const struct format pgi_time_format = {
	.name = "pgi-time",
	.summary = "the Accelerator Kernel Timing data of PGI_ACC_TIME",
	.reads_logs = true,
	.convert = convert,
};
