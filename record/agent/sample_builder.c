#include "record/agent/sample_builder.h"

#include <sys/param.h>

/* How far a place that is no longer seen is trusted, in periods. */
enum { TRUSTED_CHARGE = 6, TRUSTED_AGE = 100 };

/* Running time this short, beside a sleep, is the cost of going to sleep and waking. */
enum { WAKING_NS = 60000 };

/* What a place may be owed or overpaid, in periods. The rest is chance, and forgotten. */
enum { OWED_MAX = 4 };

/* When the claims together exceed the time found, or fall short, this many ticks share the gap. */
enum { SHARING_TICKS = 32 };

void sample_builder_open(struct sample_builder *builder, uint64_t period, const struct look *first)
{
	*builder = (struct sample_builder){ .last = *first,
		                            .tick_cpu = first->cpu,
		                            .tick_clocked = first->clocked };
	sample_builder_set_period(builder, period);
}

void sample_builder_set_period(struct sample_builder *builder, uint64_t period)
{
	builder->period = period;
	builder->tick_spacing = (int64_t)period;
}

static uint64_t growth(uint64_t now, uint64_t before)
{
	return now > before ? now - before : 0;
}

static uint64_t take(uint64_t *from, uint64_t wanted)
{
	uint64_t taken = MIN(*from, wanted);

	*from -= taken;
	return taken;
}

static struct weights split_by_state(struct sample_builder *builder, const struct look *look)
{
	struct weights gap = { .blocked = growth(look->time, builder->last.time) };

	gap.cpu = take(&gap.blocked, growth(look->cpu, builder->last.cpu));
	builder->run_queue_credit += growth(look->run_queue, builder->last.run_queue);
	gap.preempted = take(&gap.blocked, look->may_have_slept
	                                           ? (uint64_t)MAX(builder->run_queue_credit, 0)
	                                           : UINT64_MAX);
	builder->run_queue_credit -= gap.preempted;
	/* Up to date now. What is left over was counted as sleep a moment ago, and is made good. */
	if (look->sighting == SEEN_ASLEEP)
		builder->run_queue_credit = MIN(MAX(builder->run_queue_credit, 0),
		                                (int64_t)(TRUSTED_CHARGE * builder->period));
	return gap;
}

/* The clocks are not read at region boundaries, so which state the clocked time had is a guess. */
static void remove_clocked(struct weights *gap, uint64_t clocked, bool sleeps_outside)
{
	uint64_t awake = gap->cpu + gap->preempted;

	if (!sleeps_outside)
		clocked -= take(&gap->blocked, clocked);
	if (awake && clocked < awake)
		clocked -= take(&gap->preempted, (double)clocked * gap->preempted / awake);
	clocked -= take(&gap->cpu, clocked);
	clocked -= take(&gap->preempted, clocked);
	take(&gap->blocked, clocked);
}

static struct place trusted_or(const struct sample_builder *builder,
                               struct remembered_place *remembered, uint64_t amount,
                               struct place otherwise)
{
	if (!remembered->known || remembered->charged > TRUSTED_CHARGE * builder->period ||
	    builder->last.time - remembered->seen > TRUSTED_AGE * builder->period)
		return otherwise;
	remembered->charged += amount;
	return remembered->place;
}

static uint64_t place_key(struct place place)
{
	return (uint64_t)place.path << 4 | place.side << 2 | place.idle << 1 | place.in_recorder;
}

static int append(struct built_sample *samples, int count, struct place place,
                  struct weights weights)
{
	struct built_sample *last = count ? &samples[count - 1] : samples;

	if (!weights_total(&weights))
		return count;
	if (count && place_key(last->place) == place_key(place)) {
		weights_add(&last->weights, &weights);
		return count;
	}
	samples[count] = (struct built_sample){ .place = place, .weights = weights };
	return count + 1;
}

static struct place present_place(const struct sample_builder *builder, const struct look *look)
{
	if (look->sighting != NOT_SEEN)
		return look->place;
	if (builder->left_asleep)
		return builder->sleeping.place;
	return builder->running.known ? builder->running.place : look->place;
}

static int64_t *owed_to(struct sample_builder *builder, struct place place)
{
	return &builder->owed[place_key(place) % BUILDER_CLAIMS];
}

static void pay(struct sample_builder *builder, struct place place, uint64_t cpu)
{
	int64_t *owed = owed_to(builder, place), limit = OWED_MAX * builder->period;

	*owed = MAX(MIN(*owed - (int64_t)cpu, limit), -limit);
	builder->all_owed = MAX(MIN(builder->all_owed - (int64_t)cpu, SHARING_TICKS * limit),
	                        -SHARING_TICKS * limit);
}

/*
 * Takes from the CPU time before a tick the part that is due to the previous tick's place. Waiting
 * for a core stays: it mostly starts at the very tick whose signal the thread gets on its return.
 */
static uint64_t take_arrears(struct sample_builder *builder, struct place here, uint64_t *cpu)
{
	int64_t *previous = owed_to(builder, builder->running.place),
		*present = owed_to(builder, here);
	int64_t due = ((int64_t)*cpu + *previous - *present) / 2;
	uint64_t arrears;

	if (!builder->running.known || previous == present || due <= 0)
		return 0;
	arrears = take(cpu, due);
	pay(builder, builder->running.place, arrears);
	return arrears;
}

/*
 * Where a thread ran before a sleep, with no tick since it woke. One that works in short bursts has
 * many of these for each tick, and they are the only time from which claims can be met.
 */
static struct place place_before_sleep(struct sample_builder *builder, uint64_t cpu,
                                       struct place asleep)
{
	for (unsigned age = 1; age <= MIN(builder->ticks, BUILDER_CREDITORS); age++) {
		struct place place = builder->creditors[(builder->ticks - age) % BUILDER_CREDITORS];

		if (*owed_to(builder, place) > (int64_t)cpu / 2)
			return place;
	}
	return cpu > WAKING_NS ? trusted_or(builder, &builder->running, cpu, asleep) : asleep;
}

/* In order of time: the end of an earlier sleep, running, the start of the present sleep. */
static int share_out(struct sample_builder *builder, const struct look *look,
                     struct built_sample *samples)
{
	struct weights awake = builder->carried, before = { 0 }, after = { 0 }, arrears = { 0 };
	struct place here = present_place(builder, look), ran = here,
		     slept = builder->sleeping.place;
	int count;

	before.blocked = take(&awake.blocked, UINT64_MAX);
	if (look->sighting == SEEN_ASLEEP) {
		after.blocked = take(&before.blocked,
		                     builder->left_asleep ? before.blocked / 2 : UINT64_MAX);
		ran = place_before_sleep(builder, awake.cpu, here);
	} else if (!builder->left_asleep) {
		slept = trusted_or(builder, &builder->sleeping, before.blocked, here);
	}
	if (look->sighting == SEEN_RUNNING)
		arrears.cpu = take_arrears(builder, here, &awake.cpu);
	pay(builder, ran, awake.cpu);
	count = append(samples, 0, builder->running.place, arrears);
	count = append(samples, count, slept, before);
	count = append(samples, count, ran, awake);
	return append(samples, count, here, after);
}

static void set_times(struct built_sample *samples, int count, const struct look *look)
{
	uint64_t time = look->is_clocked ? look->clocked_edge : look->time;

	while (count--) {
		samples[count].time = MAX(time, look->clocked_edge);
		take(&time, weights_total(&samples[count].weights));
	}
}

/*
 * A runtime that yields the core while it spins dodges the kernel's ticks, so the CPU time between
 * two of them says nothing if there was clocked time as well. The usual spacing stands in for it,
 * as it does for the first tick, which would otherwise claim half as much as the others.
 */
static void count_tick(struct sample_builder *builder, const struct look *look)
{
	int64_t claim = (int64_t)growth(look->cpu, builder->tick_cpu);

	if (look->claim)
		claim = (int64_t)look->claim;
	else if (builder->running.known && look->clocked == builder->tick_clocked)
		builder->tick_spacing += (claim - builder->tick_spacing) / SHARING_TICKS;
	else
		claim = builder->tick_spacing;
	builder->tick_cpu = look->cpu;
	builder->tick_clocked = look->clocked;
	builder->last_claim = claim;
	if (look->is_clocked)
		return;
	builder->creditors[builder->ticks++ % BUILDER_CREDITORS] = look->place;
	claim -= builder->all_owed / SHARING_TICKS;
	*owed_to(builder, look->place) += claim;
	builder->all_owed += claim;
}

int sample_builder_advance(struct sample_builder *builder, const struct look *look,
                           struct built_sample samples[BUILT_SAMPLES_MAX])
{
	struct remembered_place seen = { look->place, true, look->time, 0 };
	struct weights gap;
	int count;

	if (look->time < builder->last.time)
		return 0;
	gap = split_by_state(builder, look);
	if (look->sighting == SEEN_RUNNING)
		count_tick(builder, look);
	if (look->sighting == SEEN_ASLEEP)
		builder->sleeps_outside = !look->is_clocked;
	remove_clocked(&gap, growth(look->clocked, builder->last.clocked), builder->sleeps_outside);
	weights_add(&builder->carried, &gap);
	builder->last = *look;
	if (look->is_clocked && look->sighting != NOT_SEEN)
		return 0;

	count = share_out(builder, look, samples);
	set_times(samples, count, look);
	builder->carried = (struct weights){ 0 };
	if (look->sighting != NOT_SEEN) {
		builder->left_asleep = look->sighting == SEEN_ASLEEP;
		*(builder->left_asleep ? &builder->sleeping : &builder->running) = seen;
	}
	return count;
}
