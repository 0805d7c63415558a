/* Runs the importer's steps, and then reads its store as the events of a trace. */
#include <inttypes.h>

#include "formats/base/files.h"
#include "formats/import/callers.h"

/* Clocks that show a later time than this, in 2001, count from 1970. */
#define EARLIEST_DATE UINT64_C(1000000000000000000)

static void warn_of_distant_files(struct importer *importer)
{
	const struct imported_file *first = importer->files.items;

	vec_each (file, &importer->files) {
		if (file != first &&
		    (file->life.begin > first->life.end || file->life.end < first->life.begin)) {
			trace_warn(importer->trace,
			           "%s and %s are shown as one run, although their times do not "
			           "overlap. To compare two runs, use accreport diff.",
			           first->path, file->path);
			return;
		}
	}
}

static void warn_of_absent_ranks(struct trace *trace)
{
	size_t world = trace->communicators.count ? trace->communicators.items[0].members.count : 0;
	size_t present = 0;

	vec_each (process, &trace->processes)
		present += process->rank < world &&
		           (process == trace->processes.items || process[-1].rank != process->rank);
	if (present == world)
		return;
	trace->lacks |= LACKS_RANKS;
	trace_warn(trace,
	           "The files hold only %zu of the run's %zu ranks, so the waits in MPI are n/a. "
	           "Name the files of all ranks together, or their folder.",
	           present, world);
}

static void warn_of_pathless_calls(const struct importer *importer)
{
	struct trace *trace = importer->trace;
	uint64_t count = importer->pathless_calls;

	if (!count)
		return;
	trace_warn(trace, "The file does not say which routine made %" PRIu64 " call%s. %s%s",
	           count, count == 1 ? "" : "s",
	           importer->sample_count
	                   ? "Samples decide where they can, and the rest is " UNATTRIBUTED_NAME "."
	                   : "Those are " UNATTRIBUTED_NAME ".",
	           trace_has_role(trace, REGION_KERNEL)
	                   ? " A kernel goes by its name. For CUDA's calls, "
	                     "nsys profile --cudabacktrace=all stores the routine."
	                   : "");
}

/* Launches that are captured into a graph have no kernels of their own. */
static bool captures_graphs(const struct trace *trace)
{
	vec_each (region, &trace->regions)
		if (region->role == REGION_GPU_API && strstr(region->name, "BeginCapture"))
			return true;
	return false;
}

/* A tool may have traced a GPU's calls and failed to trace its work, or have taken no samples. */
static void note_what_is_absent(struct importer *importer)
{
	struct trace *trace = importer->trace;
	uint64_t count = captures_graphs(trace) ? 0 : importer->fruitless_launches;

	if (count) {
		trace->measures[MEASURE_GPU].measured &= importer->streams.count > 0;
		trace_warn(trace,
		           "The file has no kernel for %" PRIu64
		           " launch%s, which failed or which the tool missed.",
		           count, count == 1 ? "" : "es");
	}
	if (trace->has_contexts && !importer->sample_count && trace->duration) {
		trace->lacks |= LACKS_SAMPLES;
		trace_warn(trace, "The file has no samples, so the host's time between calls "
		                  "is " UNATTRIBUTED_NAME " and CPU time is n/a.");
	}
}

static void describe_run(struct importer *importer)
{
	struct trace *trace = importer->trace;
	uint64_t start = importer->store.origin;

	if (!*trace->program && trace->processes.count)
		trace->program = trace->processes.items[0].name;
	if (start > TIME_BIAS + EARLIEST_DATE && start != UINT64_MAX)
		trace->epoch = start - TIME_BIAS;
	if (importer->sample_count) {
		trace->capabilities |= TELLS_RUNTIME_FRAMES;
		trace_set_fact(trace, "samples", "%" PRIu64, importer->sample_count);
	}
	if (importer->files.count > 1)
		trace_set_fact(trace, "files", "%zu", importer->files.count);
	note_what_is_absent(importer);
	warn_of_pathless_calls(importer);
	if (trace->lost_events) {
		trace->complete = false;
		trace_warn(trace,
		           "Left out records that are damaged or beyond a limit: %" PRIu64 ".",
		           trace->lost_events);
	}
	trace_warn_of_repairs(trace, importer->repairs);
	warn_of_distant_files(importer);
	warn_of_absent_ranks(trace);
}

static void free_drafts(struct importer *importer)
{
	vec_each (stream, &importer->streams)
		vec_free(&stream->lanes);
	unifier_free(&importer->unifier);
	vec_free(&importer->files);
	vec_free(&importer->processes);
	vec_free(&importer->threads);
	vec_free(&importer->streams);
	vec_free(&importer->regions);
	vec_free(&importer->contexts);
	vec_free(&importer->sightings);
	map_free(&importer->process_ids);
	map_free(&importer->thread_ids);
	map_free(&importer->stream_ids);
	map_free(&importer->device_names);
	map_free(&importer->named_routines);
	map_free(&importer->sighting_ids);
	map_free(&importer->grafts);
	map_free(&importer->set_ids);
	sort_queue_close(&importer->spans, NULL);
	sort_queue_close(&importer->samples, NULL);
	sort_queue_close(&importer->work, NULL);
}

int importer_finish(struct importer *importer, struct error *error)
{
	threads_write(importer);
	if (sort_queue_close(&importer->spans, error) ||
	    sort_queue_close(&importer->samples, error) || streams_write(importer, error) ||
	    sort_queue_close(&importer->work, error))
		return -1;
	if (store_flush(&importer->store))
		return scratch_error(importer->store.failure, error);
	routines_join(importer);
	callers_settle(importer);
	if (locations_define(importer, error))
		return -1;
	describe_run(importer);
	free_drafts(importer);
	return 0;
}

void importer_free(struct importer *importer)
{
	if (!importer)
		return;
	free_drafts(importer);
	store_close(&importer->store);
	vec_free(&importer->sets);
	vec_free(&importer->extents);
	free(importer->final_contexts);
	trace_free(importer->trace);
	free(importer);
}

struct delivery {
	const struct importer *importer;
	struct event_sink sink;
	void *user;
	size_t depth;
};

static void deliver_entry(struct delivery *delivery, const struct stored_event *event)
{
	const struct importer *importer = delivery->importer;
	const uint64_t *words = event->words;
	uint32_t context = importer->final_contexts[words[0]];
	struct attributes attributes;

	details_expand(importer, (struct details){ words[1], words[2] }, &attributes);
	if (words[3])
		attribute_set(&attributes, ATTR_CORRELATION, words[3]);
	if (words[4])
		attribute_set(&attributes, ATTR_CAUSE, words[4] - 1);
	if (attribute_has(&attributes, ATTR_CAUSE))
		attributes.values[ATTR_CAUSE] =
			importer->final_contexts[attributes.values[ATTR_CAUSE]];
	if (event->kind == STORED_RESUME)
		attribute_set(&attributes, ATTR_REPEAT, 0);
	delivery->depth++;
	delivery->sink.enter(delivery->user,
	                     &(struct entry){ event->time,
	                                      importer->trace->contexts.items[context].region,
	                                      importer->trace->has_contexts ? context : TRACE_NONE,
	                                      attributes.present ? &attributes : NULL, false });
}

static void deliver(void *user, const struct stored_event *event)
{
	struct delivery *delivery = user;
	const uint64_t *words = event->words;
	struct message message;
	double value;

	switch (event->kind) {
	case STORED_ENTER:
	case STORED_RESUME:
		deliver_entry(delivery, event);
		break;
	case STORED_LEAVE:
		delivery->depth--;
		delivery->sink.leave(delivery->user, event->time, NULL);
		break;
	case STORED_SAMPLE:
		delivery->sink.sample(
			delivery->user,
			&(struct sample){ .time = event->time,
		                          .context = delivery->importer->final_contexts[words[0]],
		                          .idle = words[3],
		                          .weights = { words[1], words[2], 0 } });
		break;
	case STORED_MESSAGE:
		message = message_of_words(words);
		delivery->sink.message(delivery->user, event->time, &message);
		break;
	case STORED_METRIC:
		memcpy(&value, &words[1], sizeof(value));
		delivery->sink.metric(delivery->user, event->time, words[0], value);
	}
}

void importer_read_location(const struct importer *importer, uint32_t location,
                            const struct event_sink *sink, void *user,
                            const struct read_monitor *monitor, struct location_outcome *outcome)
{
	struct delivery delivery = { importer, *sink, user, 0 };

	event_sink_complete(&delivery.sink);
	store_read(&importer->store, importer->extents.items[location], deliver, &delivery, monitor,
	           outcome);
	for (; delivery.depth; delivery.depth--)
		delivery.sink.leave(user, outcome->last_time, NULL);
}

uint64_t importer_location_bytes(const struct importer *importer, uint32_t location)
{
	return importer->extents.items[location].bytes;
}
