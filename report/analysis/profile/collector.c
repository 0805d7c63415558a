#include "report/analysis/profile/collector.h"

#include "report/analysis/replay/part.h"

static inline struct path_site *site_of(struct collector *collector, const struct frame *frame)
{
	struct path_times *times = &collector->replay->times;
	uint32_t site = times->nodes.items[frame->node].site;

	return site != TRACE_NONE ? &collector->tally.sites.items[site]
	                          : tally_site(&collector->tally, times, frame->node);
}

static void on_enter(void *state, const struct frame *frame, const struct entry *entry)
{
	struct collector *collector = state;

	vec_extend(&collector->untimed, frame->depth + 1);
	collector->untimed.items[frame->depth] = attribute_or(entry->attributes, ATTR_UNTIMED, 0);
	if (entry->attributes)
		site_totals_absorb(&site_of(collector, frame)->totals, entry->attributes,
		                   frame->repeat);
}

static void on_leave(void *state, const struct frame *frame, uint64_t time,
                     const struct attributes *attributes)
{
	struct collector *collector = state;
	struct path_site *site = site_of(collector, frame);

	if (attributes)
		site_totals_absorb(&site->totals, attributes, frame->repeat);
	if (collector->untimed.items[frame->depth] || attribute_or(attributes, ATTR_UNTIMED, 0)) {
		site->totals.count += frame->repeat;
		site->totals.untimed += frame->repeat;
	} else {
		site_totals_time(&site->totals, replay_duration(collector->replay, frame),
		                 frame->repeat);
	}
}

static void on_spans(void *state, const struct span *span, const struct span *end)
{
	struct collector *collector = state;

	for (; span < end; span++)
		if (!span->idle && span->end > span->begin)
			journal_append(&collector->journals[span->sampled], span);
}

static void on_sample(void *state, const struct frame *frame, const struct sample *sample,
                      const struct path *path)
{
	struct collector *collector = state;
	struct replay *replay = collector->replay;

	sample_runs_count(&collector->runs, &replay->times,
	                  sample->idle ? replay->tree->root : path);
}

static void on_message(void *state, const struct frame *frame, uint64_t time,
                       const struct message *message)
{
	struct collector *collector = state;

	requests_count(&collector->requests, frame->node, message,
	               message->repeat ? message->repeat : frame->repeat);
}

static void on_recording(void *state, uint64_t time, bool on)
{
	struct collector *collector = state;

	if (on && collector->is_paused)
		collector->paused += time - collector->switched;
	if (on == collector->is_paused)
		collector->switched = time;
	collector->is_paused = !on;
}

/* A helper thread keeps only its totals and its messages. */
static void add_thread(struct collector *collector)
{
	struct replay *replay = collector->replay;
	struct thread_tally thread = { .location = collector->location,
		                       .last_node =
		                               path_times_node(&replay->times, replay->last_seen),
		                       .idle = replay->idle,
		                       .last_time = replay->now };

	vec_each (node, &replay->times.nodes) {
		thread.wall += node->clocked + weights_total(&node->sampled);
		thread.cpu += node->sampled.cpu;
		if (collector->drops_time)
			*node = (struct path_time){ node->path, .counted = node->counted,
				                    .site = node->site };
	}
	if (thread.wall + thread.idle)
		collector->life = (struct interval){ replay->now - MIN(replay->now,
			                                               thread.wall + thread.idle +
			                                                       collector->paused),
			                             replay->now };
	if (replay->part) {
		collector->life.begin = collector->life.end ? replay->part->begin : 0;
		collector->follows = replay->part->cursor.rule == WITHIN_BY_LEADER &&
		                     replay->part->cursor.within->is_range;
		collector->launches_beside = replay->part->cursor.launches_beside;
	}
	vec_push(&collector->tally.threads, thread);
}

static void on_finish(void *state)
{
	struct collector *collector = state;

	on_recording(collector, collector->replay->now, true);
	if (location_is_thread(collector->replay->location))
		add_thread(collector);
	collector->tally.times = collector->replay->times;
	collector->requests.times = &collector->tally.times;
	collector->replay->times = (struct path_times){ 0 };
	vec_free(&collector->untimed);
	sample_runs_free(&collector->runs);
}

void collector_attach(struct collector *collector, struct replay *replay,
                      const struct profile_request *request, struct overflow *overflow)
{
	bool is_helper = replay->location->kind == LOCATION_HELPER_THREAD;
	struct subscriber subscriber = {
		.roles = IS_HOST_SITE | IS_GPU_WORK,
		.enter = on_enter,
		.leave = on_leave,
		.spans = overflow && !is_helper ? on_spans : NULL,
		.sample = request->elapsed ? on_sample : NULL,
		.message = on_message,
		.recording = on_recording,
		.finish = on_finish,
	};

	collector->location = replay->location_index;
	collector->replay = replay;
	collector->drops_time = is_helper && !request->helpers;
	collector->requests =
		(struct requests){ .tally = &collector->tally, .times = &replay->times };
	collector->journals[0].overflow = collector->journals[1].overflow = overflow;
	replay_subscribe(replay, &subscriber, collector);
}

void collector_free(struct collector *collector)
{
	tally_free(&collector->tally);
	requests_free(&collector->requests);
	journal_free(&collector->journals[0]);
	journal_free(&collector->journals[1]);
}
