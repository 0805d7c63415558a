/*
 * Turns looks at a thread into samples that cover all its time outside clocked regions, once.
 *
 * The clocks say exactly how much of the time between two looks was spent running, ready or
 * asleep. The looks say where: running time goes to where the thread was last seen running, and
 * sleep to where it was last seen asleep. Pure arithmetic, so that it can be tested alone.
 *
 * That alone would be biased: a tick soon after a clocked region or a sleep finds less time to
 * take than others do, so the routine that follows a wait would always come out short. Hence every
 * tick gives its place a claim to the CPU time since the previous tick, and the running time
 * between two ticks is divided between their places so as to even out what each is still owed.
 */
#ifndef ACCPROF_AGENT_SAMPLE_BUILDER_H
#define ACCPROF_AGENT_SAMPLE_BUILDER_H

#include "formats/model/vocabulary.h"

enum { BUILT_SAMPLES_MAX = 3, BUILDER_CLAIMS = 251, BUILDER_CREDITORS = 4 };

struct place {
	uint32_t path;
	bool idle;
	uint8_t side;     /* enum sample_side */
	bool in_recorder; /* the agent was at work, for the code at `path` */
};

enum sighting { SEEN_RUNNING, SEEN_ASLEEP, NOT_SEEN };

struct look {
	uint64_t time;
	uint64_t cpu, run_queue, clocked; /* totals so far; run_queue may lag unless seen asleep */
	uint64_t clocked_edge;            /* when it last entered or left clocked time */
	uint64_t claim; /* the CPU time that it stands for; 0 for that since the previous tick */
	bool is_clocked;
	bool may_have_slept;    /* since the last look */
	enum sighting sighting; /* NOT_SEEN is the last look, with `place` as the last resort */
	struct place place;
};

struct built_sample {
	uint64_t time;
	struct place place;
	struct weights weights;
};

struct remembered_place {
	struct place place;
	bool known;
	uint64_t seen, charged; /* when, and how much it was given on trust since */
};

struct sample_builder {
	uint64_t period;
	struct look last;
	int64_t run_queue_credit; /* waiting that the kernel reported and no sample has yet */
	struct weights carried;   /* found by looks inside clocked regions */
	struct remembered_place running, sleeping;
	bool left_asleep;                /* the last sample was of a sleep that may have gone on */
	bool sleeps_outside;             /* the last sleep seen was not in a clocked region */
	uint64_t tick_cpu, tick_clocked; /* the totals at the last tick, wherever that fell */
	int64_t tick_spacing;            /* in CPU time; a running mean */
	int64_t owed[BUILDER_CLAIMS];    /* claims less payments; paths may share an entry */
	int64_t all_owed;
	uint64_t last_claim;
	struct place creditors[BUILDER_CREDITORS]; /* the latest ticks' places */
	unsigned ticks;
};

void sample_builder_open(struct sample_builder *builder, uint64_t period, const struct look *first);
void sample_builder_set_period(struct sample_builder *builder, uint64_t period);
/* Returns the number of samples. */
int sample_builder_advance(struct sample_builder *builder, const struct look *look,
                           struct built_sample samples[BUILT_SAMPLES_MAX]);

#endif
