#include <pthread.h>

#include "formats/base/order.h"
#include "report/analysis/advice/surveyor.h"

enum {
	/* These bound a process's memory: further addresses are ignored, shorter gaps closed. */
	MOST_MOVEMENTS = 1 << 16,
	MOST_GAPS = 1 << 20,
	SHORTEST_GAP = 20000,
};

struct survey_work {
	struct survey *survey;
	struct input *input;
	const struct operations *operations;
	struct map first_of_process; /* by location: its place among those selected */
	pthread_mutex_t lock;
};

uint32_t surveyor_operation(struct surveyor *surveyor, uint32_t context)
{
	uint32_t index_plus_1 = map_get(&surveyor->operation_index, context);

	if (index_plus_1 == MAP_ABSENT) {
		index_plus_1 = operation_at(surveyor->operations, context) + 1;
		map_put(&surveyor->operation_index, context, index_plus_1);
	}
	return index_plus_1 - 1;
}

void surveyor_add_movement(struct surveyor *surveyor, struct movement copy)
{
	uint64_t key = map_hash(map_hash(copy.address) + copy.size) +
	               map_key(copy.context, copy.direction);
	uint32_t index;

	if (!copy.address || copy.bytes < LEAST_ARRAY_BYTES)
		return;
	index = map_get(&surveyor->movement_index, key);
	if (index != MAP_ABSENT) {
		surveyor->movements.items[index].count++;
		surveyor->movements.items[index].bytes += copy.bytes;
		return;
	}
	copy.count = 1;
	copy.process = surveyor->process;
	copy.operation = surveyor_operation(surveyor, copy.context);
	if (copy.operation == TRACE_NONE || surveyor->movements.count == MOST_MOVEMENTS)
		return;
	map_put(&surveyor->movement_index, key, surveyor->movements.count);
	vec_push(&surveyor->movements, copy);
}

static void note_copy(struct surveyor *surveyor, const struct attributes *attributes)
{
	uint64_t direction = attribute_or(attributes, ATTR_DIRECTION, 0);
	uint64_t bytes = attribute_or(attributes, ATTR_BYTES, 0);
	uint32_t variable = attribute_or(attributes, ATTR_VARIABLE, TRACE_NONE);

	if (attribute_or(attributes, ATTR_COPY_ORIGIN, COPY_USER_DATA) != COPY_USER_DATA ||
	    !crosses_to_or_from_device(direction))
		return;
	surveyor_add_movement(surveyor,
	                      (struct movement){
				      .context = attribute_or(attributes, ATTR_CAUSE, TRACE_NONE),
				      .direction = direction,
				      .address = attribute_or(attributes, ATTR_HOST_ADDRESS, 0),
				      .size = bytes,
				      .bytes = bytes,
				      .variable = pool_text(&surveyor->trace->strings, variable),
			      });
}

static bool continues(const struct surveyor *surveyor, const struct interval *last, uint64_t time)
{
	return time >= last->begin &&
	       time <= last->end + MAX(SHORTEST_GAP, surveyor->trace->duration / MOST_GAPS);
}

static void on_work_begun(void *user, const struct entry *entry)
{
	struct surveyor *surveyor = user;

	if (surveyor->trace->regions.items[entry->region].role == REGION_COPY)
		note_copy(surveyor, entry->attributes);
	if (!surveyor->busy.count || !continues(surveyor, vec_last(&surveyor->busy), entry->time))
		vec_push(&surveyor->busy, (struct interval){ entry->time, entry->time });
}

static void on_work_ended(void *user, uint64_t time, const struct attributes *attributes)
{
	struct interval *last = vec_last(&((struct surveyor *)user)->busy);

	last->end = MAX(last->end, time);
}

static int compare_intervals(const void *a, const void *b)
{
	return ORDER(((const struct interval *)a)->begin, ((const struct interval *)b)->begin);
}

static void unite_streams(struct surveyor *surveyor)
{
	struct interval *items = surveyor->busy.items;
	size_t kept = 0;

	vec_sort(&surveyor->busy, compare_intervals);
	vec_each (interval, &surveyor->busy) {
		if (kept && continues(surveyor, &items[kept - 1], interval->begin))
			items[kept - 1].end = MAX(items[kept - 1].end, interval->end);
		else
			items[kept++] = *interval;
	}
	surveyor->busy.count = kept;
}

static void read_locations(struct surveyor *surveyor, const uint32_t *first, const uint32_t *end,
                           uint64_t *preempted)
{
	const struct location *locations = surveyor->trace->locations.items;
	struct event_sink sink = { .enter = on_work_begun, .leave = on_work_ended };
	bool is_main = true;

	for (const uint32_t *at = first; at < end; at++)
		if (locations[*at].kind == LOCATION_STREAM)
			input_read_location(surveyor->input, *at, &sink, surveyor);
	unite_streams(surveyor);
	for (const uint32_t *at = first; at < end; at++)
		if (locations[*at].kind == LOCATION_THREAD) {
			preempted[*at] = surveyor_read_thread(surveyor, *at, is_main);
			is_main = false;
		}
}

/* Of several partners the last in the source is kept, whichever rank is read first. */
static void add_sequence(struct sequence *sum, const struct sequence *term)
{
	sum->waited_at_once += term->waited_at_once;
	sum->waiting_time += term->waiting_time;
	sum->wait = MAX(sum->wait, term->wait);
	sum->staged += term->staged;
	sum->message_bytes += term->message_bytes;
	sum->download = MAX(sum->download, term->download);
}

static void add_process(struct survey *survey, const struct surveyor *surveyor)
{
	vec_each (movement, &surveyor->movements)
		vec_push(&survey->movements, *movement);
	for (size_t i = 0; i < surveyor->operations->all.count; i++)
		add_sequence(&survey->sequences[i], &surveyor->sequences[i]);
	vec_each (place, &surveyor->places) {
		struct host_time *sum = &survey->host_times[place->context], before = *sum;

		*sum = place->time;
		sum->unportable += before.unportable;
		sum->idle_computing += before.idle_computing;
		sum->idle_otherwise += before.idle_otherwise;
	}
	vec_each (interval, &surveyor->busy)
		survey->gpu_busy += interval->end - interval->begin;
	if (surveyor->busy.count)
		survey->gpu_phase += vec_last(&surveyor->busy)->end - surveyor->busy.items->begin;
}

/* A process is read whole by whoever is handed its first location. */
static int read_process(void *user, unsigned worker, uint32_t location, struct error *error)
{
	struct survey_work *work = user;
	struct input *input = work->input;
	const struct location *locations = input->trace->locations.items;
	uint32_t first = map_get(&work->first_of_process, location), end = first;
	struct surveyor surveyor = { .input = input,
		                     .trace = input->trace,
		                     .operations = work->operations,
		                     .process = locations[location].process };

	if (first == MAP_ABSENT)
		return 0;
	while (end < input->selected.count &&
	       locations[input->selected.items[end]].process == surveyor.process)
		end++;
	surveyor.sequences = mem_zeroed(work->operations->all.count, sizeof(struct sequence));
	read_locations(&surveyor, input->selected.items + first, input->selected.items + end,
	               work->survey->preempted);
	pthread_mutex_lock(&work->lock);
	add_process(work->survey, &surveyor);
	pthread_mutex_unlock(&work->lock);
	vec_free(&surveyor.busy);
	vec_free(&surveyor.movements);
	vec_free(&surveyor.places);
	free(surveyor.sequences);
	map_free(&surveyor.movement_index);
	map_free(&surveyor.place_index);
	map_free(&surveyor.operation_index);
	return 0;
}

static int compare_movements(const void *a, const void *b)
{
	const struct movement *x = a, *y = b;

	if (x->process != y->process)
		return ORDER(x->process, y->process);
	if (x->address != y->address)
		return ORDER(x->address, y->address);
	if (x->size != y->size)
		return ORDER(x->size, y->size);
	return ORDER(map_key(x->context, x->direction), map_key(y->context, y->direction));
}

bool survey_is_possible(const struct profile *profile)
{
	return !profile->from_log && !profile->trace->summary && profile->trace->has_contexts &&
	       profile->trace->format_version;
}

int survey_read(struct survey *survey, struct input *input, const struct operations *operations,
                struct error *error)
{
	const struct location *locations = input->trace->locations.items;
	struct survey_work work = { survey, input, operations, .lock = PTHREAD_MUTEX_INITIALIZER };
	int failed;

	survey->sequences = mem_zeroed(operations->all.count, sizeof(*survey->sequences));
	survey->host_times = mem_zeroed(input->trace->contexts.count, sizeof(*survey->host_times));
	survey->preempted = mem_zeroed(input->trace->locations.count, sizeof(*survey->preempted));
	vec_each (at, &input->selected)
		if (at == input->selected.items ||
		    locations[at[-1]].process != locations[*at].process)
			map_put(&work.first_of_process, *at, at - input->selected.items);
	failed = input_each_location(input, read_process, &work, error) ||
	         input_conclude(input, error);
	map_free(&work.first_of_process);
	vec_sort(&survey->movements, compare_movements);
	return failed ? -1 : 0;
}

void survey_free(struct survey *survey)
{
	vec_free(&survey->movements);
	free(survey->sequences);
	free(survey->host_times);
	free(survey->preempted);
}
