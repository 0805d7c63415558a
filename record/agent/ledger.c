#include "record/agent/ledger.h"

#include <sys/param.h>

/* How far a place that is no longer seen is trusted, in periods. */
enum { TRUSTED_CHARGE = 6, TRUSTED_AGE = 100 };

/* Running time this short, beside a sleep, is the cost of going to sleep and waking. */
enum { WAKING_NS = 60000 };

/* What a place may be owed or overpaid, in periods. The rest is chance, and forgotten. */
enum { OWED_MAX = 4 };

/* When the claims together exceed the time found, or fall short, this many ticks share the gap. */
enum { SHARING_TICKS = 32 };

void ledger_open(struct ledger *ledger, uint64_t period, const struct look *first)
{
	*ledger = (struct ledger){ .last = *first,
		                   .tick_cpu = first->cpu,
		                   .tick_opaque = first->opaque };
	ledger_set_period(ledger, period);
}

void ledger_set_period(struct ledger *ledger, uint64_t period)
{
	ledger->period = period;
	ledger->tick_spacing = (int64_t)period;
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

static struct weights split_by_state(struct ledger *ledger, const struct look *look)
{
	struct weights gap = { .blocked = growth(look->time, ledger->last.time) };

	gap.cpu = take(&gap.blocked, growth(look->cpu, ledger->last.cpu));
	ledger->run_queue_credit += growth(look->run_queue, ledger->last.run_queue);
	gap.preempted =
		take(&gap.blocked, look->may_have_slept ? (uint64_t)MAX(ledger->run_queue_credit, 0)
	                                                : UINT64_MAX);
	ledger->run_queue_credit -= gap.preempted;
	/* Up to date now. What is left over was counted as sleep a moment ago, and is made good. */
	if (look->sighting == SEEN_ASLEEP)
		ledger->run_queue_credit = MIN(MAX(ledger->run_queue_credit, 0),
		                               (int64_t)(TRUSTED_CHARGE * ledger->period));
	return gap;
}

/* The clocks are not read at region boundaries, so which state the opaque time had is a guess. */
static void remove_opaque(struct weights *gap, uint64_t opaque, bool sleeps_outside)
{
	uint64_t awake = gap->cpu + gap->preempted;

	if (!sleeps_outside)
		opaque -= take(&gap->blocked, opaque);
	if (awake && opaque < awake)
		opaque -= take(&gap->preempted, (double)opaque * gap->preempted / awake);
	opaque -= take(&gap->cpu, opaque);
	opaque -= take(&gap->preempted, opaque);
	take(&gap->blocked, opaque);
}

static void weights_add(struct weights *sum, const struct weights *more)
{
	sum->cpu += more->cpu;
	sum->blocked += more->blocked;
	sum->preempted += more->preempted;
}

static struct place trusted_or(const struct ledger *ledger, struct remembered_place *remembered,
                               uint64_t amount, struct place otherwise)
{
	if (!remembered->known || remembered->charged > TRUSTED_CHARGE * ledger->period ||
	    ledger->last.time - remembered->seen > TRUSTED_AGE * ledger->period)
		return otherwise;
	remembered->charged += amount;
	return remembered->place;
}

static int append(struct ledger_sample *samples, int count, struct place place,
                  struct weights weights)
{
	struct ledger_sample *last = count ? &samples[count - 1] : samples;

	if (!weights_total(&weights))
		return count;
	if (count && last->place.path == place.path && last->place.idle == place.idle) {
		weights_add(&last->weights, &weights);
		return count;
	}
	samples[count] = (struct ledger_sample){ .place = place, .weights = weights };
	return count + 1;
}

static struct place present_place(const struct ledger *ledger, const struct look *look)
{
	if (look->sighting != NOT_SEEN)
		return look->place;
	if (ledger->left_asleep)
		return ledger->sleeping.place;
	return ledger->running.known ? ledger->running.place : look->place;
}

static int64_t *owed_to(struct ledger *ledger, struct place place)
{
	return &ledger->owed[place.path % LEDGER_CLAIMS];
}

static void pay(struct ledger *ledger, struct place place, uint64_t cpu)
{
	int64_t *owed = owed_to(ledger, place), limit = OWED_MAX * ledger->period;

	*owed = MAX(MIN(*owed - (int64_t)cpu, limit), -limit);
	ledger->all_owed = MAX(MIN(ledger->all_owed - (int64_t)cpu, SHARING_TICKS * limit),
	                       -SHARING_TICKS * limit);
}

/*
 * Takes from the CPU time before a tick the part that is due to the previous tick's place. Waiting
 * for a core stays: it mostly starts at the very tick whose signal the thread gets on its return.
 */
static uint64_t take_arrears(struct ledger *ledger, struct place here, uint64_t *cpu)
{
	int64_t *previous = owed_to(ledger, ledger->running.place),
		*present = owed_to(ledger, here);
	int64_t due = ((int64_t)*cpu + *previous - *present) / 2;
	uint64_t arrears;

	if (!ledger->running.known || previous == present || due <= 0)
		return 0;
	arrears = take(cpu, due);
	pay(ledger, ledger->running.place, arrears);
	return arrears;
}

/* In order of time: the end of an earlier sleep, running, the start of the present sleep. */
static int share_out(struct ledger *ledger, const struct look *look, struct ledger_sample *samples)
{
	struct weights awake = ledger->carried, before = { 0 }, after = { 0 }, arrears = { 0 };
	struct place here = present_place(ledger, look), ran = here, slept = ledger->sleeping.place;
	int count;

	before.blocked = take(&awake.blocked, UINT64_MAX);
	if (look->sighting == SEEN_ASLEEP) {
		after.blocked = take(&before.blocked,
		                     ledger->left_asleep ? before.blocked / 2 : UINT64_MAX);
		if (awake.cpu > WAKING_NS)
			ran = trusted_or(ledger, &ledger->running, awake.cpu, here);
	} else if (!ledger->left_asleep) {
		slept = trusted_or(ledger, &ledger->sleeping, before.blocked, here);
	}
	if (look->sighting == SEEN_RUNNING)
		arrears.cpu = take_arrears(ledger, here, &awake.cpu);
	pay(ledger, ran, awake.cpu);
	count = append(samples, 0, ledger->running.place, arrears);
	count = append(samples, count, slept, before);
	count = append(samples, count, ran, awake);
	return append(samples, count, here, after);
}

static void set_times(struct ledger_sample *samples, int count, const struct look *look)
{
	uint64_t time = look->is_opaque ? look->opaque_edge : look->time;

	while (count--) {
		samples[count].time = MAX(time, look->opaque_edge);
		take(&time, weights_total(&samples[count].weights));
	}
}

/*
 * A runtime that yields the core while it spins dodges the kernel's ticks, so the CPU time between
 * two of them says nothing if there was opaque time as well. The usual spacing stands in for it,
 * as it does for the first tick, which would otherwise claim half as much as the others.
 */
static void count_tick(struct ledger *ledger, const struct look *look)
{
	int64_t claim = (int64_t)growth(look->cpu, ledger->tick_cpu);

	if (ledger->running.known && look->opaque == ledger->tick_opaque)
		ledger->tick_spacing += (claim - ledger->tick_spacing) / SHARING_TICKS;
	else
		claim = ledger->tick_spacing;
	ledger->tick_cpu = look->cpu;
	ledger->tick_opaque = look->opaque;
	if (look->is_opaque)
		return;
	claim -= ledger->all_owed / SHARING_TICKS;
	*owed_to(ledger, look->place) += claim;
	ledger->all_owed += claim;
}

int ledger_advance(struct ledger *ledger, const struct look *look,
                   struct ledger_sample samples[LEDGER_SAMPLES_MAX])
{
	struct remembered_place seen = { look->place, true, look->time, 0 };
	struct weights gap;
	int count;

	if (look->time < ledger->last.time)
		return 0;
	gap = split_by_state(ledger, look);
	if (look->sighting == SEEN_RUNNING)
		count_tick(ledger, look);
	if (look->sighting == SEEN_ASLEEP)
		ledger->sleeps_outside = !look->is_opaque;
	remove_opaque(&gap, growth(look->opaque, ledger->last.opaque), ledger->sleeps_outside);
	weights_add(&ledger->carried, &gap);
	ledger->last = *look;
	if (look->is_opaque && look->sighting != NOT_SEEN)
		return 0;

	count = share_out(ledger, look, samples);
	set_times(samples, count, look);
	ledger->carried = (struct weights){ 0 };
	if (look->sighting != NOT_SEEN) {
		ledger->left_asleep = look->sighting == SEEN_ASLEEP;
		*(ledger->left_asleep ? &ledger->sleeping : &ledger->running) = seen;
	}
	return count;
}
