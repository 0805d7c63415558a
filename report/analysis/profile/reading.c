#include "report/analysis/profile/reading.h"

#include <sys/param.h>

#include "report/analysis/profile/attribution.h"
#include "report/analysis/profile/sample_runs.h"
#include "report/analysis/profile/timed.h"

/* A region that is open. The first stands for the outside. */
struct frame {
	uint32_t path;
	uint32_t journal_path; /* equal throughout one runtime call, to keep the journal short */
	uint32_t directive;    /* the frame whose region time this is, or 0 */
	uint32_t timed;        /* the path of the innermost timed call, or PATH_ROOT */
	uint8_t kind;
	bool exact;   /* timed by its entry and leave, not by samples */
	bool opaque;  /* in a runtime call */
	bool startup; /* in [GPU start-up] */
	bool plain;   /* exact, with none of the bookkeeping that follows */
	bool in_body; /* of a data construct, whose region then stands aside; see is_in_data_body */
	bool untimed;
	uint64_t repeat;
	uint64_t begin, excluded_before; /* for its duration */
	uint64_t held;                   /* region time, if it is a directive */
};

struct reader {
	const struct trace *trace;
	struct reading *reading;
	struct tally *tally;
	struct frame *top;
	VEC(struct frame) stack; /* only its capacity is kept up */
	uint64_t now;
	uint64_t excluded; /* time so far in start-up or with recording off */
	bool started, paused, on_stream, journalling, counts_runs, is_first_thread;
	bool splits_data_regions;
	struct thread_tally thread;
	struct context_paths context_paths;
	struct sample_runs runs;
	bool has_timed_calls;
	uint32_t sampled_call, sampled_call_path; /* the last sample that fell in a timed call */
};

static enum region_role role_of(const struct reader *reader, uint32_t region)
{
	return reader->trace->regions.items[region].role;
}

static uint32_t path_of_context(struct reader *reader, uint32_t context)
{
	return context_paths_find(&reader->context_paths, reader->trace, reader->tally, context);
}

/* The frame that time and new regions belong to. */
static struct frame *frame_in_charge(const struct reader *reader)
{
	struct frame *frame = reader->top;

	while (frame->in_body)
		frame--;
	return frame;
}

/* A timed call's stretches cannot wait for the next sample, which may fall outside it. */
static uint64_t path_of_stretch(const struct reader *reader, const struct frame *top)
{
	if (top->exact)
		return top->journal_path;
	if (!top->timed)
		return UNCLAIMED;
	return reader->sampled_call == top->timed ? reader->sampled_call_path : top->timed;
}

static void advance_in_full(struct reader *reader, uint64_t time)
{
	const struct frame *top = frame_in_charge(reader);
	uint64_t passed = reader->started ? time - reader->now : 0;

	reader->started = true;
	if (reader->paused || top->startup)
		reader->excluded += passed;
	if (reader->paused || !passed)
		return;
	if (top->exact || top->timed)
		reader->tally->paths.items[top->exact ? top->path : top->timed].exact += passed;
	if (top->directive)
		reader->stack.items[top->directive].held += passed;
	if (reader->journalling && (top->exact || !reader->on_stream))
		journal_append(&reader->reading->journal,
		               (struct stretch){ reader->now, time, path_of_stretch(reader, top) });
}

/* Charges the time since the previous event to the innermost open region. */
static inline void advance(struct reader *reader, uint64_t time)
{
	if (reader->top->plain && !reader->paused)
		reader->tally->paths.items[reader->top->path].exact += time - reader->now;
	else
		advance_in_full(reader, time);
	reader->now = time;
}

static void absorb(struct reader *reader, const struct attributes *attributes)
{
	struct frame *top = reader->top;

	top->untimed |= attribute_or(attributes, ATTR_UNTIMED, 0) != 0;
	site_totals_absorb(&tally_site(reader->tally, top->path)->totals, attributes, top->repeat);
}

static uint32_t copy_detail(const struct attributes *attributes)
{
	union copy_detail detail = { .packed = 0 };

	detail.direction = attribute_or(attributes, ATTR_DIRECTION, 0);
	detail.origin = attribute_or(attributes, ATTR_COPY_ORIGIN, COPY_USER_DATA);
	detail.pageable = attribute_or(attributes, ATTR_PAGEABLE, 0);
	detail.variable_plus_1 = attribute_or(attributes, ATTR_VARIABLE, UINT64_MAX) + 1;
	return detail.packed;
}

static uint32_t path_of_entry(struct reader *reader, const struct entry *entry,
                              enum region_role role)
{
	const struct attributes *attributes = entry->attributes;
	uint32_t parent = reader->top->path;

	if (role_is(role, IS_GPU_WORK)) {
		if (attribute_has(attributes, ATTR_CAUSE))
			parent = path_of_context(reader, attributes->values[ATTR_CAUSE]);
		return tally_path(reader->tally, parent, entry->region,
		                  role == REGION_COPY ? copy_detail(attributes) : 0);
	}
	/* The outermost runtime call decides, whatever frames lie between it and a nested one. */
	if (entry->context == TRACE_NONE || reader->top->opaque)
		return tally_path(reader->tally, parent, entry->region, 0);
	return path_of_context(reader, entry->context);
}

static uint32_t directive_of_entry(const struct reader *reader, enum region_role role)
{
	uint32_t outer = frame_in_charge(reader)->directive;
	enum region_role outer_kind = reader->stack.items[outer].kind;

	if (reader->top->startup || role == REGION_GPU_STARTUP)
		return 0;
	if (role_is(role, IS_DIRECTIVE) &&
	    (!outer || (outer_kind == REGION_DATA_ENTER || role_is(outer_kind, HAS_HOST_BODY))))
		return reader->top - reader->stack.items + 1;
	return role == REGION_USER && outer_kind != REGION_HOST_COMPUTE ? 0 : outer;
}

static inline struct frame *next_frame(struct reader *reader)
{
	size_t depth = reader->top - reader->stack.items;

	if (depth + 2 > reader->stack.capacity) {
		vec_reserve(&reader->stack, depth + 2);
		reader->top = &reader->stack.items[depth];
	}
	return reader->top + 1;
}

static void enter_in_full(struct reader *reader, const struct entry *entry, enum region_role role)
{
	struct frame *frame = next_frame(reader), *outer = frame_in_charge(reader);
	bool in_same_call = outer->opaque && !role_is(role, IS_FRAME) && role != REGION_OMP_BODY &&
	                    role != REGION_GPU_STARTUP;

	frame->path = path_of_entry(reader, entry, role);
	frame->journal_path = in_same_call ? outer->journal_path : frame->path;
	frame->directive = directive_of_entry(reader, role);
	frame->kind = role;
	frame->opaque = outer->opaque || role_runtime(role) != RUNTIME_NONE;
	frame->startup = outer->startup || role == REGION_GPU_STARTUP;
	frame->exact = reader->on_stream ? role_is(role, IS_GPU_WORK)
	                                 : frame->opaque || entry->context == TRACE_NONE;
	frame->plain = frame->exact && !frame->directive && !frame->startup && !reader->journalling;
	frame->timed = role == REGION_TIMED_CALL && !frame->exact ? frame->path : outer->timed;
	reader->has_timed_calls |= frame->timed != PATH_ROOT;
	frame->in_body = frame->untimed = false;
	frame->repeat = attribute_or(entry->attributes, ATTR_REPEAT, 1);
	frame->begin = entry->time;
	frame->excluded_before = reader->excluded;
	frame->held = 0;
	/* In an Enter/Leave trace, other threads are idle outside their regions. */
	if (entry->context == TRACE_NONE && reader->is_first_thread)
		reader->stack.items[0].exact = true;
	reader->top = frame;
	if (entry->attributes && entry->attributes->present &&
	    role_is(role, IS_HOST_SITE | IS_GPU_WORK))
		absorb(reader, entry->attributes);
}

/* Only the time between two steps of its entry, or of its exit, is the construct's own. */
static void advance_in_data_region(struct reader *reader, const struct entry *entry)
{
	struct frame *top = reader->top;
	bool in_body = is_in_data_body(reader->trace, reader->tally->paths.items[top->path].region,
	                               entry->region);

	top->in_body |= in_body;
	advance(reader, entry->time);
	top->in_body = in_body;
}

static void on_enter(void *user, const struct entry *entry)
{
	struct reader *reader = user;
	enum region_role role = role_of(reader, entry->region);

	if (reader->top->kind == REGION_DATA_ENTER && reader->splits_data_regions &&
	    entry->context == TRACE_NONE)
		advance_in_data_region(reader, entry);
	else
		advance(reader, entry->time);
	if (role == REGION_USER && reader->top->plain && entry->context == TRACE_NONE &&
	    !entry->attributes && !reader->on_stream) {
		/* Most events of an instrumented program: one routine calls another. */
		struct frame *frame = next_frame(reader);

		*frame = *reader->top;
		frame->path = tally_path(reader->tally, frame->path, entry->region, 0);
		frame->kind = REGION_USER;
		frame->repeat = 1;
		reader->top = frame;
	} else {
		enter_in_full(reader, entry, role);
	}
	reader->tally->paths.items[reader->top->path].entries += reader->top->repeat;
	reader->thread.last_path = reader->top->path;
}

static uint64_t duration_of_top(const struct reader *reader)
{
	const struct frame *top = reader->top;

	if (top->directive == top - reader->stack.items)
		return top->held;
	return reader->now - top->begin -
	       (top->startup ? 0 : reader->excluded - top->excluded_before);
}

static void leave_site(struct reader *reader, const struct attributes *attributes)
{
	const struct frame *top = reader->top;
	struct site_totals *totals;

	if (attributes && attributes->present)
		absorb(reader, attributes);
	totals = &tally_site(reader->tally, top->path)->totals;
	if (top->untimed) {
		totals->count += top->repeat;
		totals->untimed += top->repeat;
	} else {
		site_totals_time(totals, duration_of_top(reader), top->repeat);
	}
}

static void on_leave(void *user, uint64_t time, const struct attributes *attributes)
{
	struct reader *reader = user;

	advance(reader, time);
	if (role_is(reader->top->kind, IS_HOST_SITE | IS_GPU_WORK))
		leave_site(reader, attributes);
	if (reader->top != reader->stack.items)
		reader->top--;
}

/* libgomp is both runtimes. In a host-fallback region its unnamed functions are no OpenMP wait. */
static uint32_t without_openmp_frames(const struct reader *reader, uint32_t path)
{
	const struct path *paths = reader->tally->paths.items;
	uint32_t kept = path;

	for (; path != PATH_ROOT && !role_is(role_of(reader, paths[path].region), IS_ROUTINE);
	     path = paths[path].parent)
		if (role_of(reader, paths[path].region) == REGION_OMP_FRAME)
			kept = paths[path].parent;
	return kept;
}

/* Samples that only square the accounts, after a region or at the end, are not where it was. */
static bool shows_whereabouts(const struct reader *reader, const struct sample *sample,
                              uint32_t path)
{
	return reader->thread.last_path == PATH_ROOT ||
	       (sample->time > reader->now && path != PATH_ROOT &&
	        role_of(reader, reader->tally->paths.items[path].region) != REGION_PSEUDO);
}

static void on_sample(void *user, const struct sample *sample)
{
	struct reader *reader = user;
	uint32_t path = path_of_context(reader, sample->context);
	uint64_t weight = weights_total(&sample->weights);
	struct weights *sum;

	if (reader->top->kind == REGION_HOST_COMPUTE)
		path = without_openmp_frames(reader, path);
	if (shows_whereabouts(reader, sample, path))
		reader->thread.last_path = path;
	if (reader->counts_runs)
		sample_runs_count(&reader->runs, reader->trace, reader->tally,
		                  sample->idle ? PATH_ROOT : path);
	if (!reader->started) {
		reader->now = sample->time - MIN(weight, sample->time);
		reader->started = true;
	}
	advance(reader, sample->time);
	if (reader->top->timed) {
		reader->sampled_call = reader->top->timed;
		reader->sampled_call_path = path;
	} else {
		journal_claim(&reader->reading->journal, sample->idle ? UNCLAIMED : path);
	}
	if (sample->idle) {
		reader->thread.idle += weight;
		return;
	}
	sum = &reader->tally->paths.items[path].sampled;
	sum->cpu += sample->weights.cpu;
	sum->blocked += sample->weights.blocked;
	sum->preempted += sample->weights.preempted;
}

static void on_message(void *user, uint64_t time, const struct message *message)
{
	struct reader *reader = user;

	requests_count(&reader->reading->requests, reader->top->path, message,
	               message->repeat ? message->repeat : reader->top->repeat);
}

static void on_calls(void *user, uint64_t time, uint32_t region, uint64_t count)
{
	struct reader *reader = user;
	uint32_t path = tally_path(reader->tally, PATH_ROOT, region, 0);

	reader->tally->paths.items[path].counted += count;
}

static void on_recording(void *user, uint64_t time, bool on)
{
	struct reader *reader = user;

	advance(reader, time);
	reader->paused = !on;
}

const struct event_sink reader_sink = {
	.enter = on_enter,
	.leave = on_leave,
	.sample = on_sample,
	.message = on_message,
	.calls = on_calls,
	.recording = on_recording,
};

struct reader *reader_begin(const struct trace *trace, const struct profile_request *request,
                            uint32_t location, struct overflow *overflow, struct reading *reading)
{
	const struct location *place = &trace->locations.items[location];
	struct reader *reader = mem_zeroed(1, sizeof(*reader));

	*reading = (struct reading){ .location = location, .tally = tally_new() };
	reading->requests.tally = reading->tally;
	reading->journal.overflow = overflow;
	*reader = (struct reader){
		.trace = trace,
		.reading = reading,
		.tally = reading->tally,
		.on_stream = place->kind == LOCATION_STREAM,
		.journalling = overflow && place->kind != LOCATION_HELPER_THREAD,
		.is_first_thread = place->kind == LOCATION_THREAD && place->number == 0,
		.counts_runs = request->elapsed,
		.splits_data_regions = !request->libraries,
		.thread.location = location,
	};
	vec_push(&reader->stack, (struct frame){ .path = PATH_ROOT, .repeat = 1 });
	reader->top = reader->stack.items;
	return reader;
}

static void conclude_thread(struct reader *reader, bool is_helper)
{
	reader->thread.last_time = reader->now;
	vec_each (path, &reader->tally->paths) {
		reader->thread.wall += path->exact + weights_total(&path->sampled);
		reader->thread.cpu += path->sampled.cpu;
		if (is_helper) {
			path->entries = path->exact = path->sample_runs = 0;
			path->sampled = (struct weights){ 0 };
		}
	}
	vec_push(&reader->tally->threads, reader->thread);
}

void reader_end(struct reader *reader)
{
	enum location_kind kind = reader->trace->locations.items[reader->thread.location].kind;

	journal_claim(&reader->reading->journal, UNCLAIMED);
	if (reader->has_timed_calls)
		timed_calls_settle(reader->tally, reader->trace);
	if (kind == LOCATION_THREAD || kind == LOCATION_HELPER_THREAD)
		conclude_thread(reader, kind == LOCATION_HELPER_THREAD);
	vec_free(&reader->stack);
	sample_runs_free(&reader->runs);
	context_paths_free(&reader->context_paths);
	free(reader);
}

void reading_free(struct reading *reading)
{
	tally_free(reading->tally);
	requests_free(&reading->requests);
	journal_free(&reading->journal);
}
