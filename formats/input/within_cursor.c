/* The rules by which one event is inside or outside. */
#include "formats/input/within.h"

void within_cursor_init(struct within_cursor *cursor, const struct input *input, uint32_t location,
                        enum within_rule rule)
{
	const struct location *place = &input->trace->locations.items[location];
	struct within *within = input->within;

	*cursor = (struct within_cursor){ .trace = input->trace,
		                          .within = within,
		                          .rule = rule,
		                          .on_stream = place->kind == LOCATION_STREAM,
		                          .edge = UINT64_MAX };
	vec_push(&cursor->stack, (struct within_frame){ 0 });
	if (!within->processes)
		return;
	cursor->process = &within->processes[place->process];
	cursor->is_main = !place->number;
	cursor->idles = within->threads[location].idles;
	cursor->times.file = cursor->correlations.file = &within->file;
	cursor->times.set = cursor->process->times;
	cursor->correlations.set = cursor->process->correlations;
}

void within_cursor_close(struct within_cursor *cursor)
{
	vec_free(&cursor->stack);
	map_free(&cursor->sampled);
	map_free(&cursor->requests);
}

static bool is_caused_inside(const struct within_cursor *cursor,
                             const struct attributes *attributes)
{
	uint64_t cause = attribute_or(attributes, ATTR_CAUSE, TRACE_NONE);

	return cause < cursor->trace->contexts.count && within_names_context(cursor->within, cause);
}

/* What no call queued, such as the migration of pages, belongs to the time at which it ran. */
static bool is_work_inside(struct within_cursor *cursor, const struct entry *entry)
{
	if (is_caused_inside(cursor, entry->attributes))
		return true;
	if (attribute_has(entry->attributes, ATTR_CORRELATION))
		return interval_reader_has(&cursor->correlations,
		                           entry->attributes->values[ATTR_CORRELATION]);
	return cursor->within->is_range && interval_reader_has(&cursor->times, entry->time);
}

/*
 * A worker's path continues that of the thread that forked it. Threads that merely have the same
 * start routine never idle, and cannot have the main program's.
 */
static bool is_in_team(const struct within_cursor *cursor, uint32_t context)
{
	uint32_t outermost;

	if (cursor->rule != WITHIN_BY_LEADER || !cursor->within->is_range || cursor->is_main ||
	    context == TRACE_NONE)
		return false;
	outermost = cursor->within->contexts[context].outermost;
	return map_get(&cursor->process->leaders, outermost) != MAP_ABSENT &&
	       (cursor->idles || map_get(&cursor->process->of_main, outermost) != MAP_ABSENT);
}

static bool is_entry_inside(struct within_cursor *cursor, const struct entry *entry,
                            enum region_role role)
{
	const struct within_frame *outer = vec_last(&cursor->stack);

	if (cursor->on_stream)
		return outer->inside || is_work_inside(cursor, entry);
	if (role == REGION_DATA_ITEM && attribute_has(entry->attributes, ATTR_CAUSE))
		return is_caused_inside(cursor, entry->attributes);
	if (cursor->within->regions[entry->region])
		return true;
	if (entry->context != TRACE_NONE && outer->clocked)
		return outer->inside;
	/* A range that a routine opens may outlast it, so there the path alone decides. */
	if (entry->context != TRACE_NONE && cursor->rule == WITHIN_BY_PATH)
		return within_names_context(cursor->within, entry->context);
	if (outer->inside || within_names_context(cursor->within, entry->context))
		return true;
	if (role == REGION_OMP_BODY && cursor->rule == WITHIN_BY_LEADER)
		return interval_reader_has(&cursor->times, entry->time);
	return is_in_team(cursor, entry->context) &&
	       interval_reader_has(&cursor->times, entry->time);
}

static void pass_edge(struct within_cursor *cursor, uint64_t time)
{
	if (time != cursor->edge)
		cursor->was_inside = within_is_inside(cursor);
	cursor->edge = time;
}

bool within_enter(struct within_cursor *cursor, const struct entry *entry)
{
	const struct region *region = &cursor->trace->regions.items[entry->region];
	struct within_frame frame = *vec_last(&cursor->stack);

	pass_edge(cursor, entry->time);
	frame.inside = is_entry_inside(cursor, entry, region->role);
	frame.clocked |= role_runtime(region->role) != RUNTIME_NONE;
	frame.in_team |= region->role == REGION_OMP_BODY;
	vec_push(&cursor->stack, frame);
	if (!frame.inside && cursor->within->is_range && region->role == REGION_GPU_API &&
	    region->traits & (TRAIT_LAUNCHES | TRAIT_COPIES))
		cursor->launches_beside += interval_reader_has(&cursor->times, entry->time);
	return frame.inside;
}

bool within_leave(struct within_cursor *cursor, uint64_t time)
{
	bool inside = within_is_inside(cursor);

	pass_edge(cursor, time);
	cursor->stack.count -= cursor->stack.count > 1;
	return inside;
}

/*
 * A sample at the very time of an edge was written later. It settles time from before the edge,
 * mostly for a place where the thread was seen earlier.
 */
static bool is_sample_in_range(struct within_cursor *cursor, const struct sample *sample)
{
	uint32_t before = map_get(&cursor->sampled, sample->context);

	if (sample->time == cursor->edge)
		return before == MAP_ABSENT ? cursor->was_inside : before;
	map_put(&cursor->sampled, sample->context, within_is_inside(cursor));
	return within_is_inside(cursor);
}

bool within_sample(struct within_cursor *cursor, const struct sample *sample)
{
	bool inside;

	if (sample->idle)
		return false;
	if (cursor->rule == WITHIN_BY_CLOCK)
		return is_sample_in_range(cursor, sample);
	if (within_names_context(cursor->within, sample->context))
		return true;
	if (!is_in_team(cursor, sample->context))
		return cursor->rule == WITHIN_BY_LEADER && within_is_inside(cursor);
	if (within_places_decide(&cursor->process->places, cursor->trace, sample->context, &inside))
		return inside;
	/* It stands for time before it. */
	return interval_reader_has(&cursor->times, sample->time - (sample->time > 0));
}

bool within_message(struct within_cursor *cursor, const struct message *message)
{
	uint32_t posted_inside = MAP_ABSENT;

	switch (message->kind) {
	case MESSAGE_ISEND:
	case MESSAGE_IRECEIVE_POSTED:
	case MESSAGE_ICOLLECTIVE_POSTED:
		map_put(&cursor->requests, message->request, within_is_inside(cursor));
		break;
	case MESSAGE_ISEND_COMPLETE:
	case MESSAGE_IRECEIVE:
	case MESSAGE_CANCELLED:
	case MESSAGE_ICOLLECTIVE_COMPLETE:
		posted_inside = map_get(&cursor->requests, message->request);
		if (posted_inside != MAP_ABSENT)
			map_remove(&cursor->requests, message->request);
		break;
	default:
		break;
	}
	return posted_inside == MAP_ABSENT ? within_is_inside(cursor) : posted_inside;
}
