#include "formats/import/host_time.h"

#include "formats/base/order.h"
#include "formats/import/callers.h"

/*
 * A sampler sees nothing while a thread sleeps, and often nothing while it is in the kernel. So a
 * sample stands for at most so many nanoseconds, and the rest is nobody's.
 */
enum { SAMPLE_REACH = 20000000, UNSAMPLED_STEP = 1000000 };

static struct imported_thread *thread_of(const struct host_time *time)
{
	return &time->importer->threads.items[time->of.thread];
}

static bool is_main(const struct host_time *time)
{
	return thread_of(time)->is_main;
}

static bool is_in(const struct host_time *time, uint32_t context, enum runtime runtime)
{
	return time->importer->contexts.items[context].runtimes >> runtime & 1;
}

static void write_sample(struct host_time *time, uint64_t at, uint32_t context,
                         struct weights weights, bool idle)
{
	if (weights_total(&weights))
		store_add(
			&time->importer->store,
			&(struct stored_event){ STORED_SAMPLE,
		                                at,
		                                { context, weights.cpu, weights.blocked, idle } });
}

/* Other threads than the first are taken to be without work whenever nothing shows any. */
static void disown_excess(struct host_time *time, uint64_t kept)
{
	struct weights *unclaimed = &time->of.unclaimed, excess = { 0 };
	uint64_t over = weights_total(unclaimed) - MIN(weights_total(unclaimed), kept);

	excess.blocked = MIN(over, unclaimed->blocked);
	excess.cpu = over - excess.blocked;
	unclaimed->blocked -= excess.blocked;
	unclaimed->cpu -= excess.cpu;
	write_sample(time, time->of.now - weights_total(unclaimed), time->unattributed, excess,
	             !is_main(time));
}

static uint64_t reach(const struct host_time *time)
{
	return thread_of(time)->has_samples ? SAMPLE_REACH : 0;
}

static void claim(struct host_time *time, uint32_t context)
{
	bool idle = !is_main(time) && routine_on(time->importer, context) == TRACE_NONE &&
	            is_in(time, context, RUNTIME_OMP);

	write_sample(time, time->of.now, context, time->of.unclaimed, idle);
	time->of.unclaimed = (struct weights){ 0 };
}

/* Where no sample follows, the latest one goes on standing for the time. */
static void claim_for_latest(struct host_time *time)
{
	struct weights rest = time->of.unclaimed;
	uint64_t total = weights_total(&rest),
		 own = time->of.sampled == TRACE_NONE ? 0 : reach(time);

	time->of.unclaimed = (struct weights){ .cpu = MIN(rest.cpu, own) };
	time->of.unclaimed.blocked = MIN(rest.blocked, own - time->of.unclaimed.cpu);
	rest.cpu -= time->of.unclaimed.cpu;
	rest.blocked -= time->of.unclaimed.blocked;
	time->of.now -= weights_total(&rest);
	if (total > weights_total(&rest))
		claim(time, time->of.sampled);
	time->of.now += weights_total(&rest);
	time->of.unclaimed = rest;
	disown_excess(time, 0);
}

static void pass(struct host_time *time, uint64_t until)
{
	struct thread_time *of = &time->of;

	if (until > of->now && !thread_of(time)->has_periods)
		*(of->runs ? &of->unclaimed.cpu : &of->unclaimed.blocked) += until - of->now;
	of->now = MAX(of->now, until);
}

static void pass_with_stay(struct host_time *time, uint64_t until)
{
	if (time->of.stay != TRACE_NONE && time->of.stay_end <= until) {
		pass(time, time->of.stay_end);
		claim(time, time->of.stay);
		time->of.stay = TRACE_NONE;
	}
	pass(time, until);
}

/*
 * Many samples have only the function that was running. One of the system's can be called from
 * anywhere, so it takes its callers, or else any routine, only from a sample just before.
 */
static uint32_t whole_path(struct host_time *time, const struct sort_record *sample)
{
	struct importer *importer = time->importer;
	struct thread_time *of = &time->of;
	uint32_t context = sample->value[0];
	struct context_draft given = importer->contexts.items[context];

	importer->processes.items[thread_of(time)->process].uses_mpi |=
		is_in(time, context, RUNTIME_MPI);
	if (given.routine != TRACE_NONE) {
		context = callers_complete(importer, of->thread, context, 0);
		callers_learn(importer, of->thread, context, sample->key[1]);
		of->routine = routine_on(importer, context);
		of->routine_time = sample->key[1];
		thread_of(time)->runs_user_code |= given.user_routine != TRACE_NONE;
	} else if (given.is_partial && of->routine != TRACE_NONE &&
	           sample->key[1] - of->routine_time <= SAMPLE_REACH) {
		context = callers_complete(importer, of->thread, context,
		                           sample->key[1] - SAMPLE_REACH);
		if (context == sample->value[0])
			context = callers_graft(importer, of->routine, context);
	}
	return context == IMPORT_UNKNOWN_CALLERS ? time->unattributed : context;
}

/* Its time is too rough to say whether it fell inside a call, but its frames do. */
static void take_periodic(struct host_time *time, uint32_t context, uint64_t period)
{
	const struct imported_process *process =
		&time->importer->processes.items[thread_of(time)->process];

	if (process->has_calls && is_in(time, context, RUNTIME_GPU))
		return;
	time->of.unclaimed.cpu = period;
	claim(time, context);
}

static void take(struct host_time *time, const struct sort_record *record)
{
	struct thread_time *of = &time->of;
	uint32_t context = whole_path(time, record);

	if (of->stay != TRACE_NONE)
		return;
	if (record->key[2] == RECORD_STAY) {
		/* Without a routine it says less than the samples around it. */
		if (routine_on(time->importer, context) == TRACE_NONE ||
		    thread_of(time)->has_periods)
			return;
		claim_for_latest(time);
		of->stay = context;
		of->stay_end = record->value[1];
	} else if (record->value[1]) {
		take_periodic(time, context, record->value[1]);
	} else {
		disown_excess(time, SAMPLE_REACH);
		claim(time, of->sampled = context);
	}
}

static void step(struct host_time *time)
{
	uint64_t interval = time->next->key[1] - time->of.sample_time;

	if (time->next->key[2] == RECORD_SAMPLE && !time->next->value[1]) {
		time->intervals += interval <= SAMPLE_REACH;
		time->interval_time += interval <= SAMPLE_REACH ? interval : 0;
		time->of.sample_time = time->next->key[1];
	}
	time->next = sort_queue_next(&time->importer->samples);
}

static bool has_next(const struct host_time *time, uint64_t before)
{
	return time->next && time->next->key[0] == time->of.thread && time->next->key[1] < before;
}

void host_time_advance(struct host_time *time, uint64_t until)
{
	for (; has_next(time, until + 1); step(time)) {
		pass_with_stay(time, time->next->key[1]);
		if (time->next->key[2] == RECORD_SWITCH)
			time->of.runs = time->next->value[0];
		else
			take(time, time->next);
	}
	pass_with_stay(time, until);
	if (time->of.stay == TRACE_NONE &&
	    weights_total(&time->of.unclaimed) > reach(time) + UNSAMPLED_STEP)
		disown_excess(time, reach(time));
}

uint32_t host_time_skip_call(struct host_time *time, uint64_t end)
{
	struct importer *importer = time->importer;
	uint32_t caller = TRACE_NONE;

	for (; has_next(time, end); step(time)) {
		const struct sort_record *record = time->next;

		if (record->key[2] == RECORD_SWITCH) {
			time->of.runs = record->value[0];
			continue;
		}
		if (record->key[2] == RECORD_SAMPLE && record->value[1])
			take_periodic(time, whole_path(time, record), record->value[1]);
		else if (user_routine_on(importer, record->value[0]) != TRACE_NONE)
			caller = user_routine_on(importer, whole_path(time, record));
	}
	time->of.now = MAX(time->of.now, end);
	return caller;
}

void host_time_begin(struct host_time *time, uint32_t thread)
{
	struct importer *importer = time->importer;

	if (!thread) {
		struct region region = { UNATTRIBUTED_NAME, .role = REGION_PSEUDO };

		time->unattributed =
			context_below(importer, TRACE_NONE, import_region(importer, region));
		time->next = sort_queue_next(&importer->samples);
	}
	time->of = (struct thread_time){ .thread = thread,
		                         .now = importer->threads.items[thread].life.begin,
		                         .runs = true,
		                         .sampled = TRACE_NONE,
		                         .routine = TRACE_NONE,
		                         .stay = TRACE_NONE };
}

void host_time_end(struct host_time *time)
{
	host_time_advance(time, thread_of(time)->life.end);
	claim_for_latest(time);
	if (time->intervals)
		time->importer->trace->sample_period = time->interval_time / time->intervals;
}
