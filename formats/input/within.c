/* What is worked out once: for the trace's contexts, and by a scan of each process's threads. */
#include "formats/input/within.h"

#include "formats/input/trace_reader.h"

/* In periods of the sampler: a range that is open so long at a time is told by the clock alone. */
enum { LONG_VISIT = 25 };

static struct within_context describe(const struct within *within, const struct trace *trace,
                                      const struct context *context)
{
	enum region_role role = trace->regions.items[context->region].role;
	struct within_context path = context->parent == TRACE_NONE
	                                     ? (struct within_context){ .outermost = TRACE_NONE }
	                                     : within->contexts[context->parent];

	if (path.outermost == TRACE_NONE && role_is(role, IS_ROUTINE))
		path.outermost = context->region;
	path.is_named |= !within->is_range && within->regions[context->region];
	return path;
}

void within_choose(struct input *input, uint32_t region, const char *label)
{
	const struct trace *trace = input->trace;
	const struct region *regions = trace->regions.items;
	struct within *within = input->within = mem_zeroed(1, sizeof(*within));

	*within = (struct within){
		.label = label,
		.is_range = regions[region].role == REGION_RANGE,
		.regions = mem_zeroed(trace->regions.count, sizeof(bool)),
		.contexts = mem_zeroed(trace->contexts.count, sizeof(*within->contexts)),
		.file = INTERVAL_FILE_INITIALISER,
	};
	within->regions[region] = true;
	for (size_t i = 0; within->is_range && i < trace->regions.count; i++)
		within->regions[i] =
			regions[i].role == REGION_RANGE && regions[i].name == regions[region].name;
	for (size_t i = 0; i < trace->contexts.count; i++)
		within->contexts[i] = describe(within, trace, &trace->contexts.items[i]);
	if (!within->is_range && !trace_has_role(trace, REGION_OMP_BODY))
		return;
	within->threads = mem_zeroed(trace->locations.count, sizeof(*within->threads));
	within->process_count = trace->processes.count;
	within->processes = mem_zeroed(within->process_count, sizeof(*within->processes));
	for (size_t i = 0; i < within->process_count; i++)
		pthread_mutex_init(&within->processes[i].lock, NULL);
}

void within_free(struct within *within)
{
	if (!within)
		return;
	for (size_t i = 0; i < within->process_count; i++) {
		map_free(&within->processes[i].leaders);
		map_free(&within->processes[i].of_main);
		within_places_free(&within->processes[i].places);
	}
	interval_file_close(&within->file);
	free(within->processes);
	free(within->threads);
	free(within->contexts);
	free(within->regions);
	free(within);
}

struct scan {
	const struct input *input;
	struct within_process *process;
	uint32_t first, end; /* the process's locations */
	struct interval_collection times, correlations;
	uint64_t visits, time; /* of the leaders */

	/* Of one thread. */
	struct within_cursor cursor;
	uint32_t location;
	size_t leading_depth; /* of the frame by which it came inside, if it can lead a team; or 0
	                       */
	uint64_t begin;
};

static uint32_t outermost_of(const struct scan *scan, uint32_t context)
{
	return context == TRACE_NONE ? TRACE_NONE
	                             : scan->input->within->contexts[context].outermost;
}

static void note_path(struct scan *scan, uint32_t context)
{
	if (scan->cursor.is_main && context != TRACE_NONE)
		map_put(&scan->process->of_main, outermost_of(scan, context), true);
}

static bool is_worker(const struct scan *scan, uint32_t context)
{
	return !scan->cursor.is_main &&
	       (scan->input->within->threads[scan->location].idles ||
	        map_get(&scan->process->of_main, outermost_of(scan, context)) != MAP_ABSENT);
}

/* A worker that opens the range has no team, and is alone in it. */
static void begin_leading(struct scan *scan, const struct entry *entry)
{
	if (is_worker(scan, entry->context))
		return;
	map_put(&scan->process->leaders, outermost_of(scan, entry->context), true);
	scan->leading_depth = scan->cursor.stack.count;
	scan->begin = entry->time;
}

static void on_sample(void *user, const struct sample *sample)
{
	struct scan *scan = user;

	note_path(scan, sample->context);
	scan->input->within->threads[scan->location].idles |= sample->idle;
	if (scan->cursor.rule == WITHIN_BY_CLOCK && !sample->idle &&
	    !is_worker(scan, sample->context))
		within_places_add(&scan->process->places, scan->input->trace, sample,
		                  within_sample(&scan->cursor, sample));
}

static void on_enter(void *user, const struct entry *entry)
{
	struct scan *scan = user;
	struct within_frame outer = *vec_last(&scan->cursor.stack);
	uint64_t correlation = attribute_or(entry->attributes, ATTR_CORRELATION, 0);

	note_path(scan, entry->context);
	if (!within_enter(&scan->cursor, entry))
		return;
	if (attribute_has(entry->attributes, ATTR_CORRELATION))
		interval_collect(&scan->correlations, correlation, correlation + 1);
	if (scan->cursor.rule == WITHIN_BY_LEADER || outer.inside)
		return;
	scan->input->within->threads[scan->location].opens = true;
	if (!outer.in_team)
		begin_leading(scan, entry);
}

static void on_leave(void *user, uint64_t time, const struct attributes *attributes)
{
	struct scan *scan = user;

	if (scan->cursor.stack.count == scan->leading_depth) {
		interval_collect(&scan->times, scan->begin, time);
		scan->leading_depth = 0;
		scan->visits++;
		scan->time += time - scan->begin;
	}
	within_leave(&scan->cursor, time);
}

/* Whatever --from and --until say: work that runs in the window may be queued before it. */
static void scan_thread(struct scan *scan, uint32_t location, enum within_rule rule)
{
	static const struct event_sink sink = { .enter = on_enter,
		                                .leave = on_leave,
		                                .sample = on_sample };

	scan->location = location;
	within_cursor_init(&scan->cursor, scan->input, location, rule);
	scan->input->reader->read_location(scan->input, location, &sink, scan, NULL);
	within_cursor_close(&scan->cursor);
}

static enum within_rule rule_of(const struct input *input, uint32_t location)
{
	const struct within *within = input->within;

	if (within->is_range)
		return within->threads[location].opens ? WITHIN_BY_CLOCK : WITHIN_BY_LEADER;
	return within->processes && input->trace->locations.items[location].number
	               ? WITHIN_BY_LEADER
	               : WITHIN_BY_PATH;
}

/* First for what each thread opens itself, and then for the GPU work that their teams queue. */
static void scan_process(struct scan *scan)
{
	const struct location *locations = scan->input->trace->locations.items;
	struct within *within = scan->input->within;
	bool has_streams = false, has_workers = false;

	for (uint32_t i = scan->first; i < scan->end; i++) {
		has_streams |= locations[i].kind == LOCATION_STREAM;
		if (location_is_thread(&locations[i]))
			scan_thread(scan, i, within->is_range ? WITHIN_BY_CLOCK : WITHIN_BY_PATH);
		has_workers |= locations[i].kind == LOCATION_THREAD && locations[i].number;
	}
	if (!has_workers ||
	    scan->time >= scan->visits * LONG_VISIT * scan->input->trace->sample_period)
		within_places_free(&scan->process->places);
	scan->process->times = interval_file_add(&within->file, &scan->times);
	for (uint32_t i = scan->first; has_streams && scan->process->times.count && i < scan->end;
	     i++)
		if (location_is_thread(&locations[i]) &&
		    rule_of(scan->input, i) == WITHIN_BY_LEADER)
			scan_thread(scan, i, WITHIN_BY_LEADER);
	scan->process->correlations = interval_file_add(&within->file, &scan->correlations);
}

static void scan_once(const struct input *input, uint32_t location)
{
	const struct location *locations = input->trace->locations.items;
	uint32_t number = locations[location].process;
	struct within_process *process = &input->within->processes[number];

	pthread_mutex_lock(&process->lock);
	if (!process->is_scanned) {
		struct scan scan = { input, process, location, .end = location + 1 };

		while (scan.first && locations[scan.first - 1].process == number)
			scan.first--;
		while (scan.end < input->trace->locations.count &&
		       locations[scan.end].process == number)
			scan.end++;
		if (scan.end - scan.first > 1)
			scan_process(&scan);
		else /* nothing depends on it, and it follows nobody */
			input->within->threads[location].opens = true;
	}
	process->is_scanned = true;
	pthread_mutex_unlock(&process->lock);
}

void within_cursor_open(struct within_cursor *cursor, const struct input *input, uint32_t location)
{
	if (input->within->processes)
		scan_once(input, location);
	within_cursor_init(cursor, input, location, rule_of(input, location));
}
