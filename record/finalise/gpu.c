/*
 * Kernels, copies and memsets. There may be more than memory holds, so they pass through sorters.
 * The work, and the calls that are met while the threads are written, are sorted by correlation and
 * joined. The work is then sorted by stream and time, and written last.
 */
#include <inttypes.h>

#include "formats/base/order.h"
#include "record/finalise/gpu_work.h"

/* Work may end this long after the last sign of life of its process. */
#define AFTERLIFE_NS 2000000000

uint32_t gpu_device(struct gpu_work *gpu, uint32_t ordinal)
{
	struct trace *trace = gpu->conversion->trace;

	return map_index(&gpu->device_ordinals, ordinal, &trace->devices,
	                 (struct device){ 0, ordinal, trace_text(trace, ""),
	                                  .uuid = trace_text(trace, "") });
}

static void load_device(struct gpu_work *gpu, const struct spool_device *record)
{
	const struct spool *spool = gpu->conversion->spool;
	struct trace *trace = gpu->conversion->trace;
	uint32_t index = gpu_device(gpu, record->head.id);

	trace->devices.items[index].name = trace_text(trace, spool_text(spool, record->name));
	trace->devices.items[index].uuid = trace_text(trace, spool_text(spool, record->uuid));
}

const struct spool_device_limits *gpu_limits(const struct gpu_work *gpu, uint32_t device)
{
	vec_each (limits, &gpu->limits)
		if (limits->head.id == device)
			return limits;
	return NULL;
}

static uint32_t stream_of(struct gpu_work *gpu, const struct spool_gpu_work *record)
{
	return map_index(&gpu->stream_ids, map_key(record->device, record->stream), &gpu->streams,
	                 (struct stream){ gpu_device(gpu, record->device), record->stream });
}

static void enqueue_by_correlation(struct gpu_work *gpu, const struct work *work)
{
	sort_queue_add(
		&gpu->loaded,
		&(struct sort_record){
			{ work->correlation, work->begin, work->end, work->stream },
			{ work->own, work->offsets[0], work->offsets[1], work->offsets[2] } });
}

static struct work loaded_work(const struct sort_record *record)
{
	return (struct work){ .correlation = record->key[0],
		              .begin = record->key[1],
		              .end = record->key[2],
		              .stream = record->key[3],
		              .own = record->value[0],
		              .offsets = { record->value[1], record->value[2], record->value[3] } };
}

static void load_work(struct gpu_work *gpu, const struct spool_gpu_work *record)
{
	const struct spool *spool = gpu->conversion->spool;
	uint32_t region = sites_gpu_region(gpu->conversion->sites, record->head.id);
	struct work work = { .cause = NO_CAUSE };
	struct attributes attributes;

	if (region == TRACE_NONE) {
		gpu->conversion->trace->lost_events++;
		return;
	}
	spool_attributes(&record->head, record->attributes, &attributes);
	sites_attributes(gpu->conversion->sites, &attributes);
	occupancy_add(gpu_limits(gpu, record->device), &attributes);
	if (record->begin >= spool->header.begin && record->begin <= record->end &&
	    record->end <= spool->end + AFTERLIFE_NS) {
		work.begin = record->begin;
		work.end = record->end;
	}
	work.stream = stream_of(gpu, record);
	work_describe(gpu, &work, region, &attributes);
	if (!work.correlation && work.end &&
	    attribute_or(&attributes, ATTR_COPY_ORIGIN, 0) == COPY_MIGRATION)
		migrations_add(gpu, &work);
	else
		enqueue_by_correlation(gpu, &work);
}

struct gpu_work *gpu_load(struct conversion *conversion, const char *scratch)
{
	struct gpu_work *gpu = mem_zeroed(1, sizeof(*gpu));
	const struct spool_device_limits *limits;
	const struct spool_record *head;
	uint64_t no_offsets[VARYING_COUNT];

	gpu->conversion = conversion;
	gpu->loaded.folder = gpu->calls.folder = gpu->joined.folder = scratch;
	cause_describe(gpu, TRACE_NONE, NULL, no_offsets); /* the first set, NO_CAUSE */
	spool_each (limits, conversion->spool, SPOOL_ANY_STREAM,
	            SPOOL_TYPE_BIT(SPOOL_DEVICE_LIMITS))
		vec_push(&gpu->limits, *limits);
	spool_each (head, conversion->spool, SPOOL_ANY_STREAM,
	            SPOOL_TYPE_BIT(SPOOL_DEVICE) | SPOOL_TYPE_BIT(SPOOL_GPU_WORK)) {
		if (head->type == SPOOL_DEVICE)
			load_device(gpu, (const struct spool_device *)head);
		else
			load_work(gpu, (const struct spool_gpu_work *)head);
	}
	migrations_sort_by_time(gpu);
	return gpu;
}

void gpu_free(struct gpu_work *gpu)
{
	if (!gpu)
		return;
	sort_queue_close(&gpu->loaded, NULL);
	sort_queue_close(&gpu->calls, NULL);
	sort_queue_close(&gpu->joined, NULL);
	vec_free(&gpu->sets.words);
	map_free(&gpu->sets.places);
	vec_free(&gpu->streams);
	vec_free(&gpu->migrations);
	vec_free(&gpu->limits);
	kernel_parts_free(gpu->parts);
	gpu_counters_free(gpu->counters);
	map_free(&gpu->stream_ids);
	map_free(&gpu->device_ordinals);
	free(gpu);
}

/* The calls are numbered, since the first of several with one correlation is the cause. */
void gpu_caused(struct gpu_work *gpu, uint64_t time, uint32_t context,
                const struct attributes *attributes)
{
	struct sort_record call = { .key = { attributes->values[ATTR_CORRELATION],
		                             gpu->call_count++, time } };

	if (!call.key[0])
		return;
	call.value[0] = cause_describe(gpu, context, attributes, &call.value[1]);
	sort_queue_add(&gpu->calls, &call);
}

/* The hardware goes on while recording is paused, so this needs the work of those times too. */
static void look_inside(struct gpu_work *gpu, const struct work *work)
{
	bool is_sampled = gpu->parts && work_is_kernel(gpu, work);
	struct attributes attributes;
	struct launch launch;

	if (!is_sampled && !gpu->counters)
		return;
	work_attributes(gpu, work, &attributes);
	launch = work_launch(gpu, work, &attributes);
	if (is_sampled)
		kernel_parts_see(gpu->parts, &launch);
	if (gpu->counters)
		gpu_counters_see(gpu->counters, &launch);
}

/* Drops work that was not asked for, and puts work without times at the end of its call. */
static void pass_on(struct gpu_work *gpu, struct work *work, uint64_t call_time)
{
	look_inside(gpu, work);
	if (!work->end)
		work->begin = MAX(call_time, gpu->conversion->spool->header.begin);
	if (work->cause == NO_CAUSE && !was_recording(gpu->conversion, work->begin))
		return;
	gpu->untimed += !work->end;
	work_enqueue(&gpu->joined, work, work->stream);
}

static void join_to_calls(struct gpu_work *gpu)
{
	const struct sort_record *record, *call = sort_queue_next(&gpu->calls);

	while ((record = sort_queue_next(&gpu->loaded))) {
		struct work work = loaded_work(record);
		uint64_t call_time = 0;

		while (call && call->key[0] < work.correlation)
			call = sort_queue_next(&gpu->calls);
		if (call && call->key[0] == work.correlation) {
			call_time = call->key[2];
			work_set_cause(gpu, &work, call->value[0], &call->value[1]);
		}
		if (gpu->migrations.count && work_is_kernel(gpu, &work))
			migrations_see_kernel(gpu, &work);
		pass_on(gpu, &work, call_time);
	}
}

int gpu_write(struct gpu_work *gpu, struct error *error)
{
	gpu->parts = kernel_parts_new(gpu->conversion);
	gpu->counters = gpu_counters_new(gpu->conversion);
	migrations_sort_by_device(gpu);
	join_to_calls(gpu);
	if (sort_queue_close(&gpu->loaded, error) || sort_queue_close(&gpu->calls, error))
		return -1;
	migrations_set_causes(gpu);
	vec_each (migration, &gpu->migrations)
		pass_on(gpu, &migration->work, 0);
	if (gpu->parts)
		kernel_parts_conclude(gpu->parts);
	if (gpu->untimed)
		trace_warn(gpu->conversion->trace,
		           "%" PRIu64 " GPU kernels or copies had impossible time stamps; they are "
		           "counted, but are in no time.",
		           gpu->untimed);
	if (gpu_streams_write(gpu, error))
		return -1;
	return gpu->counters ? gpu_counters_write(gpu->counters, error) : 0;
}
