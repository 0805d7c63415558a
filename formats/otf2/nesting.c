#include <sys/param.h>

#include "formats/otf2/reading.h"

/* A leave is looked for among so many open regions; more would make damage slow to read. */
enum { LEAVE_SEARCH_DEPTH = 1024 };

/* In `closed_early`. */
enum { AT_ANY_DEPTH = ARCHIVE_MAX_DEPTH + 1 };

static void expect_link(struct reading *reading, const struct link *link)
{
	const struct location_file *file = &reading->archive->files.items[reading->location];

	reading->link = link;
	reading->link_ordinal = link && link <= vec_last(&file->links) ? link->ordinal : UINT64_MAX;
}

void nesting_start(struct reading *reading)
{
	const struct location_file *file = &reading->archive->files.items[reading->location];
	const struct trace *trace = reading->archive->trace;

	expect_link(reading, file->links.count ? file->links.items : NULL);
	reading->marks_bodies =
		!trace->format_version && trace->measures[MEASURE_DIRECTIVES].measured;
}

/*
 * Score-P has one region for a data construct, body and all. The construct's own steps are driver
 * calls, and directives that have its line; whatever else is entered in it belongs to the body.
 */
bool nesting_is_in_body(const struct reading *reading, uint32_t region)
{
	const struct region *regions = reading->archive->trace->regions.items;
	const struct region *inner = &regions[region], *outer;

	if (!reading->stack.count)
		return false;
	outer = &regions[vec_last(&reading->stack)->region];
	if (outer->role != REGION_DATA_ENTER)
		return false;
	if (role_is(inner->role, IS_DIRECTIVE))
		return inner->line != outer->line || inner->file != outer->file;
	return role_runtime(inner->role) != RUNTIME_GPU && !role_is(inner->role, IS_GPU_WORK);
}

void nesting_apply_link(struct reading *reading)
{
	const struct link *link = reading->link;

	if (link->cause != TRACE_NONE)
		attribute_set(&reading->attributes, ATTR_CAUSE, link->cause);
	if (link->correlation)
		attribute_set(&reading->attributes, ATTR_CORRELATION, link->correlation);
	expect_link(reading, link + 1);
}

bool nesting_grow(struct reading *reading)
{
	if (reading->stack.count >= ARCHIVE_MAX_DEPTH) {
		reading->outcome.fault = FAULT_TOO_DEEP;
		return false;
	}
	vec_reserve(&reading->stack, reading->stack.count + 1);
	return true;
}

/* Returns how many regions it closed. */
static size_t close_down_to(struct reading *reading, size_t depth)
{
	size_t closed = 0;

	for (; reading->stack.count > depth; closed++) {
		reading->stack.count--;
		reading->sink.leave(reading->user, reading->time, NULL);
	}
	return closed;
}

/* Whether this is the late leave of a region that a repair has closed already. */
static bool take_late_leave(struct reading *reading, uint32_t region)
{
	uint32_t depth = map_get(&reading->closed_early, region);

	if (depth != AT_ANY_DEPTH && depth != reading->stack.count)
		return false;
	map_remove(&reading->closed_early, region);
	return true;
}

/*
 * A leave of a region that is not open. APEX renames a task while it runs, so such a leave ends the
 * innermost region, unless something else explains it: a pause that hid its enter, or a repair.
 */
static void leave_unopened(struct reading *reading, uint32_t region)
{
	const struct region *regions = reading->archive->trace->regions.items;
	uint32_t innermost = reading->stack.count ? vec_last(&reading->stack)->region : TRACE_NONE;

	if (take_late_leave(reading, region) || reading->archive->native || reading->was_off ||
	    innermost == TRACE_NONE || regions[innermost].role != regions[region].role) {
		reading->outcome.repairs[REPAIR_STRAY_LEAVE]++;
		return;
	}
	reading->outcome.repairs[REPAIR_RENAMED]++;
	nesting_leave(reading, innermost);
	map_put(&reading->closed_early, innermost, reading->stack.count);
}

void nesting_repair_leave(struct reading *reading, uint32_t region)
{
	size_t depth = reading->stack.count, lowest = depth - MIN(depth, LEAVE_SEARCH_DEPTH);

	while (depth > lowest && reading->stack.items[depth - 1].region != region)
		depth--;
	if (depth == lowest) {
		leave_unopened(reading, region);
		return;
	}
	for (size_t i = depth; i < reading->stack.count; i++)
		map_put(&reading->closed_early, reading->stack.items[i].region, AT_ANY_DEPTH);
	reading->outcome.repairs[REPAIR_LEFT_OUTER] += close_down_to(reading, depth);
	nesting_leave(reading, region);
}

/* Copies pair by order: Score-P gives them all one matching id. */
void nesting_end_transfer(struct reading *reading)
{
	const struct region *regions = reading->archive->trace->regions.items;

	if (reading->stack.count && regions[vec_last(&reading->stack)->region].role == REGION_COPY)
		nesting_leave(reading, vec_last(&reading->stack)->region);
}

/* Takes the innermost task off the thread, keeping its open regions for when it goes on. */
static void park_task(struct reading *reading)
{
	struct task task = reading->tasks.items[--reading->tasks.count];
	struct parked_task parked = { 0 };

	if (reading->stack.count <= task.depth)
		return;
	for (size_t i = task.depth; i < reading->stack.count; i++)
		vec_push(&parked.frames, reading->stack.items[i]);
	map_put(&reading->parked_by_key, task.key, reading->parked.count);
	vec_push(&reading->parked, parked);
	close_down_to(reading, task.depth);
}

static void resume_task(struct reading *reading, uint64_t key)
{
	uint32_t index = map_get(&reading->parked_by_key, key);

	vec_push(&reading->tasks, (struct task){ key, reading->stack.count });
	if (index == MAP_ABSENT)
		return;
	map_remove(&reading->parked_by_key, key);
	vec_each (frame, &reading->parked.items[index].frames) {
		/* It goes on, and is no new call. */
		reading->attributes.present = 0;
		attribute_set(&reading->attributes, ATTR_REPEAT, 0);
		nesting_enter(reading, frame->region, frame->context);
	}
	vec_free(&reading->parked.items[index].frames);
}

void nesting_switch_task(struct reading *reading, uint64_t key)
{
	size_t level = reading->tasks.count;

	while (level && reading->tasks.items[level - 1].key &&
	       reading->tasks.items[level - 1].key != key)
		level--;
	if (key && (!level || reading->tasks.items[level - 1].key != key)) {
		/* A task with open regions stays underneath, as tied tasks nest. */
		if (reading->tasks.count > level &&
		    vec_last(&reading->tasks)->depth >= reading->stack.count)
			reading->tasks.count--;
		resume_task(reading, key);
		return;
	}
	while (reading->tasks.count > level)
		park_task(reading);
}

void nesting_complete_task(struct reading *reading, uint64_t key)
{
	if (key && reading->tasks.count && vec_last(&reading->tasks)->key == key)
		reading->tasks.count--;
}

void nesting_begin_team(struct reading *reading)
{
	vec_push(&reading->tasks, (struct task){ 0, reading->stack.count });
}

void nesting_end_team(struct reading *reading)
{
	nesting_switch_task(reading, 0);
	reading->tasks.count -= reading->tasks.count > 0;
}

void nesting_finish(struct reading *reading)
{
	size_t open = close_down_to(reading, 0);

	/* After damage, or when the reading was ended early, that is no news. */
	if (!reading->outcome.fault && reading->outcome.whole)
		reading->outcome.repairs[REPAIR_LEFT_OPEN] += open;
	vec_each (parked, &reading->parked)
		vec_free(&parked->frames);
	vec_free(&reading->parked);
	map_free(&reading->parked_by_key);
	map_free(&reading->closed_early);
	vec_free(&reading->tasks);
	vec_free(&reading->stack);
}
