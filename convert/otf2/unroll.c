/*
 * The span between two events comes only with the next sample. So events wait for the spans
 * before them, and each routine keeps its total.
 */
#include "convert/otf2/unroll.h"

enum { MOST_WAITING = 1 << 14 };

enum event_kind { EVENT_ENTER, EVENT_LEAVE, EVENT_MESSAGE, EVENT_METRIC, EVENT_RECORDING };

struct event {
	enum event_kind kind;
	uint64_t time;
	bool in_runtime;      /* of an entry: it is made inside a runtime call */
	uint32_t id, context; /* id: a region, a metric, or whether recording is on */
	union {
		struct attributes attributes;
		struct message message;
		double value;
	};
};

/* An entered region. It keeps the frames under it in place. */
struct anchor {
	size_t depth; /* of the frames, with itself */
	bool shown;
};

struct unroller {
	struct replay *replay;
	struct subscription *subscription;
	const struct trace *trace;
	struct event_sink sink;
	void *user;
	VEC(struct event) waiting;
	size_t passed;        /* of those */
	VEC(uint32_t) frames; /* the regions that are open in the output */
	VEC(struct anchor) anchors;
	VEC(uint32_t) path; /* regions, innermost first */
	uint64_t now;
};

static enum region_role role_of(const struct unroller *unroller, uint32_t region)
{
	return unroller->trace->regions.items[region].role;
}

static size_t anchored_depth(const struct unroller *unroller)
{
	return unroller->anchors.count ? vec_last(&unroller->anchors)->depth : 0;
}

static void push(struct unroller *unroller, uint32_t region, const struct attributes *attributes)
{
	vec_push(&unroller->frames, region);
	unroller->sink.enter(unroller->user, &(struct entry){ unroller->now, region, TRACE_NONE,
	                                                      attributes, false });
}

static void pop_to(struct unroller *unroller, size_t depth, const struct attributes *attributes)
{
	for (; unroller->frames.count > depth; unroller->frames.count--)
		unroller->sink.leave(unroller->user, unroller->now, attributes);
}

/* Makes a context's path the open frames, as far as the anchors allow. */
static void show(struct unroller *unroller, uint32_t context)
{
	/* A frame that appears between two samples says nothing about calls. */
	static const struct attributes no_call = { .present = ATTR_BIT(REPEAT) };
	const struct context *contexts = unroller->trace->contexts.items;
	size_t anchored = anchored_depth(unroller), depth = 0;

	unroller->path.count = 0;
	for (; context != TRACE_NONE; context = contexts[context].parent)
		vec_push(&unroller->path, contexts[context].region);
	for (; depth < unroller->frames.count; depth++) {
		if (unroller->path.count &&
		    *vec_last(&unroller->path) == unroller->frames.items[depth])
			unroller->path.count--;
		else if (depth >= anchored)
			break;
	}
	pop_to(unroller, depth, NULL);
	while (unroller->path.count)
		push(unroller, unroller->path.items[--unroller->path.count], &no_call);
}

static void pass_enter(struct unroller *unroller, const struct event *event)
{
	enum region_role role = role_of(unroller, event->id);
	struct anchor anchor = {
		.depth = anchored_depth(unroller), .shown = role != REGION_TIMED_CALL
	}; /* the samples show the routine */

	if (anchor.shown) {
		/* A range may outlast the routine that began it, so it goes under the frames. */
		if (role == REGION_RANGE)
			pop_to(unroller, anchor.depth, NULL);
		else if (event->context != TRACE_NONE && !event->in_runtime)
			show(unroller, unroller->trace->contexts.items[event->context].parent);
		push(unroller, event->id, &event->attributes);
		anchor.depth = unroller->frames.count;
	}
	vec_push(&unroller->anchors, anchor);
}

static void pass_leave(struct unroller *unroller, const struct event *event)
{
	struct anchor anchor = unroller->anchors.items[--unroller->anchors.count];

	if (!anchor.shown)
		return;
	pop_to(unroller, anchor.depth, NULL);
	pop_to(unroller, anchor.depth - 1, &event->attributes);
}

static void pass_event(struct unroller *unroller, const struct event *event)
{
	switch (event->kind) {
	case EVENT_ENTER:
		pass_enter(unroller, event);
		break;
	case EVENT_LEAVE:
		pass_leave(unroller, event);
		break;
	case EVENT_MESSAGE:
		unroller->sink.message(unroller->user, event->time, &event->message);
		break;
	case EVENT_METRIC:
		unroller->sink.metric(unroller->user, event->time, event->id, event->value);
		break;
	case EVENT_RECORDING:
		if (!event->id)
			pop_to(unroller, anchored_depth(unroller), NULL);
		unroller->sink.recording(unroller->user, event->time, event->id);
		break;
	}
}

static void pass_waiting(struct unroller *unroller, uint64_t until)
{
	for (; unroller->passed < unroller->waiting.count; unroller->passed++) {
		const struct event *event = &unroller->waiting.items[unroller->passed];

		if (event->time > until)
			return;
		unroller->now = event->time;
		pass_event(unroller, event);
	}
	unroller->waiting.count = unroller->passed = 0;
}

static struct event *hold(struct unroller *unroller, enum event_kind kind, uint64_t time,
                          uint32_t id)
{
	if (unroller->waiting.count == MOST_WAITING)
		replay_deliver_spans(unroller->replay, unroller->subscription);
	/* Where samples stay away for so long, the frames stay as they are. */
	if (unroller->waiting.count == MOST_WAITING)
		pass_waiting(unroller, UINT64_MAX);
	vec_push(&unroller->waiting, (struct event){ .kind = kind, .time = time, .id = id });
	return vec_last(&unroller->waiting);
}

static void on_enter(void *user, const struct frame *frame, const struct entry *entry)
{
	struct event *event = hold(user, EVENT_ENTER, entry->time, entry->region);

	event->context = entry->context;
	event->in_runtime = frame[-1].state.in_runtime;
	if (entry->attributes)
		event->attributes = *entry->attributes;
}

static void on_leave(void *user, const struct frame *frame, uint64_t time,
                     const struct attributes *attributes)
{
	struct event *event = hold(user, EVENT_LEAVE, time, 0);

	if (attributes)
		event->attributes = *attributes;
}

static void on_spans(void *user, const struct span *span, const struct span *end)
{
	struct unroller *unroller = user;

	for (; span < end; span++) {
		if (!span->sampled || span->end == span->begin || span->begin < unroller->now)
			continue;
		pass_waiting(unroller, span->begin);
		unroller->now = span->begin;
		show(unroller, span->context);
		unroller->now = span->end;
	}
}

static void on_message(void *user, const struct frame *frame, uint64_t time,
                       const struct message *message)
{
	hold(user, EVENT_MESSAGE, time, 0)->message = *message;
}

static void on_metric(void *user, uint64_t time, uint32_t metric, double value)
{
	hold(user, EVENT_METRIC, time, metric)->value = value;
}

static void on_recording(void *user, uint64_t time, bool on)
{
	hold(user, EVENT_RECORDING, time, on);
}

static void on_finish(void *user)
{
	struct unroller *unroller = user;

	pass_waiting(unroller, UINT64_MAX);
	pop_to(unroller, 0, NULL);
	vec_free(&unroller->waiting);
	vec_free(&unroller->frames);
	vec_free(&unroller->anchors);
	vec_free(&unroller->path);
	free(unroller);
}

void unroll_attach(struct replay *replay, const struct event_sink *sink, void *user)
{
	static const struct subscriber subscriber = { .enter = on_enter,
		                                      .leave = on_leave,
		                                      .spans = on_spans,
		                                      .message = on_message,
		                                      .metric = on_metric,
		                                      .recording = on_recording,
		                                      .finish = on_finish };
	struct unroller *unroller = mem_zeroed(1, sizeof(*unroller));

	*unroller = (struct unroller){
		.replay = replay, .trace = replay->trace, .sink = *sink, .user = user
	};
	event_sink_complete(&unroller->sink);
	unroller->subscription = replay_subscribe(replay, &subscriber, unroller);
}
