/* The GPU's counters: what they read during each launch, and their course over the run. */
#include <stdlib.h>

#include "formats/base/order.h"
#include "formats/base/search.h"
#include "record/finalise/launch.h"

enum {
	/* An interval tells of a launch that has this much of the work in it. */
	OWN_PERCENT = 95,
	/* A track gets a new value when it has moved by this much. */
	TRACK_STEP = PPM / 100,
	DEVICES_MAX = 1024,
};

struct interval {
	uint64_t begin, end;
	uint64_t busy; /* the time of all work in it */
	uint64_t dram_bytes;
	uint32_t rates[RATE_COUNT];
};

struct intervals {
	VEC(struct interval) all; /* by time */
};

struct gpu_counters {
	struct conversion *conversion;
	VEC(struct intervals) devices; /* by ordinal */
};

static int compare_intervals(const void *left, const void *right)
{
	return ORDER(((const struct interval *)left)->begin,
	             ((const struct interval *)right)->begin);
}

struct gpu_counters *gpu_counters_new(struct conversion *conversion)
{
	const struct spool *spool = conversion->spool;
	const struct spool_gpu_counters *record;
	struct gpu_counters *counters;

	if (!spool->counts[SPOOL_GPU_COUNTERS])
		return NULL;
	counters = mem_zeroed(1, sizeof(*counters));
	counters->conversion = conversion;
	spool_each (record, spool, SPOOL_ANY_STREAM, SPOOL_TYPE_BIT(SPOOL_GPU_COUNTERS)) {
		struct interval interval = { record->begin, record->end,
			                     .dram_bytes = record->dram_bytes };

		if (record->head.id >= DEVICES_MAX || record->begin < spool->header.begin ||
		    record->end <= record->begin || record->end > spool->end)
			continue;
		for (int i = 0; i < RATE_COUNT; i++)
			interval.rates[i] = MIN(record->rates[i], PPM);
		vec_extend(&counters->devices, record->head.id + 1);
		vec_push(&counters->devices.items[record->head.id].all, interval);
	}
	vec_each (device, &counters->devices)
		vec_sort(&device->all, compare_intervals);
	return counters;
}

void gpu_counters_free(struct gpu_counters *counters)
{
	if (!counters)
		return;
	vec_each (device, &counters->devices)
		vec_free(&device->all);
	vec_free(&counters->devices);
	free(counters);
}

/* The first interval that can overlap the work, with the end of all in `end`. */
static struct interval *intervals_from(const struct gpu_counters *counters,
                                       const struct launch *work, struct interval **end)
{
	const struct intervals *device = work->device < counters->devices.count
	                                         ? &counters->devices.items[work->device]
	                                         : NULL;

	*end = NULL;
	if (!device || !device->all.count || !work->end)
		return NULL;
	*end = vec_last(&device->all) + 1;
	return last_at_or_below(&device->all, work->begin) ?: device->all.items;
}

static uint64_t overlap(const struct interval *interval, const struct launch *work)
{
	uint64_t begin = MAX(interval->begin, work->begin), end = MIN(interval->end, work->end);

	return end > begin ? end - begin : 0;
}

void gpu_counters_see(struct gpu_counters *counters, const struct launch *work)
{
	struct interval *end, *interval = intervals_from(counters, work, &end);

	for (; interval != end && interval->begin < work->end; interval++)
		interval->busy += overlap(interval, work);
}

/*
 * The counters are the whole device's, so only intervals that the launch has to itself count, with
 * all that they read: the rest of such an interval is idle. They must cover half of the launch,
 * which must be longer than any of them.
 */
void gpu_counters_describe(const struct gpu_counters *counters, const struct launch *launch,
                           struct attributes *attributes)
{
	struct interval *end, *interval = intervals_from(counters, launch, &end);
	uint64_t duration = launch->end - launch->begin, covered = 0;
	double bytes = 0, rates[RATE_COUNT] = { 0 };

	for (; interval != end && interval->begin < launch->end; interval++) {
		uint64_t inside = overlap(interval, launch),
			 length = interval->end - interval->begin;

		if (!inside || length > duration || inside * 100 < interval->busy * OWN_PERCENT)
			continue;
		covered += inside;
		bytes += interval->dram_bytes;
		for (int i = 0; i < RATE_COUNT; i++)
			rates[i] += (double)interval->rates[i] * length;
	}
	if (!covered || covered < duration / 2)
		return;
	attribute_set(attributes, ATTR_COUNTED, duration);
	attribute_set(attributes, ATTR_DRAM_BYTES, MIN(bytes * duration / covered, INT64_MAX / 2));
	for (int i = 0; i < RATE_COUNT; i++)
		attribute_set(attributes, ATTR_DRAM_SHARE + i, MIN(rates[i] / covered, PPM));
}

static void write_track(struct archive_writer *writer, const struct intervals *device,
                        uint32_t first_metric)
{
	uint32_t shown[RATE_COUNT] = { 0 };

	vec_each (interval, &device->all)
		for (int i = 0; i < RATE_COUNT; i++) {
			uint32_t rate = interval->rates[i];

			if (interval > device->all.items && interval < vec_last(&device->all) &&
			    MAX(rate, shown[i]) - MIN(rate, shown[i]) < TRACK_STEP)
				continue;
			shown[i] = rate;
			archive_sink.metric(writer, interval->begin, first_metric + i,
			                    rate * 100.0 / PPM);
		}
}

int gpu_counters_write(struct gpu_counters *counters, struct error *error)
{
	static const char *const names[RATE_COUNT] = {
		[RATE_DRAM] = "Memory bandwidth",
		[RATE_ISSUE] = "Instructions issued",
		[RATE_FP64] = "FP64 units busy",
		[RATE_WARPS] = "Achieved occupancy",
	};
	struct archive_writer *writer = counters->conversion->writer;
	struct trace *trace = counters->conversion->trace;
	uint32_t first_metric = trace->metrics.count;

	for (int i = 0; i < RATE_COUNT; i++)
		vec_push(&trace->metrics, (struct metric){ trace_text(trace, names[i]),
		                                           trace_text(trace, "%"), false });
	vec_each (device, &counters->devices) {
		uint32_t ordinal = device - counters->devices.items;

		if (!device->all.count)
			continue;
		vec_push(&trace->locations,
		         (struct location){
				 .kind = LOCATION_METRIC,
				 .number = ordinal,
				 .device = TRACE_NONE,
				 .name = pool_format(&trace->strings, "GPU %u", ordinal) });
		archive_writer_begin(writer, trace->locations.count - 1);
		write_track(writer, device, first_metric);
		if (archive_writer_end(writer, error))
			return -1;
	}
	return 0;
}
