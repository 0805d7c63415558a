/*
 * Turns each thread's spans, sorted by their starts, into entries and leaves that nest. A range may
 * overlap anything, so it gives way: it is left and entered again around the other's edge. Of two
 * other spans that overlap, which only rounded clocks cause, the one that loses less is cut.
 */
#include "formats/base/order.h"
#include "formats/import/callers.h"
#include "formats/import/host_time.h"
#include "formats/names/printed.h"

/* As in a recording. It bounds the work of giving way. */
enum { OPEN_RANGES_MAX = 128, ROUNDING = 1000 };

struct open_span {
	uint64_t begin, end;
	uint64_t earliest_end; /* of this span and of those around it */
	uint64_t correlation;  /* as the tool gave it */
	uint32_t region;
	struct cause cause; /* its context, and what it passes on to GPU work */
	bool is_range, in_call;
};

struct walk {
	struct importer *importer;
	uint32_t thread, process;
	struct host_time time;
	VEC(struct open_span) stack;
	VEC(struct open_span) suspended; /* ranges that give way, innermost first */
	size_t ranges;
	struct map kernel_names;
};

static const struct open_span *innermost(const struct walk *walk)
{
	return walk->stack.count ? vec_last(&walk->stack) : NULL;
}

/* The same, passing over ranges. */
static struct open_span *enclosing(const struct walk *walk)
{
	size_t depth = walk->stack.count;

	while (depth && walk->stack.items[depth - 1].is_range)
		depth--;
	return depth ? &walk->stack.items[depth - 1] : NULL;
}

static void advance(struct walk *walk, uint64_t time)
{
	if (walk->importer->trace->has_contexts && !(innermost(walk) && innermost(walk)->in_call))
		host_time_advance(&walk->time, time);
}

static void push(struct walk *walk, struct open_span span, const struct stored_event *entry)
{
	const struct open_span *outer = innermost(walk);

	span.earliest_end = outer ? MIN(outer->earliest_end, span.end) : span.end;
	span.in_call = (span.in_call && !span.is_range) || (outer && outer->in_call);
	walk->ranges += span.is_range;
	vec_push(&walk->stack, span);
	store_add(&walk->importer->store, entry);
}

static void pop(struct walk *walk, uint64_t time)
{
	walk->ranges -= walk->stack.items[--walk->stack.count].is_range;
	store_add(&walk->importer->store, &(struct stored_event){ STORED_LEAVE, time, { 0 } });
}

static void suspend_down_to(struct walk *walk, size_t depth, uint64_t time)
{
	while (walk->stack.count > depth) {
		vec_push(&walk->suspended, *vec_last(&walk->stack));
		pop(walk, time);
	}
}

static void resume(struct walk *walk, uint64_t time)
{
	for (; walk->suspended.count; walk->suspended.count--) {
		const struct open_span *range = vec_last(&walk->suspended);

		push(walk, *range,
		     &(struct stored_event){ STORED_RESUME, time, { range->cause.context } });
	}
}

static void close_span(struct walk *walk, const struct open_span *span, uint64_t time)
{
	advance(walk, time);
	suspend_down_to(walk, span - walk->stack.items + 1, time);
	pop(walk, time);
	resume(walk, time);
}

static void close_before(struct walk *walk, uint64_t time)
{
	while (walk->stack.count && innermost(walk)->earliest_end < time) {
		const struct open_span *span = innermost(walk);

		while (span->end != innermost(walk)->earliest_end)
			span--;
		close_span(walk, span, span->end);
	}
}

/* Makes room for a span that is no range. */
static void make_way(struct walk *walk, struct open_span *span)
{
	size_t depth;

	for (const struct open_span *outer; (outer = enclosing(walk)) && outer->end < span->end;) {
		uint64_t overlap = outer->end - span->begin, excess = span->end - outer->end;

		if (MIN(overlap, excess) > ROUNDING)
			import_repair(walk->importer, REPAIR_OVERLAP);
		if (overlap < excess)
			close_span(walk, outer, span->begin);
		else
			span->end = outer->end;
	}
	advance(walk, span->begin);
	for (depth = walk->stack.count;
	     depth && walk->stack.items[depth - 1].earliest_end < span->end;)
		depth--;
	suspend_down_to(walk, depth, span->begin);
}

/* Nsight Systems lists a call once for each request, and again where it took its call path. */
static bool repeats_call(const struct walk *walk, const struct open_span *span)
{
	const struct open_span *outer = enclosing(walk);

	return walk->importer->trace->has_contexts && outer && outer->region == span->region &&
	       (span->correlation ? span->correlation == outer->correlation
	                          : span->begin == outer->begin && span->end == outer->end);
}

static uint64_t name_key(const char *name, const char *scope)
{
	return hash_more((uintptr_t)name, *scope ? (uintptr_t)scope : 0);
}

static void list_kernel_names(struct walk *walk)
{
	struct trace *trace = walk->importer->trace;

	vec_each (region, &trace->regions) {
		struct source_name name;

		if (region->role != REGION_KERNEL)
			continue;
		name = printed_name(&trace->strings, region->symbol);
		map_put(&walk->kernel_names, name_key(name.name, name.scope), true);
	}
}

/* CUDA's compiler launches a kernel through a host function of the same name. */
static uint32_t without_stub(const struct walk *walk, uint32_t call, uint32_t caller)
{
	const struct importer *importer = walk->importer;
	const struct context *frame;
	const struct region *routine;

	if (caller == TRACE_NONE || !(draft_region(importer, call)->traits & TRAIT_LAUNCHES))
		return caller;
	frame = draft_context(importer, caller);
	routine = draft_region(importer, frame->region);
	if (map_get(&walk->kernel_names, name_key(routine->name, routine->scope)) == MAP_ABSENT)
		return caller;
	return user_routine_on(importer, frame->parent);
}

/* The path above a call that is in no other. `given` is what the file says, or TRACE_NONE. */
static uint32_t find_caller(struct walk *walk, const struct open_span *call, uint32_t given)
{
	struct importer *importer = walk->importer;
	uint32_t sampled = without_stub(walk, call->region,
	                                host_time_skip_call(&walk->time, call->end)),
		 caller;

	if (given != TRACE_NONE) {
		uint32_t region = draft_context(importer, given)->region;

		if (sampled != TRACE_NONE && importer->regions.items[region].is_named)
			callers_note(importer, walk->thread, region, sampled, call->begin);
		return callers_complete(importer, walk->thread, given, 0);
	}
	importer->pathless_calls += importer->regions.items[call->region].queues_work ||
	                            call_carries_data(draft_region(importer, call->region));
	if (sampled != TRACE_NONE)
		callers_note(importer, walk->thread, call->region, sampled, call->begin);
	else if (call_carries_data(draft_region(importer, call->region)))
		return IMPORT_UNKNOWN_CALLERS;
	caller = callers_latest(importer, walk->thread, call->region, 0);
	return caller == IMPORT_UNKNOWN_CALLERS
	               ? caller
	               : without_stub(walk, call->region, routine_on(importer, caller));
}

static void place(struct walk *walk, struct open_span *span, uint32_t caller)
{
	struct importer *importer = walk->importer;
	const struct open_span *outer = enclosing(walk);
	uint32_t parent = outer ? outer->cause.context : TRACE_NONE, region = span->region;

	if (!importer->trace->has_contexts) {
		span->cause.is_exact = routine_on(importer, parent) != TRACE_NONE;
	} else if (span->is_range) {
		parent = TRACE_NONE;
	} else if (outer) {
		span->cause.is_exact = outer->cause.is_exact;
		region = region_as_step(importer, region);
	} else {
		caller = without_stub(walk, region, user_routine_on(importer, caller));
		span->cause.is_exact = caller != TRACE_NONE;
		parent = find_caller(walk, span, caller);
	}
	span->cause.context = context_below(importer, parent, region);
	if (!span->cause.details.set && outer)
		span->cause.details = outer->cause.details;
}

static void take_span(struct walk *walk, const struct sort_record *record)
{
	struct importer *importer = walk->importer;
	uint32_t region = (uint32_t)record->value[0];
	enum region_role role = draft_region(importer, region)->role;
	struct open_span span = {
		.begin = record->key[1],
		.end = MIN(~record->key[2], importer->threads.items[walk->thread].life.end),
		.correlation = record->value[1],
		.region = region,
		.cause.correlation =
			importer->regions.items[region].queues_work ? record->value[1] : 0,
		.cause.details = { record->value[2], record->value[3] },
		.is_range = role == REGION_RANGE,
		.in_call = role_runtime(role) != RUNTIME_NONE,
	};

	if (repeats_call(walk, &span))
		return;
	close_before(walk, span.begin + 1);
	if (walk->stack.count >= IMPORT_DEPTH_MAX ||
	    (span.is_range && walk->ranges == OPEN_RANGES_MAX)) {
		import_lose(importer, 1);
		return;
	}
	if (span.is_range)
		advance(walk, span.begin);
	else
		make_way(walk, &span);
	place(walk, &span, record->value[0] >> 32);
	push(walk, span,
	     &(struct stored_event){ STORED_ENTER,
	                             span.begin,
	                             { span.cause.context, record->value[2], record->value[3],
	                               span.cause.correlation } });
	resume(walk, span.begin);
	if (span.cause.correlation)
		streams_add_cause(importer, walk->process, span.cause.correlation, &span.cause);
}

/* A flow may start in a call that the launching call made. Its bytes count for the first only. */
static void take_flow(struct walk *walk, uint64_t flow)
{
	struct open_span *call = enclosing(walk);

	for (size_t depth = walk->stack.count; depth-- && walk->stack.items[depth].in_call;) {
		if (walk->stack.items[depth].cause.correlation) {
			call = &walk->stack.items[depth];
			break;
		}
	}
	if (!call)
		return;
	streams_add_cause(walk->importer, walk->process, flow, &call->cause);
	call->cause.details.size = 0;
}

static void take_record(struct walk *walk, const struct sort_record *record)
{
	struct stored_event event = { .time = record->key[1] };
	uint8_t kind = record->key[3];

	if (kind == RECORD_SPAN) {
		take_span(walk, record);
		return;
	}
	close_before(walk, event.time);
	if (kind == RECORD_FLOW) {
		take_flow(walk, record->value[0]);
		return;
	}
	advance(walk, event.time);
	event.kind = kind == RECORD_MESSAGE ? STORED_MESSAGE : STORED_METRIC;
	memcpy(event.words, record->value, sizeof(record->value));
	event.words[4] = kind == RECORD_MESSAGE ? record->key[3] & 0xffff00 : 0;
	store_add(&walk->importer->store, &event);
}

/* A process's first thread has its pid for an id. Where none has, it is the earliest. */
static void find_main_threads(struct importer *importer)
{
	struct imported_thread **mains = mem_zeroed(importer->processes.count + 1, sizeof(*mains));

	vec_each (thread, &importer->threads) {
		struct imported_thread **first = &mains[thread->process];
		uint32_t pid = import_process_at(importer, thread->process)->pid;

		if (!thread->has_spans && !thread->has_samples)
			continue;
		if (!*first || thread->tid == pid ||
		    ((*first)->tid != pid && thread->life.begin < (*first)->life.begin))
			*first = thread;
	}
	vec_each (thread, &importer->threads)
		thread->is_main = mains[thread->process] == thread;
	free(mains);
}

void threads_write(struct importer *importer)
{
	struct walk walk = { .importer = importer, .time.importer = importer };
	const struct sort_record *record = sort_queue_next(&importer->spans);
	bool is_sampled = importer->trace->has_contexts;

	find_main_threads(importer);
	if (is_sampled)
		list_kernel_names(&walk);
	for (; walk.thread < importer->threads.count; walk.thread++) {
		struct imported_thread *thread = &importer->threads.items[walk.thread];

		walk.process = thread->process;
		if (is_sampled)
			host_time_begin(&walk.time, walk.thread);
		for (; record && record->key[0] == walk.thread;
		     record = sort_queue_next(&importer->spans))
			take_record(&walk, record);
		close_before(&walk, UINT64_MAX);
		if (is_sampled)
			host_time_end(&walk.time);
		thread->extent = store_end_location(&importer->store);
	}
	vec_free(&walk.stack);
	vec_free(&walk.suspended);
	map_free(&walk.kernel_names);
}
