#include "report/analysis/advice/host_frames.h"

#include "formats/names/classes.h"
#include "report/analysis/advice/schedule.h"

#define PACKING                                                                                    \
	"*internal_pack* *internal_unpack* *copy_f77_arg* *copy_f90_arg* _FortranACopy*Assign"
#define COPYING "*memcpy* *memmove*"

enum { FLOOR_FACTOR = 2, LEAST_SAMPLES = 5 };

/* The lines of a compute construct that ran on the host. */
struct host_region {
	uint32_t routine, first, last;
	const char *file;
};

/* What a frame inherits from its callers. */
struct setting {
	bool in_region, in_team;
	uint32_t threads; /* the most that ran any routine in its parallel region */
};

struct growth {
	struct advisor *advisor;
	struct host_frames frames;
	VEC(struct setting) settings; /* by frame */
	VEC(struct host_region) regions;
	uint32_t *frame_of_path;
	bool *has_team; /* by routine: it was seen in a parallel region */
};

uint64_t least_host_cost(const struct advisor *advisor)
{
	return MAX(FLOOR_FACTOR * advisor->floor, LEAST_SAMPLES * advisor->trace->sample_period);
}

const struct loops *host_frame_source(struct advisor *advisor, const struct host_frame *frame)
{
	const struct routine *routine = advisor_routine(advisor, frame->routine);
	const struct loops *file;

	if (!frame->line ||
	    measured_or_0(routine->with_callees.of[FIGURE_WALL]) < least_host_cost(advisor))
		return NULL;
	file = loops_in(&advisor->loops, frame->routine, frame->file);
	return file->known ? file : NULL;
}

struct spot host_frame_spot(struct advisor *advisor, const struct host_frame *frame)
{
	const struct loops *file = host_frame_source(advisor, frame);

	return (struct spot){ &advisor->loops.texts, file,
		              file ? statement_on(file, frame->line) : NULL };
}

/* It reaches to the next statement. Without the source, that may be anywhere in the routine. */
static struct host_region host_region_at(struct advisor *advisor, const struct site *site)
{
	struct construct construct = construct_at(&advisor->loops, site);
	struct host_region region = { site->routine, site->line, UINT32_MAX, site->file };

	if (!construct.items)
		return region;
	region.first = construct.items->first;
	for (const struct statement *next = construct.items + construct.count;
	     next <= vec_last(&construct.file->statements) && region.last == UINT32_MAX; next++)
		if (!next->is_directive)
			region.last = MAX(next->first - 1, next[-1].last);
	return region;
}

/* The one rule for regions on the host: whatever ran at their lines, or was called there, is
 * theirs. */
static bool is_in_region(const struct growth *growth, const struct host_frame *frame)
{
	vec_each (region, &growth->regions)
		if (region->routine == frame->routine &&
		    (!frame->line || (region->first <= frame->line && frame->line <= region->last &&
		                      !strcmp(region->file, frame->file))))
			return true;
	return false;
}

static uint32_t threads_of(const struct routine *routine)
{
	return routine_is_serial(routine)
	               ? 1
	               : MAX(routine->threads.count / MAX(routine->ranks.count, 1), 1);
}

static void add_frame(struct growth *growth, struct host_frame frame, bool is_forked)
{
	struct setting setting = frame.parent < growth->settings.count
	                                 ? growth->settings.items[frame.parent]
	                                 : (struct setting){ 0 };

	setting.in_region |= is_in_region(growth, &frame);
	setting.in_team |= is_forked;
	if (setting.in_team)
		setting.threads = MAX(setting.threads,
		                      threads_of(advisor_routine(growth->advisor, frame.routine)));
	growth->has_team[frame.routine] |= setting.in_team;
	/* An outlined body is its routine again, and stands in the same loops. */
	if (frame.parent < growth->frames.all.count &&
	    growth->frames.all.items[frame.parent].routine == frame.routine)
		frame.parent = growth->frames.all.items[frame.parent].parent;
	vec_push(&growth->frames.all, frame);
	vec_push(&growth->settings, setting);
}

static void add_frames_of_paths(struct growth *growth)
{
	const struct profile *profile = growth->advisor->profile;

	vec_each (item, &profile->paths->paths) {
		const struct path *path = *item, *above = path->parent;
		uint32_t *frame = &growth->frame_of_path[path->index];
		bool is_forked = false;

		*frame = above ? growth->frame_of_path[above->index] : TRACE_NONE;
		if (!above || path->source != path || path->on_device ||
		    profile->routine_rows[path->region] == TRACE_NONE)
			continue;
		for (; above->parent && above != above->source; above = above->parent)
			is_forked |=
				above->role == REGION_OMP_FRAME || above->role == REGION_OMP_BODY;
		add_frame(growth,
		          (struct host_frame){ .parent = *frame,
		                               .routine = profile->routine_rows[path->region],
		                               .line = path->here.line,
		                               .file = path->here.file },
		          is_forked);
		*frame = growth->frames.all.count - 1;
	}
}

/* Threads that share the work finish it that much sooner. */
static struct host_share share_of(const struct growth *growth, uint32_t index,
                                  const struct setting *setting, const struct path *path,
                                  uint64_t time)
{
	const struct routine *routine = advisor_routine(growth->advisor, index);
	uint32_t threads = setting->in_team          ? setting->threads
	                   : growth->has_team[index] ? 1
	                                             : threads_of(routine);
	const struct stakes *stakes = &growth->advisor->stakes;
	uint64_t mean = per_peer(growth->advisor, routine, time) / threads;
	uint64_t cost = critical_part(stakes, path, time, mean);

	if (setting->in_region)
		return (struct host_share){ 0 };
	return (struct host_share){ time, cost, cost * share_in_loop(stakes, path), mean };
}

static void add_path(struct growth *growth, uint32_t index, const struct host_path *host)
{
	const struct path *path = host->path;
	struct host_frame *frame = &growth->frames.all.items[index];
	struct host_share share = share_of(growth, frame->routine, &growth->settings.items[index],
	                                   path, host->running);
	uint32_t traits = 0;
	bool packs = false, copies = false;

	for (const struct path *at = path; at != path->source; at = at->parent) {
		const struct region *region = path_region(growth->advisor->profile->paths, at);

		traits |= region->traits;
		frame->deeds |= at->role == REGION_LIBRARY ? DOES_LIBRARY : 0;
		packs |= name_matches(PACKING, region->name);
		copies |= name_matches(COPYING, region->name);
	}
	frame->does_own_input_output |= traits & TRAIT_INPUT_OUTPUT;
	frame->packs |= packs;
	frame->deeds |=
		(traits & TRAIT_INPUT_OUTPUT ? DOES_INPUT_OUTPUT : 0) |
		(path->runtime == RUNTIME_MPI ? DOES_MPI : 0) |
		(path->directive || (path->runtime == RUNTIME_GPU && !(traits & TRAIT_MIGRATION))
	                 ? DOES_OFFLOAD
	                 : 0);
	if (path_routine(path) != path->source->region)
		return;
	if (!path->in_service) {
		host_share_add(&frame->computing, share);
		if (packs || copies)
			host_share_add(&frame->copying, share);
	} else if (!(traits & (TRAIT_INPUT_OUTPUT | TRAIT_RECORDING)) && traits & TRAIT_ALLOCATES) {
		host_share_add(&frame->allocating, share);
	}
}

static void grow_from_paths(struct growth *growth)
{
	const struct profile *profile = growth->advisor->profile;

	growth->frame_of_path = mem_zeroed(profile->paths->paths.count, sizeof(uint32_t));
	add_frames_of_paths(growth);
	vec_reserve(&growth->frames.all, 1);
	vec_reserve(&growth->settings, 1);
	vec_each (host, &profile->host_paths)
		if (growth->frame_of_path[host->path->index] < growth->frames.all.count)
			add_path(growth, growth->frame_of_path[host->path->index], host);
	free(growth->frame_of_path);
}

/* A log has a tree of routines, and no lines. */
static void grow_from_calls(struct growth *growth)
{
	vec_each (call, &growth->advisor->profile->calls) {
		const uint64_t *of = call->own.of;

		add_frame(growth, (struct host_frame){ call->parent, call->routine, .file = "" },
		          false);
		if (advisor_routine(growth->advisor, call->routine)->role == REGION_USER)
			vec_last(&growth->frames.all)->computing = share_of(
				growth, call->routine, vec_last(&growth->settings), NULL,
				measured_or_0(of[FIGURE_CPU]) - measured_or_0(of[FIGURE_SERVICE]));
	}
}

void host_frames_add_up(struct host_frames *frames)
{
	vec_each (frame, &frames->all)
		frame->cost_under = 0;
	for (size_t i = frames->all.count; i-- > 0;) {
		struct host_frame *frame = &frames->all.items[i];

		frame->cost_under += frame->computing.cost;
		if (frame->parent == TRACE_NONE)
			continue;
		frames->all.items[frame->parent].cost_under += frame->cost_under;
		frames->all.items[frame->parent].deeds |= frame->deeds;
	}
}

struct host_frames host_frames_find(struct advisor *advisor)
{
	const struct profile *profile = advisor->profile;
	struct growth growth = { advisor,
		                 .has_team = mem_zeroed(profile->routines.count, sizeof(bool)) };

	vec_each (site, &profile->sites)
		if (site->role == REGION_HOST_COMPUTE)
			vec_push(&growth.regions, host_region_at(advisor, site));
	(profile->paths ? grow_from_paths : grow_from_calls)(&growth);
	host_frames_add_up(&growth.frames);
	vec_free(&growth.settings);
	vec_free(&growth.regions);
	free(growth.has_team);
	return growth.frames;
}
