#include "report/analysis/replay/part.h"

#include <sys/param.h>

#include "report/analysis/replay/gaps.h"

/*
 * Time outside passes as if recording were off. Where only a later sample can tell, it must wait
 * for that; and a routine's zones are settled over the whole thread, as they are without --within.
 */
static void pause_outside(struct part *part)
{
	const struct frame_state *top = &part->replay->top->state;
	enum within_rule rule = part->cursor.rule;
	bool is_known = top->clocked || rule == WITHIN_BY_CLOCK ||
	                (rule == WITHIN_BY_LEADER && top->zone != TRACE_NONE);

	part->replay->paused =
		part->is_off || (part->hides && is_known && !within_is_inside(&part->cursor));
}

static void pass_time(struct part *part, uint64_t time)
{
	const struct replay *replay = part->replay;

	if (!part->has_begun)
		part->begin = time;
	else if (!replay->paused && !replay->top->state.clocked)
		part->unclocked += time - replay->now;
	part->has_begun = true;
}

static void note_opener(struct part *part, const struct entry *entry)
{
	struct replay *replay = part->replay;

	part->opener = replay->top->path->parent;
	if (replay->outside.context == TRACE_NONE && entry->context != TRACE_NONE)
		replay->outside = claim_of_context(
			replay, replay->trace->contexts.items[entry->context].parent);
}

static void on_enter(void *user, const struct entry *entry)
{
	struct part *part = user;
	struct replay *replay = part->replay;
	bool is_hidden = !within_enter(&part->cursor, entry) && part->hides;

	pass_time(part, entry->time);
	replay->roles = is_hidden ? 0 : part->roles;
	replay_sink.enter(replay, entry);
	if (is_hidden)
		replay->times.nodes.items[replay->top->node].entries -= replay->top->repeat;
	else if (part->hides && replay->top->role == REGION_RANGE &&
	         part->cursor.within->regions[entry->region])
		note_opener(part, entry);
	pause_outside(part);
}

static void on_leave(void *user, uint64_t time, const struct attributes *attributes)
{
	struct part *part = user;

	pass_time(part, time);
	part->replay->roles = part->hides && !within_is_inside(&part->cursor) ? 0 : part->roles;
	replay_sink.leave(part->replay, time, attributes);
	within_leave(&part->cursor, time);
	pause_outside(part);
}

static void on_sample(void *user, const struct sample *sample)
{
	struct part *part = user;
	struct replay *replay = part->replay;
	uint64_t weight = weights_total(&sample->weights);
	enum within_rule rule = part->cursor.rule;

	if (!part->has_begun)
		pass_time(part, replay->now = sample->time - MIN(weight, sample->time));
	pass_time(part, sample->time);
	replay->started = true;
	if (!part->hides || within_sample(&part->cursor, sample)) {
		replay_sink.sample(replay, sample);
		return;
	}
	if (rule == WITHIN_BY_PATH) {
		replay_take_sample(replay, sample);
	} else {
		replay_advance(replay, sample->time);
		if (rule == WITHIN_BY_CLOCK)
			gaps_flush(replay);
		gaps_drop(replay);
	}
	/* It has no weight, and only ends a series of samples. */
	publish(replay, sample, replay->top,
	        &(struct sample){ .time = sample->time, .context = TRACE_NONE, .idle = true },
	        replay->tree->root);
}

static void on_message(void *user, uint64_t time, const struct message *message)
{
	struct part *part = user;

	if (!part->hides || within_message(&part->cursor, message))
		replay_sink.message(part->replay, time, message);
}

static void on_metric(void *user, uint64_t time, uint32_t metric, double value)
{
	replay_sink.metric(((struct part *)user)->replay, time, metric, value);
}

static void on_kernel_part(void *user, uint64_t time, const struct kernel_part *share)
{
	replay_sink.kernel_part(((struct part *)user)->replay, time, share);
}

static void on_recording(void *user, uint64_t time, bool on)
{
	struct part *part = user;

	pass_time(part, time);
	replay_sink.recording(part->replay, time, on);
	part->is_off = !on;
	pause_outside(part);
}

void part_read(struct replay *replay, struct input *input)
{
	/* Call counters hold totals for the whole run. */
	static const struct event_sink sink = {
		.enter = on_enter,
		.leave = on_leave,
		.sample = on_sample,
		.message = on_message,
		.metric = on_metric,
		.kernel_part = on_kernel_part,
		.recording = on_recording,
	};
	struct part *part = replay->part = mem_zeroed(1, sizeof(*part));

	within_cursor_open(&part->cursor, input, replay->location_index);
	part->replay = replay;
	part->hides = input->within_name != NULL;
	part->roles = replay->roles;
	replay->spans_by_clock = part->hides && part->cursor.rule == WITHIN_BY_CLOCK;
	pause_outside(part);
	input_read_location(input, replay->location_index, &sink, part);
	if (!replay->spans_by_clock)
		return;
	gaps_flush(replay);
	/* The range is one more zone: its clock gives the time, and its samples only the shares. */
	replay->zones.total = part->unclocked;
	replay->zones.heir = part->opener ?: replay->tree->root;
}

static bool has_routine(const struct within *within, const struct path *path)
{
	while (path->parent && !within->regions[path->region])
		path = path->parent;
	return path->parent != NULL;
}

void part_drop_samples(const struct part *part)
{
	if (!part->hides || part->cursor.rule != WITHIN_BY_PATH)
		return;
	part->replay->idle = 0;
	vec_each (node, &part->replay->times.nodes)
		if (weights_total(&node->sampled) && !has_routine(part->cursor.within, node->path))
			node->sampled = (struct weights){ 0 };
}

void part_free(struct part *part)
{
	if (part)
		within_cursor_close(&part->cursor);
	free(part);
}
