/* Takes a decoder's processes, threads, streams and events, and queues the events for sorting. */
#include "formats/base/order.h"
#include "formats/import/importer.h"

static const struct lifetime no_life = { UINT64_MAX, 0 };

/* At one time, what ends a call comes before the next call, and what starts one after it. */
#define BEFORE_SPANS 0
#define AFTER_SPANS UINT64_MAX

struct importer *importer_new(bool has_contexts)
{
	struct importer *importer = mem_zeroed(1, sizeof(*importer));
	struct trace *trace = importer->trace = importer->unifier.trace = trace_new();

	trace->has_contexts = has_contexts;
	trace->capabilities = TELLS_THREADS | TELLS_ORDER;
	importer->store.origin = UINT64_MAX;
	importer->store.fd = -1;
	vec_push(&importer->sets, 0);
	/* The first context is IMPORT_UNKNOWN_CALLERS. */
	context_below(importer, TRACE_NONE,
	              import_region(importer, (struct region){ "[callers]", .role = REGION_TOOL }));
	importer->contexts.items[IMPORT_UNKNOWN_CALLERS].is_partial = true;
	return importer;
}

struct trace *importer_trace(const struct importer *importer)
{
	return importer->trace;
}

void import_begin_file(struct importer *importer, const char *path)
{
	vec_push(&importer->files,
	         (struct imported_file){ trace_text(importer->trace, path), no_life });
	importer->clock = 0;
	map_free(&importer->process_ids);
}

void import_set_clock(struct importer *importer, int64_t offset)
{
	importer->clock = offset;
}

void import_lose(struct importer *importer, uint64_t count)
{
	importer->trace->lost_events += count;
}

void import_repair(struct importer *importer, enum repair repair)
{
	importer->repairs[repair]++;
}

uint32_t import_process(struct importer *importer, uint64_t pid)
{
	const char *none = importer->trace->strings.texts.items[0];

	return map_index(
		&importer->process_ids, pid, &importer->processes,
		(struct imported_process){ .process = { TRACE_NONE, (uint32_t)pid, none, none },
	                                   .file = importer->files.count - 1 });
}

struct process *import_process_at(struct importer *importer, uint32_t process)
{
	return &importer->processes.items[process].process;
}

struct process *import_process_in_file(struct importer *importer, uint32_t nth)
{
	size_t count = importer->process_ids.count;

	return nth < count ? import_process_at(importer, importer->processes.count - count + nth)
	                   : NULL;
}

uint32_t import_thread(struct importer *importer, uint32_t process, uint64_t tid)
{
	return map_index(
		&importer->thread_ids, hash_more(process, tid), &importer->threads,
		(struct imported_thread){ .process = process, .tid = tid, .life = no_life });
}

uint32_t import_thread_process(const struct importer *importer, uint32_t thread)
{
	return importer->threads.items[thread].process;
}

void import_name_thread(struct importer *importer, uint32_t thread, const char *name)
{
	importer->threads.items[thread].name = trace_text(importer->trace, name);
}

uint32_t import_stream(struct importer *importer, uint32_t process, uint32_t device,
                       uint64_t stream, const char *name)
{
	return map_index(&importer->stream_ids, hash_more(map_key(process, device), stream),
	                 &importer->streams,
	                 (struct imported_stream){ process,
	                                           device,
	                                           stream,
	                                           name ? trace_text(importer->trace, name) : NULL,
	                                           { 0 } });
}

void import_name_device(struct importer *importer, uint32_t device, const char *name)
{
	map_put(&importer->device_names, map_key(importer->files.count - 1, device),
	        pool_id(&importer->trace->strings, name));
}

static void widen(struct lifetime *life, struct lifetime part)
{
	life->begin = MIN(life->begin, part.begin);
	life->end = MAX(life->end, part.end);
}

/* The importer's form of a time, or 0 if no clock could have shown it. */
static uint64_t biased(const struct importer *importer, int64_t time)
{
	if (__builtin_add_overflow(time, importer->clock, &time) || time <= -(int64_t)TIME_BIAS ||
	    time >= (int64_t)TIME_BIAS)
		return 0;
	return (uint64_t)time + TIME_BIAS;
}

void import_start_at(struct importer *importer, int64_t time)
{
	uint64_t start = biased(importer, time);

	if (start)
		importer->store.origin = MIN(importer->store.origin, start);
}

/* Makes the times part of the run, and of the thread if there is one. False if they are absurd. */
static bool take_times(struct importer *importer, uint32_t thread, int64_t begin, int64_t end,
                       struct lifetime *times)
{
	*times = (struct lifetime){ biased(importer, begin), biased(importer, end) };
	if (!times->begin || times->end < times->begin) {
		import_lose(importer, 1);
		return false;
	}
	importer->store.origin = MIN(importer->store.origin, times->begin);
	if (thread != TRACE_NONE)
		widen(&importer->threads.items[thread].life, *times);
	widen(&vec_last(&importer->files)->life, *times);
	return true;
}

/* Records that are otherwise equal keep the order in which they came. */
static uint64_t last_key(struct importer *importer, unsigned kind)
{
	return importer->serial++ << 24 | kind;
}

static void note_measure(struct importer *importer, const struct host_span *span)
{
	struct imported_thread *thread = &importer->threads.items[span->thread];
	struct measure_state *measures = importer->trace->measures;
	enum region_role role = draft_region(importer, span->region)->role;

	thread->has_spans = true;
	importer->processes.items[thread->process].has_calls |= role_runtime(role) == RUNTIME_GPU;
	importer->processes.items[thread->process].uses_mpi |= role == REGION_MPI_CALL;
	measures[MEASURE_MPI].measured |= role == REGION_MPI_CALL;
	measures[MEASURE_DIRECTIVES].measured |= role_is(role, IS_OFFLOAD);
}

void import_span(struct importer *importer, const struct host_span *span)
{
	bool is_open = span->end == IMPORT_OPEN_END;
	struct lifetime times;

	if (!take_times(importer, span->thread, span->begin, is_open ? span->begin : span->end,
	                &times))
		return;
	if (is_open)
		import_repair(importer, REPAIR_LEFT_OPEN);
	note_measure(importer, span);
	sort_queue_add(&importer->spans,
	               &(struct sort_record){
			       { span->thread, times.begin, ~(is_open ? 2 * TIME_BIAS : times.end),
	                         (uint64_t)span->order << 24 | RECORD_SPAN },
			       { map_key(span->caller, span->region), span->correlation,
	                         span->details.set, span->details.size } });
}

void import_flow(struct importer *importer, uint32_t thread, int64_t time, uint64_t flow)
{
	uint64_t at = biased(importer, time);

	importer->has_flows = true;
	if (at)
		sort_queue_add(&importer->spans,
		               &(struct sort_record){
				       { thread, at, AFTER_SPANS, last_key(importer, RECORD_FLOW) },
				       { flow } });
}

void import_message(struct importer *importer, uint32_t thread, int64_t time,
                    const struct message *message)
{
	enum message_kind kind = message->kind;
	bool starts = kind == MESSAGE_SEND || kind == MESSAGE_ISEND ||
	              kind == MESSAGE_IRECEIVE_POSTED || kind == MESSAGE_COLLECTIVE_BEGIN ||
	              kind == MESSAGE_ICOLLECTIVE_POSTED;
	struct lifetime times;

	if (!take_times(importer, thread, time, time, &times))
		return;
	importer->threads.items[thread].has_spans = true;
	sort_queue_add(
		&importer->spans,
		&(struct sort_record){ { thread, times.begin, starts ? AFTER_SPANS : BEFORE_SPANS,
	                                 last_key(importer, message->operation << 16 | kind << 8 |
	                                                            RECORD_MESSAGE) },
	                               { map_key(message->communicator, message->peer),
	                                 map_key(message->request, message->tag), message->bytes,
	                                 message->bytes_received } });
}

struct message message_of_words(const uint64_t words[STORED_WORDS])
{
	return (struct message){ .kind = (uint8_t)(words[4] >> 8),
		                 .operation = (uint8_t)(words[4] >> 16),
		                 .communicator = words[0] >> 32,
		                 .peer = (uint32_t)words[0],
		                 .request = words[1] >> 32,
		                 .tag = (uint32_t)words[1],
		                 .bytes = words[2],
		                 .bytes_received = words[3] };
}

void import_metric(struct importer *importer, uint32_t process, int64_t time, const char *name,
                   double value)
{
	struct trace *trace = importer->trace;
	uint32_t thread = import_thread(importer, process, UINT64_MAX);
	struct metric metric = { trace_text(trace, name), trace_text(trace, ""), false };
	struct sort_record record = { { thread, 0, AFTER_SPANS, last_key(importer, RECORD_METRIC) },
		                      { unify_metric(&importer->unifier, &metric) } };
	struct lifetime times;

	if (!take_times(importer, thread, time, time, &times))
		return;
	importer->threads.items[thread].is_metric = true;
	record.key[1] = times.begin;
	memcpy(&record.value[1], &value, sizeof(value));
	sort_queue_add(&importer->spans, &record);
}

void import_sample(struct importer *importer, uint32_t thread, int64_t time, uint32_t context,
                   uint64_t period)
{
	struct lifetime times;

	if (!take_times(importer, thread, time - (int64_t)period, time, &times))
		return;
	importer->sample_count++;
	importer->threads.items[thread].has_samples = true;
	importer->threads.items[thread].has_periods |= period > 0;
	sort_queue_add(
		&importer->samples,
		&(struct sort_record){ { thread, times.end, RECORD_SAMPLE, last_key(importer, 0) },
	                               { context, period } });
}

void import_stay(struct importer *importer, uint32_t thread, int64_t begin, int64_t end,
                 uint32_t context)
{
	struct lifetime times;

	if (take_times(importer, thread, begin, end, &times))
		sort_queue_add(
			&importer->samples,
			&(struct sort_record){ { thread, times.begin, RECORD_STAY, ~times.end },
		                               { context, times.end } });
}

void import_switch(struct importer *importer, uint32_t thread, int64_t time, bool runs)
{
	struct lifetime times;

	if (!take_times(importer, thread, time, time, &times))
		return;
	importer->trace->measures[MEASURE_STATES].measured = true;
	importer->trace->lacks |= LACKS_PREEMPTION;
	sort_queue_add(
		&importer->samples,
		&(struct sort_record){
			{ thread, times.begin, RECORD_SWITCH, last_key(importer, 0) }, { runs } });
}

void import_work(struct importer *importer, const struct gpu_span *work)
{
	struct lifetime times;

	if (!take_times(importer, TRACE_NONE, work->begin, work->end, &times))
		return;
	importer->trace->measures[MEASURE_GPU].measured = true;
	sort_queue_add(&importer->work,
	               &(struct sort_record){ { importer->streams.items[work->stream].process,
	                                        work->correlation, times.begin, times.end },
	                                      { work->stream, work->region, work->details.set,
	                                        work->details.size } });
}
