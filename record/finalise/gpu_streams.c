/* Writes the work of each stream. Work that overlaps goes to further locations, called lanes. */
#include "formats/base/order.h"
#include "record/finalise/gpu_work.h"

#define LANES_MAX 256

struct lanes {
	uint64_t busy_until[LANES_MAX];
	size_t count;
	struct sort_queue waiting; /* the work of all but the first, by lane and time */
};

/* Returns the first lane that is free, or else the last, where the work will be shortened. */
static size_t take_lane(struct lanes *lanes, const struct work *work, size_t *shortened)
{
	size_t lane = 0;

	if (!work->end)
		return 0;
	while (lane < lanes->count && lane < LANES_MAX - 1 && lanes->busy_until[lane] > work->begin)
		lane++;
	if (lane == lanes->count)
		lanes->busy_until[lanes->count++] = 0;
	*shortened += lanes->busy_until[lane] > work->begin;
	lanes->busy_until[lane] = MAX(lanes->busy_until[lane], work->end);
	return lane;
}

static void begin_lane(struct gpu_work *gpu, uint32_t index, unsigned lane)
{
	struct trace *trace = gpu->conversion->trace;
	const struct stream *stream = &gpu->streams.items[index];
	uint32_t ordinal = trace->devices.items[stream->device].ordinal;
	char *name = lane ? mem_format("CUDA[%u:%u] (%u)", ordinal, stream->id, lane + 1)
	                  : mem_format("CUDA[%u:%u]", ordinal, stream->id);

	vec_push(&trace->locations, (struct location){ .kind = LOCATION_STREAM,
	                                               .number = stream->id,
	                                               .device = stream->device,
	                                               .name = trace_text(trace, name) });
	archive_writer_begin(gpu->conversion->writer, trace->locations.count - 1);
	free(name);
}

/* `now` is the end of the lane's previous work. Returns the end of this one. */
static uint64_t write_work(struct gpu_work *gpu, const struct work *work, uint64_t now)
{
	uint32_t cause = set_owner(gpu, work->cause);
	struct attributes attributes;
	struct entry entry = { MAX(work->begin, now), set_owner(gpu, work->own), TRACE_NONE,
		               &attributes, false };

	work_attributes(gpu, work, &attributes);
	if (work_is_kernel(gpu, work)) {
		struct launch launch = work_launch(gpu, work, &attributes);

		if (gpu->parts)
			kernel_parts_write(gpu->parts, &launch, entry.time);
		if (gpu->counters)
			gpu_counters_describe(gpu->counters, &launch, &attributes);
	}
	if (attribute_has(&attributes, ATTR_CONTINUED))
		attribute_set(&attributes, ATTR_REPEAT, 0);
	if (work->correlation)
		attribute_set(&attributes, ATTR_CORRELATION, work->correlation);
	if (cause != TRACE_NONE)
		attribute_set(&attributes, ATTR_CAUSE, cause);
	if (!work->end)
		attribute_set(&attributes, ATTR_UNTIMED, 1);
	now = MAX(work->end, entry.time);
	archive_sink.enter(gpu->conversion->writer, &entry);
	archive_sink.leave(gpu->conversion->writer, now, NULL);
	return now;
}

static int write_further_lanes(struct gpu_work *gpu, uint32_t stream, struct sort_queue *waiting,
                               struct error *error)
{
	const struct sort_record *record = sort_queue_next(waiting);

	while (record) {
		uint64_t lane = record->key[0], now = 0;

		begin_lane(gpu, stream, lane);
		for (; record && record->key[0] == lane; record = sort_queue_next(waiting)) {
			struct work work = work_from_record(record, stream);

			now = write_work(gpu, &work, now);
		}
		if (archive_writer_end(gpu->conversion->writer, error))
			return -1;
	}
	return 0;
}

/* Moves `next` on to the first work of the next stream. */
static int write_stream(struct gpu_work *gpu, const struct sort_record **next, size_t *shortened,
                        struct error *error)
{
	struct lanes lanes = { .waiting.folder = gpu->joined.folder };
	uint32_t stream = (*next)->key[0];
	uint64_t now = 0;
	bool failed;

	begin_lane(gpu, stream, 0);
	for (; *next && (*next)->key[0] == stream; *next = sort_queue_next(&gpu->joined)) {
		struct work work = work_from_record(*next, stream);
		size_t lane = take_lane(&lanes, &work, shortened);

		if (lane)
			work_enqueue(&lanes.waiting, &work, lane);
		else
			now = write_work(gpu, &work, now);
	}
	failed = archive_writer_end(gpu->conversion->writer, error) ||
	         write_further_lanes(gpu, stream, &lanes.waiting, error);
	return sort_queue_close(&lanes.waiting, failed ? NULL : error) || failed ? -1 : 0;
}

int gpu_streams_write(struct gpu_work *gpu, struct error *error)
{
	const struct sort_record *next = sort_queue_next(&gpu->joined);
	size_t shortened = 0;

	while (next)
		if (write_stream(gpu, &next, &shortened, error))
			return -1;
	if (shortened)
		trace_warn(gpu->conversion->trace,
		           "%zu GPU kernels or copies began while %d others ran on their stream; "
		           "they are counted, but with less than their time.",
		           shortened, LANES_MAX);
	return sort_queue_close(&gpu->joined, error);
}
