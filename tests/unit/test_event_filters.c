/* Seeded random threads keep their time when they are cut into windows, or unrolled. */
#include "convert/otf2/unroll.h"
#include "formats/input/window.h"
#include "tests/unit/unit.h"

enum { ROUTINES = 5, CALL = ROUTINES, INNER_CALL, RANGE, REGIONS, CONTEXTS = 20 };
enum { SEEDS = 300, STEPS = 200 };

/* Own time by region, from samples and from nesting. */
struct totals {
	const struct trace *trace;
	bool sampled;
	uint64_t of[REGIONS], messages, now;
	VEC(uint32_t) open;
};

static void advance(struct totals *totals, uint64_t time)
{
	assert_true(time >= totals->now);
	if (totals->open.count) {
		uint32_t region = *vec_last(&totals->open);

		if (!totals->sampled || region == CALL || region == INNER_CALL)
			totals->of[region] += time - totals->now;
	}
	totals->now = time;
}

static void on_enter(void *user, const struct entry *entry)
{
	struct totals *totals = user;

	advance(totals, entry->time);
	vec_push(&totals->open, entry->region);
}

static void on_leave(void *user, uint64_t time, const struct attributes *attributes)
{
	struct totals *totals = user;

	advance(totals, time);
	assert_true(totals->open.count-- > 0);
}

static void on_sample(void *user, const struct sample *sample)
{
	struct totals *totals = user;

	advance(totals, sample->time);
	if (!sample->idle)
		totals->of[totals->trace->contexts.items[sample->context].region] +=
			weights_total(&sample->weights);
}

static void on_message(void *user, uint64_t time, const struct message *message)
{
	advance(user, time);
	((struct totals *)user)->messages++;
}

static const struct event_sink totals_sink = {
	.enter = on_enter, .leave = on_leave, .sample = on_sample, .message = on_message
};

/* Context CONTEXTS + i is a call made from context i. */
static struct trace *random_trace(unsigned seed)
{
	struct trace *trace = trace_new();

	vec_push(&trace->locations, (struct location){ .kind = LOCATION_THREAD });
	for (int i = 0; i < REGIONS; i++)
		vec_push(&trace->regions,
		         (struct region){ .file = "",
		                          .role = i < ROUTINES ? REGION_USER
		                                  : i == RANGE ? REGION_RANGE
		                                               : REGION_MPI_CALL });
	for (int i = 0; i < CONTEXTS; i++)
		vec_push(&trace->contexts, (struct context){ .parent = rand_r(&seed) % (i + 1) - 1,
		                                             .region = rand_r(&seed) % ROUTINES });
	for (int i = 0; i < CONTEXTS; i++)
		vec_push(&trace->contexts, (struct context){ .parent = i, .region = CALL });
	return trace;
}

struct player {
	unsigned seed;
	const struct event_sink *sink;
	void *user;
	uint64_t now, uncovered;
	bool in_range;
};

/* Often nothing: equal times are where nesting goes wrong. */
static uint64_t wait_a_while(struct player *player)
{
	uint64_t time = rand_r(&player->seed) % 3 ? rand_r(&player->seed) % 20 : 0;

	player->now += time;
	return time;
}

static void play_sample(struct player *player, uint32_t context)
{
	player->sink->sample(player->user, &(struct sample){ player->now,
	                                                     context,
	                                                     context == 1,
	                                                     SIDE_UNKNOWN,
	                                                     { player->uncovered, 0, 0 } });
	player->uncovered = 0;
}

static void play_call(struct player *player, uint32_t region, uint32_t context)
{
	player->sink->enter(player->user,
	                    &(struct entry){ player->now, region, context, NULL, false });
	wait_a_while(player);
	if (region == CALL && rand_r(&player->seed) % 2)
		play_call(player, INNER_CALL, context);
	player->sink->message(player->user, player->now,
	                      &(struct message){ .kind = rand_r(&player->seed) % 2 });
	wait_a_while(player);
	player->sink->leave(player->user, player->now, NULL);
}

static void play_step(struct player *player)
{
	uint32_t context = rand_r(&player->seed) % CONTEXTS, choice = rand_r(&player->seed) % 8;

	player->uncovered += wait_a_while(player);
	if (choice < 3) {
		play_sample(player, context);
	} else if (choice < 6) {
		play_call(player, CALL, CONTEXTS + context);
	} else if (choice == 6) {
		player->sink->recording(player->user, player->now, false);
		wait_a_while(player);
		player->sink->recording(player->user, player->now, true);
	} else if ((player->in_range = !player->in_range)) {
		player->sink->enter(player->user,
		                    &(struct entry){ player->now, RANGE, context, NULL, false });
	} else {
		player->sink->leave(player->user, player->now, NULL);
	}
}

/* Returns the time of the last event. */
static uint64_t play(unsigned seed, struct event_sink sink, void *user)
{
	struct player player = { seed, &sink, user, .now = 3 };

	event_sink_complete(&sink);
	sink.recording(user, player.now, true);
	for (int step = 0; step < STEPS || player.in_range; step++)
		play_step(&player);
	play_sample(&player, 0);
	return player.now;
}

static void assert_same_totals(struct totals *actual, struct totals *expected)
{
	assert_int_equal(actual->open.count, 0);
	for (int region = 0; region < RANGE; region++)
		assert_int_equal(actual->of[region], expected->of[region]);
	assert_int_equal(actual->messages, expected->messages);
	vec_free(&actual->open);
	vec_free(&expected->open);
}

static void adjoining_windows_add_up_to_the_whole(void **state)
{
	for (unsigned seed = 0; seed < SEEDS; seed++) {
		struct trace *trace = random_trace(seed);
		struct totals whole = { trace, .sampled = true }, parts = whole;
		uint64_t end = play(seed, totals_sink, &whole), width = 1 + seed * 3;

		for (uint64_t from = 0; from <= end; from += width) {
			struct window window = { trace, from,        from + width,
				                 true,  totals_sink, .user = &parts };

			play(seed, window_sink, &window);
			assert_true(parts.now <= from + width);
			window_free(&window);
		}
		assert_same_totals(&parts, &whole);
		trace_free(trace);
	}
}

/* Time that is switched off, or idle, has no frame but a range's. */
static void unrolled_samples_keep_their_time(void **state)
{
	for (unsigned seed = 0; seed < SEEDS; seed++) {
		struct trace *trace = random_trace(seed);
		struct totals sampled = { trace, .sampled = true }, nested = { .trace = trace };
		struct path_tree *paths = path_tree_new(trace, (struct path_rules){ 0 });
		struct replay *replay = replay_new(trace, paths, 0);

		unroll_attach(replay, &totals_sink, &nested);
		play(seed, totals_sink, &sampled);
		play(seed, replay_sink, replay);
		replay_finish(replay);
		path_tree_free(paths);
		assert_same_totals(&nested, &sampled);
		trace_free(trace);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(adjoining_windows_add_up_to_the_whole),
		cmocka_unit_test(unrolled_samples_keep_their_time),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
