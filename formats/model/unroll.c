/*
 * A sample stands for all time since the previous one that was outside opaque regions. So events
 * wait for the next sample, which says what ran in the gaps between them; totals are then kept.
 */
#include "formats/model/unroll.h"

#include <sys/param.h>

enum { MOST_WAITING = 1 << 14 };

/* For a gap that no sample claims: the frames stay as they are. */
#define UNCLAIMED (TRACE_NONE - 1)

enum event_kind { EVENT_ENTER, EVENT_LEAVE, EVENT_MESSAGE, EVENT_METRIC, EVENT_RECORDING };

struct event {
	enum event_kind kind;
	uint64_t time;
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
	bool opaque, shown;
};

struct unroller {
	const struct trace *trace;
	struct event_sink sink;
	void *user;
	VEC(struct event) waiting;
	VEC(uint32_t) frames; /* the regions that are open in the output */
	VEC(struct anchor) anchors;
	VEC(uint32_t) path; /* regions, innermost first */
	uint64_t now;
	bool started, off;
};

static enum region_role role_of(const struct unroller *unroller, uint32_t region)
{
	return unroller->trace->regions.items[region].role;
}

static size_t anchored_depth(const struct unroller *unroller)
{
	return unroller->anchors.count ? vec_last(&unroller->anchors)->depth : 0;
}

static bool is_opaque(const struct unroller *unroller)
{
	return unroller->anchors.count && vec_last(&unroller->anchors)->opaque;
}

static void push(struct unroller *unroller, uint32_t region, const struct attributes *attributes)
{
	vec_push(&unroller->frames, region);
	unroller->sink.enter(unroller->user,
	                     &(struct entry){ unroller->now, region, TRACE_NONE, attributes });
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

static void pass_time(struct unroller *unroller, uint64_t time, uint32_t sampled)
{
	if (unroller->started && time > unroller->now && sampled != UNCLAIMED && !unroller->off &&
	    !is_opaque(unroller))
		show(unroller, sampled);
	unroller->now = time;
	unroller->started = true;
}

static void pass_enter(struct unroller *unroller, const struct event *event)
{
	enum region_role role = role_of(unroller, event->id);
	struct anchor anchor = { .depth = anchored_depth(unroller),
		                 .opaque = is_opaque(unroller) || role_runtime(role),
		                 .shown = role !=
		                          REGION_TIMED_CALL }; /* the samples show the routine */

	if (anchor.shown) {
		/* A range may outlast the routine that began it, so it goes under the frames. */
		if (role == REGION_RANGE)
			pop_to(unroller, anchor.depth, NULL);
		else if (event->context != TRACE_NONE && !is_opaque(unroller))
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
		unroller->off = !event->id;
		if (unroller->off)
			pop_to(unroller, anchored_depth(unroller), NULL);
		unroller->sink.recording(unroller->user, event->time, event->id);
		break;
	}
}

static void pass_waiting(struct unroller *unroller, uint32_t sampled)
{
	vec_each (event, &unroller->waiting) {
		pass_time(unroller, event->time, sampled);
		pass_event(unroller, event);
	}
	unroller->waiting.count = 0;
}

static struct event *hold(struct unroller *unroller, enum event_kind kind, uint64_t time,
                          uint32_t id)
{
	if (unroller->waiting.count == MOST_WAITING)
		pass_waiting(unroller, UNCLAIMED);
	vec_push(&unroller->waiting, (struct event){ .kind = kind, .time = time, .id = id });
	return vec_last(&unroller->waiting);
}

static void on_enter(void *user, const struct entry *entry)
{
	struct event *event = hold(user, EVENT_ENTER, entry->time, entry->region);

	event->context = entry->context;
	if (entry->attributes)
		event->attributes = *entry->attributes;
}

static void on_leave(void *user, uint64_t time, const struct attributes *attributes)
{
	struct event *event = hold(user, EVENT_LEAVE, time, 0);

	if (attributes)
		event->attributes = *attributes;
}

static void on_sample(void *user, const struct sample *sample)
{
	struct unroller *unroller = user;
	uint32_t sampled = sample->idle ? TRACE_NONE : sample->context;

	pass_waiting(unroller, sampled);
	if (!unroller->started)
		pass_time(unroller,
		          sample->time - MIN(weights_total(&sample->weights), sample->time),
		          UNCLAIMED);
	pass_time(unroller, sample->time, sampled);
}

static void on_message(void *user, uint64_t time, const struct message *message)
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

const struct event_sink unroll_sink = {
	.enter = on_enter,
	.leave = on_leave,
	.sample = on_sample,
	.message = on_message,
	.metric = on_metric,
	.recording = on_recording,
};

struct unroller *unroller_new(const struct trace *trace, const struct event_sink *sink, void *user)
{
	struct unroller *unroller = mem_zeroed(1, sizeof(*unroller));

	*unroller = (struct unroller){ .trace = trace, .sink = *sink, .user = user };
	event_sink_complete(&unroller->sink);
	return unroller;
}

void unroller_finish(struct unroller *unroller)
{
	pass_waiting(unroller, UNCLAIMED);
	pop_to(unroller, 0, NULL);
	vec_free(&unroller->waiting);
	vec_free(&unroller->frames);
	vec_free(&unroller->anchors);
	vec_free(&unroller->path);
	free(unroller);
}
