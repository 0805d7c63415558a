#include "record/finalise/short_lives.h"

#include "formats/base/order.h"
#include "record/finalise/common_paths.h"

/* How much more than their claims a few sightings may be given. The rest stays where it is. */
#define SCALE_MAX 3.0

enum state { RUNNING, ASLEEP, STATES };

struct place {
	uint32_t path; /* a common one */
	uint8_t side;
	bool idle;
};

/* One state of threads that are alike. */
struct kin {
	size_t members;
	double held, claimed;
	double surplus, deficit;
	VEC(uint32_t) creditors; /* the shares with a deficit */
	double draw;             /* from 0 to 1: where among them the latest time went */
};

/* A kin's time at one place. */
struct share {
	uint32_t kin;
	struct place place;
	double held, claimed;
	double surplus;      /* negative for a deficit */
	double deficit_upto; /* of the kin's creditors, up to and with this one */
};

struct short_lives {
	struct common_paths paths;
	VEC(struct kin) kins;
	VEC(struct share) shares;
	struct map by_origin, by_place;
};

/* A short thread, as read from its spool. */
struct life {
	VEC(struct spool_sample) samples;
	uint32_t kins[STATES]; /* MAP_ABSENT for a state that lasted too long */
};

struct short_lives *short_lives_new(void)
{
	return mem_zeroed(1, sizeof(struct short_lives));
}

void short_lives_free(struct short_lives *lives)
{
	if (!lives)
		return;
	vec_each (kin, &lives->kins)
		vec_free(&kin->creditors);
	vec_free(&lives->kins);
	vec_free(&lives->shares);
	map_free(&lives->by_origin);
	map_free(&lives->by_place);
	common_paths_free(&lives->paths);
	free(lives);
}

static uint64_t *time_in(struct weights *weights, enum state state)
{
	return state == ASLEEP ? &weights->blocked : &weights->cpu;
}

/* That time is clocked, and no look can find it. */
static bool is_loading(const struct spool *spool, uint32_t path)
{
	const struct spool_path *node = spool_find_path(spool, path);

	return node && node->module == SPOOL_STARTUP;
}

static struct weights read_samples(struct life *life, const struct spool *spool,
                                   const struct spool_thread *thread)
{
	const struct spool_sample *own;
	struct weights sum = { 0 };

	vec_each (sample, &thread->watched)
		vec_push(&life->samples, *sample);
	spool_each (own, spool, thread->id, SPOOL_TYPE_BIT(SPOOL_SAMPLE))
		vec_push(&life->samples, *own);
	vec_sort(&life->samples, spool_compare_samples);
	vec_each (sample, &life->samples)
		if (!is_loading(spool, sample->path))
			weights_add(&sum, &sample->weights);
	return sum;
}

/* False if the thread is not short, or has no sightings. Either way the samples are to be freed. */
static bool read_life(struct life *life, struct short_lives *lives, struct path_translation *paths,
                      const struct spool_thread *thread)
{
	const struct spool_sighting *first = NULL;
	uint64_t claimed[STATES] = { 0 };
	struct weights sum;
	uint32_t origin;

	vec_each (sighting, &thread->sightings) {
		claimed[sighting->asleep != 0] += sighting->claim;
		first = sighting->claim ? first : sighting;
	}
	if (!first || !thread->ended || claimed[RUNNING] >= SPOOL_SIGHTINGS_SPAN)
		return false;
	sum = read_samples(life, paths->spool, thread);
	origin = thread->role == SPOOL_THREAD_MAIN ? path_of_program(paths)
	                                           : path_number(paths, first->path);
	for (int state = 0; state < STATES; state++)
		life->kins[state] =
			MAX(claimed[state], *time_in(&sum, state)) >= SPOOL_SIGHTINGS_SPAN
				? MAP_ABSENT
				: map_index(&lives->by_origin, map_key(origin, state), &lives->kins,
		                            (struct kin){ 0 });
	return life->kins[RUNNING] != MAP_ABSENT;
}

static struct share *share_at(struct short_lives *lives, uint32_t kin, struct place place)
{
	uint64_t key = map_key(kin << 3 | (place.side & 3) << 1 | place.idle, place.path);
	uint32_t index = map_index(&lives->by_place, key, &lives->shares,
	                           (struct share){ .kin = kin, .place = place });

	return &lives->shares.items[index];
}

static struct place place_of_sample(struct path_translation *paths,
                                    const struct spool_sample *sample)
{
	return (struct place){ sample->idle ? 0 : path_number(paths, sample->path), sample->side,
		               sample->idle };
}

static void add_life(struct short_lives *lives, struct path_translation *paths, struct life *life,
                     const struct spool_thread *thread, enum state state)
{
	uint32_t kin = life->kins[state];

	lives->kins.items[kin].members++;
	vec_each (sample, &life->samples)
		if (!is_loading(paths->spool, sample->path))
			share_at(lives, kin, place_of_sample(paths, sample))->held +=
				*time_in(&sample->weights, state);
	vec_each (sighting, &thread->sightings) {
		struct spool_sample at = { .path = sighting->path,
			                   .side = sighting->side,
			                   .idle = sighting->idle != 0 };

		if ((sighting->asleep != 0) == state)
			share_at(lives, kin, place_of_sample(paths, &at))->claimed +=
				sighting->claim;
	}
}

void short_lives_add(struct short_lives *lives, struct spool *spool)
{
	struct path_translation paths = { .common = &lives->paths, .spool = spool };

	vec_each (thread, &spool->threads) {
		struct life life = { 0 };

		if (read_life(&life, lives, &paths, thread))
			for (int state = 0; state < STATES; state++)
				if (life.kins[state] != MAP_ABSENT)
					add_life(lives, &paths, &life, thread, state);
		vec_free(&life.samples);
	}
	path_translation_free(&paths);
}

void short_lives_settle(struct short_lives *lives)
{
	vec_each (share, &lives->shares) {
		lives->kins.items[share->kin].held += share->held;
		lives->kins.items[share->kin].claimed += share->claimed;
	}
	vec_each (share, &lives->shares) {
		struct kin *kin = &lives->kins.items[share->kin];

		if (kin->members < SHORT_LIVES_MIN || kin->claimed <= 0)
			continue;
		share->surplus =
			share->held - share->claimed * MIN(kin->held / kin->claimed, SCALE_MAX);
		kin->surplus += MAX(share->surplus, 0);
		if (share->surplus < 0) {
			share->deficit_upto = kin->deficit -= share->surplus;
			vec_push(&kin->creditors, share - lives->shares.items);
		}
	}
}

/* Steps of the golden ratio cover the creditors far more evenly than chance would. */
static double golden_step(double from, uint32_t steps)
{
	double to = from + steps * 0.6180339887498949;

	return to - (double)(uint64_t)to;
}

static const struct share *next_creditor(const struct short_lives *lives, struct kin *kin)
{
	size_t low = 0, high = kin->creditors.count - 1;

	kin->draw = golden_step(kin->draw, 1);
	while (low < high) {
		size_t middle = (low + high) / 2;

		if (lives->shares.items[kin->creditors.items[middle]].deficit_upto <
		    kin->draw * kin->deficit)
			low = middle + 1;
		else
			high = middle;
	}
	return &lives->shares.items[kin->creditors.items[low]];
}

/* Takes the sample's part of its place's surplus out of it, into a sample at another place. */
static void move_surplus(struct short_lives *lives, struct path_translation *paths, struct kin *kin,
                         enum state state, struct spool_sample *sample, struct spool_thread *thread)
{
	const struct share *share =
		share_at(lives, kin - lives->kins.items, place_of_sample(paths, sample));
	struct spool_sample moved = *sample;
	struct place place;
	double part;

	if (share->surplus <= 0 || !kin->creditors.count || !*time_in(&sample->weights, state))
		return;
	part = MIN(share->surplus / share->held * kin->deficit / kin->surplus, 1);
	moved.weights = (struct weights){ 0 };
	*time_in(&moved.weights, state) = *time_in(&sample->weights, state) * part;
	/* Waiting for a core goes with the running, but a pool's thread also waits as it is
	 * dismissed. */
	if (state == RUNNING && !sample->idle)
		moved.weights.preempted = sample->weights.preempted * part;
	sample->weights.cpu -= moved.weights.cpu;
	sample->weights.blocked -= moved.weights.blocked;
	sample->weights.preempted -= moved.weights.preempted;
	place = next_creditor(lives, kin)->place;
	moved.time -= MIN(weights_total(&sample->weights), moved.time);
	moved.path = path_id(paths, place.path);
	moved.side = place.side;
	moved.idle = place.idle;
	if (weights_total(&moved.weights))
		vec_push(&thread->watched, moved);
}

static void rewrite_samples(struct short_lives *lives, struct path_translation *paths,
                            struct life *life, struct spool_thread *thread)
{
	thread->pooled_cpu = MAX(lives->kins.items[life->kins[RUNNING]].held, 1);
	thread->watched.count = 0;
	vec_each (sample, &life->samples) {
		for (int state = 0; state < STATES && !is_loading(paths->spool, sample->path);
		     state++)
			if (life->kins[state] != MAP_ABSENT)
				move_surplus(lives, paths, &lives->kins.items[life->kins[state]],
				             state, sample, thread);
		if (weights_total(&sample->weights))
			vec_push(&thread->watched, *sample);
	}
}

static void apply(struct short_lives *lives, struct spool *spool, uint32_t serial)
{
	struct path_translation paths = { .common = &lives->paths, .spool = spool };

	vec_each (kin, &lives->kins)
		kin->draw = golden_step(0, serial);
	vec_each (thread, &spool->threads) {
		struct life life = { 0 };

		if (read_life(&life, lives, &paths, thread) &&
		    lives->kins.items[life.kins[RUNNING]].members >= SHORT_LIVES_MIN)
			rewrite_samples(lives, &paths, &life, thread);
		vec_free(&life.samples);
	}
	path_translation_free(&paths);
}

void short_lives_apply(struct short_lives *lives, struct spool *spool, uint32_t serial)
{
	if (lives) {
		apply(lives, spool, serial);
	} else if (spool->threads.count >= SHORT_LIVES_MIN) {
		lives = short_lives_new();
		short_lives_add(lives, spool);
		short_lives_settle(lives);
		apply(lives, spool, serial);
		short_lives_free(lives);
	}
}
