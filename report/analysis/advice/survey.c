#include "formats/base/order.h"
#include "report/analysis/advice/surveyor.h"

/* This bounds a location's memory: further addresses are ignored. */
enum { MOST_MOVEMENTS = 1 << 16 };

bool survey_is_possible(const struct trace *trace)
{
	return trace_tells(trace, TELLS_ORDER | TELLS_RUNTIME_FRAMES | TELLS_QUEUES_AND_MEMORY) &&
	       trace->has_contexts;
}

uint32_t operation_site(const struct path *path)
{
	uint32_t site = TRACE_NONE;

	if (path->in_startup || !path->source)
		return TRACE_NONE;
	if (path->directive)
		return path->directive->site;
	for (; path->role != REGION_USER; path = path->parent)
		if (path->role == REGION_GPU_API)
			site = path->site;
	return site;
}

struct movement movement_of(const struct surveyor *surveyor, const struct path *path,
                            const struct attributes *attributes)
{
	union copy_detail copy = { .packed = path->detail };
	uint64_t bytes = attribute_or(attributes, ATTR_BYTES, 0);

	return (struct movement){
		.path = path->parent,
		.direction = copy.direction,
		.address = attribute_or(attributes, ATTR_HOST_ADDRESS, 0),
		.size = bytes,
		.bytes = bytes,
		.variable = pool_text(&surveyor->trace->strings, copy.variable_plus_1 - 1),
	};
}

void movements_count(struct movements *movements, struct movement copy)
{
	uint64_t key = map_hash(map_hash(copy.address) + copy.size) +
	               map_key(copy.path->index, copy.direction);
	uint32_t index;

	movements->latest_plus_1 = 0;
	if (!copy.address || copy.bytes < LEAST_ARRAY_BYTES)
		return;
	index = map_get(&movements->index, key);
	if (index != MAP_ABSENT) {
		movements->all.items[index].count++;
		movements->all.items[index].bytes += copy.bytes;
		movements->latest_plus_1 = index + 1;
		return;
	}
	copy.count = 1;
	copy.operation = operation_site(copy.path);
	if (copy.operation == TRACE_NONE || movements->all.count == MOST_MOVEMENTS)
		return;
	map_put(&movements->index, key, movements->all.count);
	vec_push(&movements->all, copy);
	movements->latest_plus_1 = movements->all.count;
}

void movements_continue(struct movements *movements, uint64_t bytes)
{
	if (movements->latest_plus_1)
		movements->all.items[movements->latest_plus_1 - 1].bytes += bytes;
}

void surveyor_finish_location(struct surveyor *surveyor, uint32_t process,
                              struct movements *movements)
{
	struct gpu_activity *gpu = &surveyor->processes[process].gpu;
	struct survey *survey = &surveyor->survey;

	vec_each (movement, &movements->all) {
		movement->process = process;
		vec_push(&survey->movements, *movement);
	}
	vec_free(&movements->all);
	map_free(&movements->index);
	if (--surveyor->processes[process].locations_left)
		return;
	vec_each (interval, &gpu->busy)
		survey->gpu_busy += interval->end - interval->begin;
	if (gpu->busy.count)
		survey->gpu_phase += vec_last(&gpu->busy)->end - gpu->busy.items->begin;
	vec_free(&gpu->busy);
	vec_free(&gpu->queued);
}

struct surveyor *surveyor_new(const struct input *input)
{
	const struct trace *trace = input->trace;
	struct surveyor *surveyor = mem_zeroed(1, sizeof(*surveyor));

	*surveyor = (struct surveyor){
		.trace = trace,
		.processes = mem_zeroed(trace->processes.count, sizeof(*surveyor->processes)),
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.stream_done = PTHREAD_COND_INITIALIZER,
		.survey.preempted = mem_zeroed(trace->locations.count, sizeof(uint64_t)),
	};
	vec_each (index, &input->selected) {
		const struct location *location = &trace->locations.items[*index];
		struct surveyed_process *process = &surveyor->processes[location->process];

		process->streams_left += location->kind == LOCATION_STREAM;
		process->locations_left +=
			location->kind == LOCATION_STREAM || location->kind == LOCATION_THREAD;
	}
	return surveyor;
}

void surveyor_attach(void *user, struct replay *replay)
{
	struct surveyor *surveyor = user;

	if (replay->location->kind == LOCATION_STREAM)
		survey_stream_attach(surveyor, replay);
	if (replay->location->kind != LOCATION_THREAD)
		return;
	/* The pass has started them all by now, on other threads if they are not done. */
	pthread_mutex_lock(&surveyor->lock);
	while (surveyor->processes[replay->location->process].streams_left)
		pthread_cond_wait(&surveyor->stream_done, &surveyor->lock);
	pthread_mutex_unlock(&surveyor->lock);
	survey_thread_attach(surveyor, replay);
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
	return ORDER(map_key(x->path->index, x->direction), map_key(y->path->index, y->direction));
}

/* Several locations may have seen the same one. */
static void conclude_movements(struct survey *survey, const struct operations *operations)
{
	struct movement *kept = survey->movements.items;
	size_t count = 0;

	vec_sort(&survey->movements, compare_movements);
	vec_each (movement, &survey->movements) {
		movement->operation = operation_at(operations, movement->operation);
		if (count && !compare_movements(&kept[count - 1], movement)) {
			kept[count - 1].count += movement->count;
			kept[count - 1].bytes += movement->bytes;
		} else if (movement->operation != TRACE_NONE) {
			kept[count++] = *movement;
		}
	}
	survey->movements.count = count;
}

/* Of several partners the last in the source is kept, whichever rank is read first. */
static void add_sequence(struct survey *survey, const struct operations *operations,
                         const struct site_sequence *term)
{
	uint32_t operation = operation_at(operations, term->site);
	uint32_t wait = operation_at(operations, term->sequence.wait);
	uint32_t download = operation_at(operations, term->sequence.download);
	struct sequence *sum;

	if (operation == TRACE_NONE)
		return;
	sum = &survey->sequences[operation];
	sum->waited_at_once += term->sequence.waited_at_once;
	sum->waiting_time += term->sequence.waiting_time;
	sum->wait = MAX(sum->wait, wait == TRACE_NONE ? 0 : wait);
	sum->staged += term->sequence.staged;
	sum->message_bytes += term->sequence.message_bytes;
	sum->download = MAX(sum->download, download == TRACE_NONE ? 0 : download);
}

/* A sample belongs to the innermost user routine, where a change could be made. */
static void add_host_time(struct survey *survey, const struct profile *profile,
                          const struct place *place)
{
	const struct path *path = place->path, *source = path->source;
	struct host_time time = { profile->routine_rows[source->region], source->here.line,
		                  source->here.file, .idle_otherwise = place->idle_blocked };
	bool computes = path_routine(path) == source->region && !path->in_service;

	*(computes ? &time.idle_computing : &time.idle_otherwise) += place->idle_running;
	if (time.routine != TRACE_NONE)
		vec_push(&survey->host_times, time);
}

const struct survey *surveyor_conclude(struct surveyor *surveyor,
                                       const struct operations *operations)
{
	struct survey *survey = &surveyor->survey;

	/* The time between two visits is no part of it. */
	if (operations->profile->within)
		survey->gpu_phase = MIN(survey->gpu_phase,
		                        MAX(survey->gpu_busy, operations->profile->elapsed *
		                                                      operations->profile->ranks));
	conclude_movements(survey, operations);
	survey->sequences = mem_zeroed(operations->all.count, sizeof(*survey->sequences));
	vec_each (sequence, &surveyor->sequences)
		add_sequence(survey, operations, sequence);
	vec_each (place, &surveyor->places)
		if (place->path)
			add_host_time(survey, operations->profile, place);
	return survey;
}

void surveyor_free(struct surveyor *surveyor)
{
	if (!surveyor)
		return;
	vec_free(&surveyor->survey.movements);
	vec_free(&surveyor->survey.host_times);
	free(surveyor->survey.sequences);
	free(surveyor->survey.preempted);
	vec_free(&surveyor->sequences);
	vec_free(&surveyor->places);
	free(surveyor->processes);
	free(surveyor);
}
