#include "formats/input/window.h"

#include <sys/param.h>

static uint64_t overlap(const struct window *window, uint64_t begin, uint64_t end)
{
	begin = MAX(begin, window->from);
	end = MIN(end, window->until);
	return end > begin ? end - begin : 0;
}

static void open_window(struct window *window)
{
	window->phase = WINDOW_INSIDE;
	event_sink_complete(&window->sink);
	if (window->switched)
		window->sink.recording(window->user, window->from, !window->off);
	vec_each (frame, &window->stack) {
		frame->entry.time = window->from;
		frame->entry.attributes = &frame->attributes;
		window->sink.enter(window->user, &frame->entry);
	}
}

static void close_window(struct window *window)
{
	window->phase = WINDOW_AFTER;
	for (size_t i = 0; i < window->stack.count; i++)
		window->sink.leave(window->user, window->until, NULL);
}

/*
 * Moves to an event's time, and returns whether the event is inside. What ends at an edge belongs
 * to the time before it and what starts there to the time after, so that windows add up.
 */
static bool advance(struct window *window, uint64_t time, bool ends_something)
{
	bool clocked = window->stack.count && vec_last(&window->stack)->clocked;

	if (window->started && window->sampled && !clocked && !window->off) {
		window->uncovered += time - window->now;
		window->uncovered_inside += overlap(window, window->now, time);
	}
	window->started = true;
	window->now = time;
	if (window->phase == WINDOW_BEFORE &&
	    (time > window->from || (time == window->from && !ends_something)))
		open_window(window);
	if (window->phase == WINDOW_INSIDE &&
	    (time > window->until || (time == window->until && !ends_something)))
		close_window(window);
	return window->phase == WINDOW_INSIDE;
}

static void on_enter(void *user, const struct entry *entry)
{
	struct window *window = user;
	bool inside = advance(window, entry->time, false);
	bool clocked = (window->stack.count && vec_last(&window->stack)->clocked) ||
	               role_runtime(window->trace->regions.items[entry->region].role);
	struct window_frame *frame;

	vec_extend(&window->stack, window->stack.count + 1);
	frame = vec_last(&window->stack);
	frame->clocked = clocked;
	window->sampled &= entry->context != TRACE_NONE;
	if (inside) {
		window->sink.enter(window->user, entry);
		return;
	}
	frame->entry = *entry;
	frame->attributes.present = 0;
	if (entry->attributes)
		frame->attributes = *entry->attributes;
}

static void on_leave(void *user, uint64_t time, const struct attributes *attributes)
{
	struct window *window = user;

	if (advance(window, time, true))
		window->sink.leave(window->user, time, attributes);
	window->stack.count--;
}

static uint64_t share_of(uint64_t weight, uint64_t inside, uint64_t all)
{
	return inside == all ? weight : (uint64_t)((unsigned __int128)weight * inside / all);
}

static void on_sample(void *user, const struct sample *sample)
{
	struct window *window = user;
	struct sample clipped = *sample;
	uint64_t weight = weights_total(&sample->weights), all, inside;
	bool here = advance(window, sample->time, true);

	all = window->uncovered;
	inside = window->uncovered_inside;
	window->uncovered = window->uncovered_inside = 0;
	if (!all) {
		all = MIN(weight, sample->time);
		inside = overlap(window, sample->time - all, sample->time);
	}
	if (!here && !inside)
		return;
	clipped.time = MIN(sample->time, window->until);
	clipped.weights = (struct weights){ share_of(sample->weights.cpu, inside, all),
		                            share_of(sample->weights.blocked, inside, all),
		                            share_of(sample->weights.preempted, inside, all) };
	window->sink.sample(window->user, &clipped);
}

static void on_message(void *user, uint64_t time, const struct message *message)
{
	struct window *window = user;
	bool completes = message->kind == MESSAGE_RECEIVE || message->kind == MESSAGE_IRECEIVE ||
	                 message->kind == MESSAGE_COLLECTIVE_END;

	if (advance(window, time, completes))
		window->sink.message(window->user, time, message);
}

static void on_metric(void *user, uint64_t time, uint32_t metric, double value)
{
	struct window *window = user;

	if (advance(window, time, false))
		window->sink.metric(window->user, time, metric, value);
}

/* It holds for later launches, so one from before the window is passed on too. */
static void on_kernel_part(void *user, uint64_t time, const struct kernel_part *part)
{
	struct window *window = user;

	if (window->sink.kernel_part && time < window->until)
		window->sink.kernel_part(window->user, MAX(time, window->from), part);
}

static void on_recording(void *user, uint64_t time, bool on)
{
	struct window *window = user;

	if (advance(window, time, false))
		window->sink.recording(window->user, time, on);
	window->switched = true;
	window->off = !on;
}

/* Call counters hold totals for the whole run, and so have no share in a window. */
const struct event_sink window_sink = {
	.enter = on_enter,
	.leave = on_leave,
	.sample = on_sample,
	.message = on_message,
	.metric = on_metric,
	.kernel_part = on_kernel_part,
	.recording = on_recording,
};

bool window_is_over(const struct window *window)
{
	return window->phase == WINDOW_AFTER && !(window->sampled && window->uncovered_inside);
}

void window_free(struct window *window)
{
	vec_free(&window->stack);
}
