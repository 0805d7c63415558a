#include "report/analysis/activity/activity.h"

enum { LANES_MAX = 32 };

struct track {
	struct activity_chart *chart;
	struct activity_lane *lane;
	/* For clocked spans and for sampled ones: the slice of the latest, and its end. */
	struct cursor {
		size_t slice;
		uint64_t end;
	} cursors[2];
	uint64_t times[ACTIVITY_SLICES][OCCUPATION_COUNT];
};

static inline void add_time(struct track *track, size_t slice, const struct path *path,
                            const struct weights *time)
{
	track->times[slice][path->occupation] += time->cpu;
	if (time->blocked | time->preempted)
		track->times[slice][OCCUPATION_OTHER_WAIT] += time->blocked + time->preempted;
}

/* For a span that ends in a later slice, to which the cursor moves. */
static __attribute__((noinline)) void spread(struct track *track, struct cursor *cursor,
                                             const struct span *span)
{
	struct weights left = span->time;

	for (uint64_t from = span->begin; span->end > cursor->end; cursor->slice++) {
		if (from < cursor->end) {
			double share = (double)(cursor->end - from) / (span->end - from);
			struct weights part = weights_take(&left, share);

			add_time(track, cursor->slice, span->path, &part);
			from = cursor->end;
		}
		cursor->end = cursor->slice + 2 == ACTIVITY_SLICES
		                      ? UINT64_MAX
		                      : cursor->end + track->chart->slice;
	}
	add_time(track, cursor->slice, span->path, &left);
}

static void on_spans(void *state, const struct span *span, const struct span *end)
{
	struct track *track = state;

	while (span < end) {
		struct cursor *cursor = &track->cursors[span->sampled];
		const struct span *first = span;
		struct weights sum = { 0 };

		/* Most spans follow one that is alike and in the same slice. */
		for (; span < end && span->end <= cursor->end && span->sampled == first->sampled &&
		       span->path->occupation == first->path->occupation;
		     span++)
			weights_add(&sum, &span->time);
		if (span > first)
			add_time(track, cursor->slice, first->path, &sum);
		else
			spread(track, cursor, span++);
	}
}

static void on_finish(void *state)
{
	struct track *track = state;

	pthread_mutex_lock(&track->chart->lock);
	for (int occupation = 0; occupation < OCCUPATION_COUNT; occupation++)
		for (int i = 0; i < ACTIVITY_SLICES; i++)
			track->lane->times[occupation][i] += track->times[i][occupation];
	pthread_mutex_unlock(&track->chart->lock);
	free(track);
}

static struct activity_lane *lane_of(const struct activity_chart *chart,
                                     const struct location *location)
{
	return &chart->lanes.items[chart->ranks.of_process[location->process] / chart->group];
}

void activity_attach(void *user, struct replay *replay)
{
	static const struct subscriber subscriber = { .spans = on_spans, .finish = on_finish };
	struct activity_chart *chart = user;
	struct track *track;

	if (replay->location->kind != LOCATION_THREAD && replay->location->kind != LOCATION_STREAM)
		return;
	track = mem_zeroed(1, sizeof(*track));
	track->chart = chart;
	track->lane = lane_of(chart, replay->location);
	track->cursors[0].end = track->cursors[1].end = chart->begin + chart->slice;
	replay_subscribe(replay, &subscriber, track);
}

static void count_members(struct activity_chart *chart, const struct input *input)
{
	bool *has_gpu = mem_zeroed(chart->ranks.numbers.count, sizeof(bool));

	vec_each (index, &input->selected) {
		const struct location *location = &input->trace->locations.items[*index];
		uint32_t rank = chart->ranks.of_process[location->process];

		lane_of(chart, location)->threads += location->kind == LOCATION_THREAD;
		if (location->kind == LOCATION_STREAM && !has_gpu[rank]) {
			has_gpu[rank] = true;
			lane_of(chart, location)->gpu_ranks++;
		}
	}
	free(has_gpu);
}

/* 0 if there is no time to show. */
static uint64_t slice_length(const struct input *input)
{
	uint64_t duration = input_duration(input);

	return duration ? (duration - 1) / ACTIVITY_SLICES + 1 : 0;
}

struct activity_chart *activity_new(const struct input *input)
{
	struct activity_chart *chart;

	if (!trace_tells(input->trace, TELLS_ORDER) || !slice_length(input) ||
	    !input->selected.count)
		return NULL;
	chart = mem_zeroed(1, sizeof(*chart));
	*chart = (struct activity_chart){ .begin = input->from,
		                          .slice = slice_length(input),
		                          .ranks = input_list_ranks(input),
		                          .lock = PTHREAD_MUTEX_INITIALIZER };
	chart->group = ranks_per_group(chart->ranks.numbers.count, LANES_MAX);
	vec_extend(&chart->lanes, (chart->ranks.numbers.count + chart->group - 1) / chart->group);
	count_members(chart, input);
	return chart;
}

bool activity_fits(const struct activity_chart *chart, const struct input *input)
{
	uint64_t wanted = slice_length(input);
	uint64_t slice = chart ? chart->slice : 0;

	return slice >= wanted && slice - wanted <= wanted / ACTIVITY_SLICES;
}

void activity_free(struct activity_chart *chart)
{
	if (!chart)
		return;
	vec_free(&chart->lanes);
	rank_list_free(&chart->ranks);
	free(chart);
}
