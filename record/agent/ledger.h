/*
 * Turns looks at a thread into samples that cover all its time outside opaque regions, once.
 *
 * The clocks say exactly how much of the time between two looks was spent running, ready or
 * asleep. The looks say where: running time goes to where the thread was last seen running, and
 * sleep to where it was last seen asleep. Pure arithmetic, so that it can be tested alone.
 *
 * That alone would be biased: a tick soon after an opaque region or a sleep finds less time to
 * take than others do, so the routine that follows a wait would always come out short. Hence every
 * tick gives its place a claim to the CPU time since the previous tick, and the running time
 * between two ticks is divided between their places so as to even out what each is still owed.
 */
#ifndef ACCPROF_AGENT_LEDGER_H
#define ACCPROF_AGENT_LEDGER_H

#include "formats/model/vocabulary.h"

enum { LEDGER_SAMPLES_MAX = 3, LEDGER_CLAIMS = 251 };

struct place {
	uint32_t path;
	bool idle;
};

enum sighting { SEEN_RUNNING, SEEN_ASLEEP, NOT_SEEN };

struct look {
	uint64_t time;
	uint64_t cpu, run_queue, opaque; /* totals so far; run_queue may lag unless seen asleep */
	uint64_t opaque_edge;            /* when it last entered or left opaque time */
	bool is_opaque;
	bool may_have_slept;    /* since the last look */
	enum sighting sighting; /* NOT_SEEN closes the books, with `place` as the last resort */
	struct place place;
};

struct ledger_sample {
	uint64_t time;
	struct place place;
	struct weights weights;
};

struct remembered_place {
	struct place place;
	bool known;
	uint64_t seen, charged; /* when, and how much it was given on trust since */
};

struct ledger {
	uint64_t period;
	struct look last;
	int64_t run_queue_credit; /* waiting that the kernel reported and no sample has yet */
	struct weights carried;   /* found by looks inside opaque regions */
	struct remembered_place running, sleeping;
	bool left_asleep;               /* the last sample was of a sleep that may have gone on */
	bool sleeps_outside;            /* the last sleep seen was not in an opaque region */
	uint64_t tick_cpu, tick_opaque; /* the totals at the last tick, wherever that fell */
	int64_t tick_spacing;           /* in CPU time; a running mean */
	int64_t owed[LEDGER_CLAIMS];    /* claims less payments; paths may share an entry */
	int64_t all_owed;
};

void ledger_open(struct ledger *ledger, uint64_t period, const struct look *first);
void ledger_set_period(struct ledger *ledger, uint64_t period);
/* Returns the number of samples. */
int ledger_advance(struct ledger *ledger, const struct look *look,
                   struct ledger_sample samples[LEDGER_SAMPLES_MAX]);

#endif
