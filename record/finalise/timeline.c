/*
 * One thread's events, made to keep the model's promises whatever the spool lacks: times never
 * fall, regions nest and close, no sample lies in a clocked region, and samples and clocked regions
 * together cover the time during which the thread lived and recording was on.
 */
#include "formats/base/order.h"
#include "record/finalise/conversion.h"

#define NESTING_MAX 1024
/* Less than this is rounding between the agent's clocks, and not worth a row. */
#define GAP_MIN_NS 100000

struct open_region {
	uint32_t id;      /* the spool's */
	uint32_t context; /* TRACE_NONE for one that is not written */
	uint64_t begin;
	bool clocked;
	struct attributes attributes; /* its ENTER's, and the queue of the regions around it */
};

struct timeline {
	struct conversion *conversion;
	const struct spool_thread *thread;
	enum thread_use use;
	uint64_t now;       /* of the last event written */
	uint64_t uncovered; /* time until then that was on, but in no clocked region */
	uint64_t sampled;   /* the samples' weights, which should add up to that */
	size_t next_watched, next_switch;
	VEC(struct open_region) open;
	size_t clocked_count, too_deep;
	enum sample_side
		usual_side; /* of samples that settle time from before the first construct */
	bool starting_gpu;  /* the innermost region has been left, but its start-up may go on */
	VEC(struct sample) delayed; /* until the clocked region ends */
	struct sample last_sample;  /* no weights if something has happened since */
};

static bool is_off(const struct timeline *timeline)
{
	return timeline->next_switch % 2;
}

static bool is_detached(const struct timeline *timeline)
{
	return timeline->use != THREAD_PROGRAM;
}

static enum region_role role_of(const struct trace *trace, uint32_t context)
{
	return trace->regions.items[trace->contexts.items[context].region].role;
}

static bool is_clocked(const struct trace *trace, uint32_t context)
{
	return role_runtime(role_of(trace, context)) != RUNTIME_NONE;
}

/* Moves the clock. While recording is off it stands still. */
static uint64_t advance(struct timeline *timeline, uint64_t time)
{
	if (is_off(timeline) || time <= timeline->now)
		return timeline->now;
	if (!timeline->clocked_count)
		timeline->uncovered += time - timeline->now;
	timeline->now = time;
	return time;
}

static bool is_main(const struct timeline *timeline)
{
	return timeline->thread->role == SPOOL_THREAD_MAIN;
}

static void write_sample(struct timeline *timeline, struct sample sample)
{
	if (timeline->clocked_count && !is_off(timeline)) {
		vec_push(&timeline->delayed, sample);
		return;
	}
	sample.time = advance(timeline, sample.time);
	timeline->sampled += weights_total(&sample.weights);
	timeline->last_sample = sample;
	archive_sink.sample(timeline->conversion->writer, &sample);
	if (is_main(timeline))
		gpu_host_was_at(timeline->conversion->gpu, timeline->now, sample.context);
}

static void write_delayed_samples(struct timeline *timeline)
{
	vec_each (sample, &timeline->delayed)
		write_sample(timeline, *sample);
	timeline->delayed.count = 0;
}

static void write_enter(struct timeline *timeline, uint32_t context,
                        const struct attributes *attributes)
{
	struct conversion *conversion = timeline->conversion;
	struct entry entry = { timeline->now, conversion->trace->contexts.items[context].region,
		               context, attributes->present ? attributes : NULL, false };

	archive_sink.enter(conversion->writer, &entry);
}

/* The OFF event is written only at the next ON, as a sample that comes late belongs before it. */
static void switch_off(struct timeline *timeline, uint64_t time)
{
	advance(timeline, time);
	for (size_t i = timeline->open.count; i-- > 0;)
		if (timeline->open.items[i].context != TRACE_NONE)
			archive_sink.leave(timeline->conversion->writer, timeline->now, NULL);
	timeline->next_switch++;
	write_delayed_samples(timeline);
}

static void switch_on(struct timeline *timeline, uint64_t time)
{
	/* A region that is reopened stands for no further entry. */
	static const struct attributes continued = { .present = ATTR_BIT(REPEAT) };
	struct archive_writer *writer = timeline->conversion->writer;

	archive_sink.recording(writer, timeline->now, false);
	timeline->now = MAX(timeline->now, time);
	timeline->next_switch++;
	archive_sink.recording(writer, timeline->now, true);
	vec_each (region, &timeline->open)
		if (region->context != TRACE_NONE)
			write_enter(timeline, region->context, &continued);
}

/* An event at the very time of a switch lies on the side on which recording is on. */
static void apply_switches(struct timeline *timeline, uint64_t until)
{
	while (timeline->next_switch < timeline->conversion->switches.count) {
		uint64_t time = timeline->conversion->switches.items[timeline->next_switch];

		if (time > until || (time == until && !is_off(timeline)))
			return;
		if (is_off(timeline))
			switch_on(timeline, time);
		else
			switch_off(timeline, time);
	}
}

static void close_innermost(struct timeline *timeline, const struct attributes *attributes);

static bool is_in_gpu_runtime(const struct trace *trace, uint32_t context)
{
	while (context != TRACE_NONE && role_of(trace, context) == REGION_SYSTEM_FRAME)
		context = trace->contexts.items[context].parent;
	return context != TRACE_NONE && role_of(trace, context) == REGION_GPU_FRAME;
}

static void end_gpu_startup(struct timeline *timeline)
{
	if (!timeline->starting_gpu)
		return;
	timeline->starting_gpu = false;
	close_innermost(timeline, NULL);
}

/*
 * The driver loads the agent early in cuInit, and does not always say when that call ends. So a
 * start-up region goes on for as long as the samples after it stay in the GPU's runtime, and takes
 * over their time. Returns whether it took this one.
 */
static bool extend_gpu_startup(struct timeline *timeline, const struct sample *sample)
{
	uint64_t weight = weights_total(&sample->weights);

	if (!is_off(timeline) && is_in_gpu_runtime(timeline->conversion->trace, sample->context)) {
		advance(timeline, timeline->now + weight);
		return true;
	}
	/* Running that no tick saw is put where the thread last ran, before the call. */
	if (is_off(timeline) || timeline->delayed.count ||
	    sample->weights.cpu + sample->weights.blocked >
	            timeline->conversion->trace->sample_period)
		end_gpu_startup(timeline);
	return false;
}

static void take_sample(struct timeline *timeline, const struct spool_sample *record)
{
	struct sample sample = {
		.time = record->time,
		.context = sites_sample(timeline->conversion->sites, record->path,
		                        is_detached(timeline)),
		.idle = record->idle,
		.side = record->side ?: timeline->usual_side,
		.weights = record->weights,
	};
	struct sample sleep = { sample.time,
		                sample.context,
		                true,
		                sample.side,
		                { .blocked = sample.weights.blocked } };

	apply_switches(timeline, record->time);
	if (timeline->starting_gpu && extend_gpu_startup(timeline, &sample))
		return;
	if (timeline->use != THREAD_LIBRARY_POOL || !sample.weights.blocked) {
		write_sample(timeline, sample);
		return;
	}
	sample.weights.blocked = 0;
	if (weights_total(&sample.weights))
		write_sample(timeline, sample);
	write_sample(timeline, sleep);
}

static const struct spool_sample *next_watched(const struct timeline *timeline)
{
	return timeline->next_watched < timeline->thread->watched.count
	               ? &timeline->thread->watched.items[timeline->next_watched]
	               : NULL;
}

/* Takes the watcher's samples up to the time, or else those before the sequence number. */
static void take_watched(struct timeline *timeline, uint64_t until, uint32_t sequence)
{
	const struct spool_sample *sample;

	while ((sample = next_watched(timeline)) &&
	       (sample->time <= until || sample->sequence < sequence)) {
		timeline->next_watched++;
		take_sample(timeline, sample);
	}
}

static inline void catch_up(struct timeline *timeline, uint64_t time)
{
	const struct spool_sample *watched = next_watched(timeline);

	/* The tests spare the calls, as nearly always nothing lies between two events. */
	if (watched && watched->time <= time)
		take_watched(timeline, time, 0);
	end_gpu_startup(timeline);
	if (timeline->next_switch < timeline->conversion->switches.count)
		apply_switches(timeline, time);
	advance(timeline, time);
}

static void enter(struct timeline *timeline, const struct spool_enter *record)
{
	struct conversion *conversion = timeline->conversion;
	struct open_region *region, *outer;

	if (timeline->open.count == NESTING_MAX) {
		timeline->too_deep++;
		return;
	}
	catch_up(timeline, record->time);
	vec_extend(&timeline->open, timeline->open.count + 1);
	region = vec_last(&timeline->open);
	outer = timeline->open.count > 1 ? region - 1 : NULL;
	region->id = record->head.id;
	region->begin = timeline->now;
	region->context = sites_entry(conversion->sites, record,
	                              outer ? outer->context : TRACE_NONE, is_detached(timeline));
	region->clocked = false;
	region->attributes.present = 0;
	if (region->context == TRACE_NONE)
		return;
	spool_attributes(&record->head, record->attributes, &region->attributes);
	if (region->attributes.present)
		sites_attributes(conversion->sites, &region->attributes);
	if (is_off(timeline))
		region->attributes.present = 0;
	else
		write_enter(timeline, region->context, &region->attributes);
	if (outer && !attribute_has(&region->attributes, ATTR_QUEUE) &&
	    attribute_has(&outer->attributes, ATTR_QUEUE))
		attribute_set(&region->attributes, ATTR_QUEUE,
		              outer->attributes.values[ATTR_QUEUE]);
	region->clocked = is_clocked(conversion->trace, region->context);
	timeline->clocked_count += region->clocked;
	if (role_of(conversion->trace, region->context) == REGION_HOST_COMPUTE &&
	    conversion->spool->header.version > 1)
		timeline->usual_side = SIDE_OUTSIDE;
	timeline->last_sample.weights = (struct weights){ 0 };
}

static void close_innermost(struct timeline *timeline, const struct attributes *attributes)
{
	struct open_region *region = &timeline->open.items[--timeline->open.count];

	if (region->context == TRACE_NONE)
		return;
	if (!is_off(timeline))
		archive_sink.leave(timeline->conversion->writer, timeline->now, attributes);
	if (attributes)
		attributes_add(&region->attributes, attributes);
	if (attribute_has(&region->attributes, ATTR_CORRELATION))
		gpu_caused(timeline->conversion->gpu, timeline->now, region->context,
		           &region->attributes);
	timeline->clocked_count -= region->clocked;
	if (region->clocked && !timeline->clocked_count) {
		if (is_main(timeline))
			gpu_host_was_in(timeline->conversion->gpu, region->begin, timeline->now,
			                region->context);
		write_delayed_samples(timeline);
	}
}

/* After a loss the region may not be the innermost one, or not be open at all. */
static void leave(struct timeline *timeline, const struct spool_leave *record)
{
	size_t depth = timeline->open.count - timeline->starting_gpu;
	struct attributes attributes;

	if (timeline->too_deep) {
		timeline->too_deep--;
		return;
	}
	while (depth && timeline->open.items[depth - 1].id != record->head.id)
		depth--;
	if (!depth)
		return;
	catch_up(timeline, record->time);
	while (timeline->open.count > depth)
		close_innermost(timeline, NULL);
	timeline->starting_gpu =
		timeline->clocked_count == 1 && vec_last(&timeline->open)->clocked &&
		role_of(timeline->conversion->trace, vec_last(&timeline->open)->context) ==
			REGION_GPU_STARTUP;
	if (timeline->starting_gpu)
		return;
	spool_attributes(&record->head, record->attributes, &attributes);
	if (attributes.present)
		sites_attributes(timeline->conversion->sites, &attributes);
	close_innermost(timeline, attributes.present ? &attributes : NULL);
}

static bool names_communicator(enum message_kind kind)
{
	return kind == MESSAGE_SEND || kind == MESSAGE_RECEIVE || kind == MESSAGE_ISEND ||
	       kind == MESSAGE_IRECEIVE || kind == MESSAGE_COLLECTIVE_END ||
	       kind == MESSAGE_ICOLLECTIVE_COMPLETE;
}

static void take_message(struct timeline *timeline, const struct spool_message *record)
{
	struct conversion *conversion = timeline->conversion;
	struct message message = record->message;

	catch_up(timeline, record->time);
	if (is_off(timeline) || !timeline->open.count)
		return;
	message.communicator = map_get(&conversion->communicators, message.communicator);
	if (message.communicator == MAP_ABSENT && names_communicator(message.kind))
		conversion->trace->lost_events++;
	else
		archive_sink.message(conversion->writer, timeline->now, &message);
}

/* A thread that was asleep when it was last seen, and never ended, is still there. */
static void cover_gap(struct timeline *timeline)
{
	const struct sample *last = &timeline->last_sample;
	uint64_t length = timeline->uncovered - timeline->sampled;
	struct sample gap;

	if (timeline->uncovered < timeline->sampled + GAP_MIN_NS)
		return;
	if (!timeline->thread->ended && last->weights.blocked > last->weights.cpu) {
		gap = *last;
		gap.weights =
			(struct weights){ .blocked = MIN(length, timeline->now - last->time) };
		length -= gap.weights.blocked;
		write_sample(timeline, gap);
	}
	if (length < GAP_MIN_NS)
		return;
	gap = (struct sample){ .context = sites_sample(timeline->conversion->sites, 0, false) };
	if (timeline->use == THREAD_PROGRAM)
		gap.weights.cpu = length;
	else
		gap.weights.blocked = length;
	gap.idle = timeline->use == THREAD_LIBRARY_POOL;
	write_sample(timeline, gap);
}

static void begin(struct timeline *timeline)
{
	const struct conversion *conversion = timeline->conversion;

	timeline->now = timeline->thread->begin;
	while (timeline->next_switch < conversion->switches.count &&
	       conversion->switches.items[timeline->next_switch] <= timeline->now)
		timeline->next_switch++;
	if (!is_off(timeline))
		archive_sink.recording(conversion->writer, timeline->now, true);
}

static void finish(struct timeline *timeline)
{
	take_watched(timeline, UINT64_MAX, 0);
	catch_up(timeline, timeline->thread->end);
	while (timeline->open.count)
		close_innermost(timeline, NULL);
	cover_gap(timeline);
	if (is_main(timeline))
		device_memory_write_holdings(timeline->conversion, timeline->now);
	if (is_off(timeline))
		archive_sink.recording(timeline->conversion->writer, timeline->now, false);
}

void timeline_write(struct conversion *conversion, const struct spool_thread *thread,
                    enum thread_use use)
{
	struct timeline timeline = { .conversion = conversion, .thread = thread, .use = use };
	const uint32_t types = SPOOL_TYPE_BIT(SPOOL_SAMPLE) | SPOOL_TYPE_BIT(SPOOL_ENTER) |
	                       SPOOL_TYPE_BIT(SPOOL_LEAVE) | SPOOL_TYPE_BIT(SPOOL_MESSAGE);
	const void *record;

	begin(&timeline);
	spool_each (record, conversion->spool, thread->id, types) {
		const struct spool_record *head = record;
		const struct spool_sample *sample = record;

		if (head->type == SPOOL_ENTER) {
			enter(&timeline, record);
		} else if (head->type == SPOOL_LEAVE) {
			leave(&timeline, record);
		} else if (head->type == SPOOL_MESSAGE) {
			take_message(&timeline, record);
		} else if (head->id == thread->id && !thread->pooled_cpu) {
			take_watched(&timeline, 0, sample->sequence);
			take_sample(&timeline, sample);
		}
	}
	finish(&timeline);
	vec_free(&timeline.open);
	vec_free(&timeline.delayed);
}
