#include "record/agent/sampler.h"

#include <sys/param.h>

#include "record/agent/account.h"
#include "record/agent/call_gate.h"
#include "record/agent/claims.h"
#include "record/agent/definitions.h"
#include "record/agent/pace.h"
#include "record/agent/sample_signal.h"
#include "record/agent/watcher.h"

/* After a slow sample, as of a very deep stack, ticks are skipped for this many times as long. */
enum { RESPITE = 10 };

/* What the kernel takes to deliver a signal and to return from it, in nanoseconds. */
enum { DELIVERY_NS = 5000 };

enum { NEARBY_CODE_BYTES = 64, DENSE_FAULTS_NS = 250000 };

/* CPU time: far more than a call needs to fall asleep, and than lies between two ticks. */
#define POSTPONEMENT (20 * AGENT_MILLISECOND)

extern AGENT_HIDDEN const char __ehdr_start[], _etext[];

static atomic_bool expects_migration;

void agent_expect_migration(void)
{
	expects_migration = true;
}

/* For long enough to be worth the watcher's looks; a brief nap at a barrier is not. */
static bool was_off_core(const struct look *before, const struct look *now)
{
	return now->time - before->time > now->cpu - before->cpu + agent.settings.period / 8;
}

/* Also notes a sleep that no gated call accounts for, since a signal could have cut it short. */
static bool has_slept(struct thread *thread, const struct look *look)
{
	struct sampling *sampling = &thread->sampling;
	long before = thread->account.voluntary_switches;
	unsigned calls = sampling->gated_calls - sampling->gated_calls_before;
	bool slept = account_has_slept(thread);

	sampling->gated_calls_before = sampling->gated_calls;
	if (thread->account.voluntary_switches - before > (long)calls + gate_is_in_call(thread) &&
	    look->clocked == thread->account.builder.tick_clocked)
		sampling->ungated_sleep = look->time;
	if (slept && was_off_core(&thread->account.builder.last, look))
		watcher_expect_sleep(thread, look->time);
	return slept;
}

/* Fills in all but the path. False if no sample is to be taken. */
static bool begin_look(struct thread *thread, enum sample_cause cause, const ucontext_t *context,
                       struct look *look)
{
	*look = account_look(thread, agent_now(), account_cpu_time(thread));
	if (!thread->account.open || !claims_admit(thread, cause, context, look) ||
	    look->cpu < thread->sampling.resume_cpu)
		return false;
	look->may_have_slept = has_slept(thread, look);
	look->sighting = SEEN_RUNNING;
	thread->sampling.last_tick = look->time;
	return true;
}

static bool needs_path(const struct look *look)
{
	return !look->is_clocked && !look->place.idle;
}

/* A thread that was woken and still waited for a core was not running at that instant. */
static bool was_only_waking(const struct thread *thread, enum sample_cause cause,
                            const struct look *look)
{
	return cause == CAUSE_REQUEST && thread->sampling.request.off_core &&
	       look->may_have_slept &&
	       look->place.path == thread->account.builder.sleeping.place.path;
}

/*
 * The driver counts a fault as major if it fetched the page from a device. Where such faults fill
 * the time, the accesses that follow one are slow for the same reason: no cache or page table has
 * their page yet. A sample then finds the thread near the instruction, in a loop also before it.
 */
static bool awaits_migration(struct thread *thread, const ucontext_t *context,
                             const struct look *look, long faults)
{
	uintptr_t pc = machine_interrupted(context).pc;
	bool is_dense, is_in_fault;

	if (faults <= 0)
		return false;
	is_dense =
		(uint64_t)faults * DENSE_FAULTS_NS > look->cpu - thread->account.builder.last.cpu;
	is_in_fault = machine_comes_from_fault(context) && (MACHINE_MARKS_FAULTS || is_dense);
	if (is_in_fault)
		thread->sampling.migrating_pc = pc;
	return is_in_fault || (is_dense && pc + NEARBY_CODE_BYTES - thread->sampling.migrating_pc <=
	                                           2 * NEARBY_CODE_BYTES);
}

/* With the guard held by the stopped code, its stack is not walked and nothing is written. */
static void take_sample(struct thread *thread, enum sample_cause cause, const ucontext_t *context,
                        bool has_guard)
{
	const char *pc = (const char *)machine_interrupted(context).pc;
	bool in_recorder = !has_guard || (pc >= __ehdr_start && pc < _etext);
	long major_faults = thread->account.major_faults;
	struct look look;

	if (!begin_look(thread, cause, context, &look))
		return;
	look.place.in_recorder = in_recorder && needs_path(&look);
	if (!needs_path(&look))
		look.place.path = 0;
	else if (has_guard)
		look.place.path = walk_interrupted(thread, context);
	else if (!look.place.path)
		look.place.path = thread->account.builder.running.place.path;
	if (expects_migration && has_guard && look.place.path && !in_recorder &&
	    awaits_migration(thread, context, &look, thread->account.major_faults - major_faults))
		look.place.path = definition_path(thread, look.place.path, SPOOL_MIGRATION, 0);
	if (was_only_waking(thread, cause, &look))
		return;
	if (has_guard)
		account_enter(thread, thread, &look);
	else
		account_enter_later(thread, &look);
	if (in_recorder && thread->account.builder.last.time == look.time)
		agent.header->overhead_sampled += thread->account.builder.last_claim;
	if (agent_now() - look.time > agent.settings.period / RESPITE)
		thread->sampling.resume_cpu =
			look.cpu + RESPITE * (account_cpu_time(thread) - look.cpu);
	agent.header->overhead_clocked +=
		DELIVERY_NS + MIN(agent_now() - look.time, agent.settings.period / RESPITE);
}

static uint32_t path_into(struct thread *thread, const void *function)
{
	uint64_t address;
	uint32_t module = agent_module(thread, (uintptr_t)function, &address);

	return definition_path(thread, agent_path(thread), module, address);
}

void sampler_sample_call(const void *function)
{
	struct thread *thread = agent_enter();
	struct look look;

	if (!thread)
		return;
	if (spinlock_try(&thread->account.lock)) {
		if (begin_look(thread, CAUSE_REQUEST, NULL, &look)) {
			look.place.path = needs_path(&look) ? path_into(thread, function) : 0;
			account_enter(thread, thread, &look);
			account_add_overhead(look.cpu);
		}
		spinlock_release(&thread->account.lock);
	}
	agent_leave(thread);
}

/* Returns the time that was left until the next tick, or minus an error's number. */
static int64_t set_timer(const struct thread *thread, int flags, uint64_t first)
{
	struct itimerspec schedule = { agent_timespec(thread->sampling.period),
		                       agent_timespec(first) },
			  before = { 0 };

	return system_call(SYS_timer_settime, thread->sampling.timer, flags, &schedule, &before)
	               ?: (int64_t)(before.it_value.tv_sec * AGENT_SECOND) +
	                          before.it_value.tv_nsec;
}

/*
 * A timer that is set to a past time fires at once. Unlike tgkill it needs no room in the queue of
 * signals, and an exec drops its signal, which would end the new image.
 */
void sampler_signal(const struct thread *thread)
{
	if (thread->sampling.has_timer)
		set_timer(thread, TIMER_ABSTIME, 1);
}

/* Any tick of the first period is as likely as another, so that short threads are seen fairly. */
static uint64_t first_tick(const struct thread *thread)
{
	return hash_words(agent_now(), thread->tid) % thread->sampling.period / agent.tick;
}

static bool start_timer(struct thread *thread)
{
	struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID,
		                  .sigev_signo = SAMPLE_SIGNAL,
		                  ._sigev_un._tid = thread->tid };

	thread->sampling.has_timer = !system_call(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event,
	                                          &thread->sampling.timer);
	if (thread->sampling.has_timer)
		set_timer(thread, 0, 1000 + first_tick(thread) * agent.tick);
	return thread->sampling.has_timer;
}

static void follow_pace(struct thread *thread)
{
	uint64_t period = pace_period(thread);

	if (period == thread->sampling.period || !thread->sampling.has_timer)
		return;
	thread->sampling.period = period;
	sample_builder_set_period(&thread->account.builder, MAX(period, agent.tick));
	set_timer(thread, 0, pace_offset(thread, period));
}

static enum sample_cause cause_of(struct thread *thread, const siginfo_t *info)
{
	if (info->si_code == POLL_IN)
		return CAUSE_PERF;
	return atomic_exchange(&thread->sampling.is_requested, false) ? CAUSE_REQUEST : CAUSE_TICK;
}

bool sampler_handle(const siginfo_t *info, const ucontext_t *context)
{
	bool is_ours = info->si_code == SI_TIMER || info->si_code == POLL_IN, has_guard;
	struct thread *thread = agent_thread;
	enum sample_cause cause;

	if (!is_ours || !thread || !*agent_gate.attached)
		return is_ours;
	cause = cause_of(thread, info);
	gate_check(thread, context);
	gate_count(&thread->sampling.signals, 1);
	has_guard = guard_take(thread);
	if (spinlock_try(&thread->account.lock)) {
		take_sample(thread, cause, context, has_guard);
		if (has_guard)
			follow_pace(thread);
		spinlock_release(&thread->account.lock);
	}
	if (has_guard)
		guard_release(thread);
	return true;
}

void sampler_begin(struct thread *thread)
{
	sample_signal_claim();
	watcher_expect_sleep(thread, agent_now());
	if (!start_timer(thread))
		agent_note(
			thread, SPOOL_NOTE_WARNING, 0,
			"A thread could not be sampled, for lack of a timer; raise `ulimit -i`.");
}

void sampler_end(struct thread *thread)
{
	if (thread->sampling.has_timer)
		system_call(SYS_timer_delete, thread->sampling.timer);
	thread->sampling.has_timer = false;
}

/* Only a thread that blocks the signal, by going past glibc, can have a perf event's waiting. */
static void drop_waiting_signals(const struct thread *thread)
{
	const uint64_t signal_alone = UINT64_C(1) << (SAMPLE_SIGNAL - 1),
		       deadline = agent_now() + POSTPONEMENT;
	const struct timespec no_time = { 0 };
	uint64_t blocked = 0;

	system_call(SYS_rt_sigprocmask, SIG_BLOCK, NULL, &blocked, sizeof(blocked));
	if (!(blocked & signal_alone))
		return;
	while (thread->sampling.source == SOURCE_PERF && agent_now() < deadline)
		system_call(SYS_sched_yield);
	while (system_call(SYS_rt_sigtimedwait, &signal_alone, NULL, &no_time, sizeof(blocked)) > 0)
		continue;
}

void sampler_pause(struct thread *thread, bool paused)
{
	if (paused) {
		sampler_end(thread);
		drop_waiting_signals(thread);
	} else {
		start_timer(thread);
	}
}

static bool has_timer(const struct thread *thread)
{
	return thread && *agent_gate.attached && thread->sampling.has_timer;
}

uint64_t sampler_postpone(void)
{
	int64_t remaining = has_timer(agent_thread) ? set_timer(agent_thread, 0, POSTPONEMENT) : 0;

	return MAX(remaining, 0);
}

void sampler_catch_up(uint64_t remaining)
{
	if (has_timer(agent_thread))
		set_timer(agent_thread, 0, remaining ?: 1);
}
