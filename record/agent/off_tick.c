#include "record/agent/off_tick.h"

#include <sched.h>
#include <sys/param.h>
#include <sys/prctl.h>

#include "record/agent/account.h"
#include "record/agent/call_gate.h"
#include "record/agent/perf_event.h"
#include "record/agent/sleeps.h"

/* A thread keeps time after so many signs of it, with work between them and none far apart. */
enum { SIGNS_NEEDED = 3 };
#define WORK_BETWEEN_SIGNS (AGENT_MILLISECOND / 50)
#define SIGNS_APART_MAX (1200 * AGENT_MILLISECOND)

/*
 * A fixed period can keep step with the program's too, so it is changed after so many. They are
 * counted in CPU time: in step with a system call, the event would give no signal at all.
 */
enum { PERIODS_UNCHANGED = 6 };

/* Requests are given up for a while if more than one in so many is spoilt. */
enum { SPOILT_ONE_IN = 32, SPOILT_AT_ONCE = 3 };
#define SPOILT_RESPITE (2 * AGENT_SECOND)

/* How long a thread stays on the ticks after a sleep that no gated call accounts for. */
#define WARINESS (50 * AGENT_MILLISECOND)
#define CROWDING_WINDOW (50 * AGENT_MILLISECOND)
/* Setting perf events up can take 20 ms, for which a short program would wait as it exits. */
#define WORTH_PREPARING (40 * AGENT_MILLISECOND)
#define LONGEST_SILENCE (100 * AGENT_MILLISECOND)

#ifndef SYS_epoll_pwait2
#define SYS_epoll_pwait2 441
#endif
#ifndef SYS_io_uring_enter
#define SYS_io_uring_enter 426
#endif

/*
 * On a core that it shares, the watcher would otherwise often run only at the next tick, or when
 * the program's thread sleeps. Linux 6.12 lets a thread with a short slice go first.
 */
static void be_punctual(void)
{
	struct {
		uint32_t size, policy;
		uint64_t flags;
		int32_t nice, priority;
		uint64_t slice, deadline, period;
	} scheduling = { 0 };

	system_call(SYS_prctl, PR_SET_TIMERSLACK, 1);
	if (system_call(SYS_sched_getattr, 0, &scheduling, sizeof(scheduling), 0) ||
	    scheduling.policy != SCHED_OTHER)
		return;
	scheduling.slice = AGENT_MILLISECOND / 10;
	system_call(SYS_sched_setattr, 0, &scheduling, 0);
}

void off_tick_prepare(struct off_tick *off_tick, struct thread *watcher)
{
	if (off_tick->is_prepared)
		return;
	off_tick->rate_needs_perf = agent.settings.period < agent.tick * 9 / 10;
	if (!off_tick->rate_needs_perf && !off_tick->keeps_time_until &&
	    !off_tick->is_worth_preparing)
		return;
	off_tick->is_prepared = true;
	off_tick->has_perf = off_tick->may_open_files && perf_event_is_allowed();
	be_punctual();
	if (off_tick->rate_needs_perf && !off_tick->has_perf)
		agent_note(watcher, SPOOL_NOTE_WARNING, 0,
		           "Running threads were sampled below the rate asked for: perf events are "
		           "not allowed here (kernel.perf_event_paranoid), or `ulimit -i` is below "
		           "1024.");
}

/* Where threads queue for the cores, the watcher gets one only as they give it up: no fair draw. */
static void judge_crowding(struct thread *thread, uint64_t now)
{
	struct off_tick_notes *notes = &thread->watch.off_tick;
	uint64_t cpu = thread->watch.last.cpu, wait = thread->account.run_queue;

	if (now - notes->crowding_time < CROWDING_WINDOW)
		return;
	thread->sampling.is_crowded = wait - notes->crowding_wait >
	                              MAX((cpu - notes->crowding_cpu) / 3, CROWDING_WINDOW / 20);
	notes->crowding_time = now;
	notes->crowding_cpu = cpu;
	notes->crowding_wait = wait;
}

static void look_for_signs(struct off_tick *off_tick, struct thread *thread, uint64_t now)
{
	struct off_tick_notes *notes = &thread->watch.off_tick;
	unsigned requests = thread->sampling.time_requests;
	bool is_sign = notes->napped || agent.has_interval_timer ||
	               requests - notes->time_requests >= TIME_REQUESTS_OF_A_SLEEP;
	uint64_t cpu;

	notes->time_requests = requests;
	notes->napped = false;
	if (!is_sign || off_tick->keeps_time_until > now + SIGNS_APART_MAX)
		return;
	cpu = account_cpu_time(thread);
	if (now - notes->sign_time > SIGNS_APART_MAX)
		notes->signs = 0;
	/* A library's thread that only wakes now and then sets no pace. */
	notes->signs +=
		cpu - notes->sign_cpu >= WORK_BETWEEN_SIGNS + (now - notes->sign_time) / 500 ||
		!notes->signs;
	notes->sign_time = now;
	notes->sign_cpu = cpu;
	if (notes->signs >= SIGNS_NEEDED)
		off_tick->keeps_time_until = now + 2 * SIGNS_APART_MAX;
}

static uint64_t random_period(struct off_tick *off_tick, const struct thread *thread)
{
	uint64_t period = thread->sampling.period;

	off_tick->random = hash_words(off_tick->random, 1);
	return period * 11 / 20 + off_tick->random % period;
}

static void stop_perf(struct thread *thread)
{
	struct off_tick_notes *notes = &thread->watch.off_tick;

	if (notes->perf_event >= 0)
		system_call(SYS_close, notes->perf_event);
	notes->perf_event = -1;
}

static void start_perf(struct off_tick *off_tick, struct thread *thread)
{
	struct off_tick_notes *notes = &thread->watch.off_tick;
	uint64_t period = random_period(off_tick, thread), cpu = account_cpu_time(thread);

	thread->sampling.perf_period = period;
	thread->sampling.ticks_until = cpu + period / 2;
	notes->perf_event = perf_event_start(thread->tid, period);
	notes->perf_failed = notes->perf_event < 0;
	notes->renewal_cpu = cpu + PERIODS_UNCHANGED * period;
	notes->heard_cpu = 0;
}

/*
 * A thread can block the signal by going past glibc. The timer's ticks then merge, but the perf
 * event's queue up, and a full queue would end the process.
 */
static bool is_deaf(struct thread *thread)
{
	struct off_tick_notes *notes = &thread->watch.off_tick;
	uint64_t cpu = thread->watch.last.cpu;

	if (notes->signals != thread->sampling.signals || !notes->heard_cpu)
		notes->heard_cpu = cpu;
	notes->signals = thread->sampling.signals;
	return cpu > notes->heard_cpu + LONGEST_SILENCE;
}

static void renew_period(struct off_tick *off_tick, struct thread *thread, uint64_t now)
{
	struct off_tick_notes *notes = &thread->watch.off_tick;
	struct sampling *sampling = &thread->sampling;
	uint64_t cpu = account_cpu_time(thread);

	if (cpu >= notes->renewal_cpu) {
		sampling->perf_old_period = sampling->perf_period;
		sampling->perf_period = random_period(off_tick, thread);
		sampling->perf_restart = cpu;
		perf_event_set_period(notes->perf_event, sampling->perf_period);
		notes->renewal_cpu = cpu + PERIODS_UNCHANGED * sampling->perf_period;
	}
	notes->renewal_time = now + (notes->renewal_cpu - cpu);
}

static bool keep_perf(struct off_tick *off_tick, struct thread *thread, uint64_t now)
{
	struct off_tick_notes *notes = &thread->watch.off_tick;

	if (is_deaf(thread))
		stop_perf(thread);
	else if (notes->perf_event < 0)
		start_perf(off_tick, thread);
	else if (now >= notes->renewal_time)
		renew_period(off_tick, thread, now);
	return notes->perf_event >= 0;
}

/* A thread that makes a gated call every few microseconds often does so while a signal is on its
 * way. */
static void judge_spoilage(struct thread *thread, uint64_t now)
{
	struct off_tick_notes *notes = &thread->watch.off_tick;
	unsigned spoilt = thread->sampling.spoilt_requests;

	notes->spoilage += (spoilt - notes->spoilt_requests) * SPOILT_ONE_IN;
	notes->spoilage -= notes->spoilage > 0;
	notes->spoilt_requests = spoilt;
	if (notes->spoilage > SPOILT_AT_ONCE * SPOILT_ONE_IN) {
		notes->spoilage = 0;
		notes->spoilt_time = now;
	}
}

static bool may_be_signalled(struct thread *thread, uint64_t now)
{
	const struct off_tick_notes *notes = &thread->watch.off_tick;
	const struct sampling *sampling = &thread->sampling;

	judge_spoilage(thread, now);
	return sleeps_are_gated() && !sampling->is_crowded && !sampling->calls_past_gate &&
	       (!notes->spoilt_time || notes->spoilt_time + SPOILT_RESPITE < now) &&
	       (notes->sleeps_on_futex || sampling->ungated_sleep + WARINESS < now);
}

static enum sample_source source_for(struct off_tick *off_tick, struct thread *thread, uint64_t now)
{
	uint64_t cpu = thread->watch.last.cpu;

	off_tick->is_worth_preparing |= cpu >= WORTH_PREPARING;
	/* A thread's first period is left to the ticks, so that a short one costs no event. */
	if (!off_tick->is_prepared || !thread->sampling.has_timer || cpu < agent.settings.period)
		return SOURCE_TICKS;
	if (off_tick->has_perf && !thread->watch.off_tick.perf_failed &&
	    agent.queued_signals < QUEUED_SIGNALS_MAX)
		return keep_perf(off_tick, thread, now) ? SOURCE_PERF : SOURCE_TICKS;
	return now < off_tick->keeps_time_until && may_be_signalled(thread, now) ? SOURCE_WATCHER
	                                                                         : SOURCE_TICKS;
}

bool off_tick_choose(struct off_tick *off_tick, struct thread *thread, uint64_t now)
{
	struct off_tick_notes *notes = &thread->watch.off_tick;
	unsigned calls = thread->sampling.gated_calls, calls_before = notes->gated_calls;
	enum sample_source source;

	judge_crowding(thread, now);
	look_for_signs(off_tick, thread, now);
	source = source_for(off_tick, thread, now);
	if (source != SOURCE_PERF)
		stop_perf(thread);
	if (source != thread->sampling.source)
		thread->sampling.source = source;
	if (source != SOURCE_TICKS && notes->tried &&
	    now - notes->tried + agent.settings.period < thread->sampling.period)
		return false;
	notes->span = notes->tried ? now - notes->tried : 0;
	notes->tried = now;
	notes->gated_calls = calls;
	if (source == SOURCE_TICKS || thread->sampling.is_crowded || !notes->span ||
	    thread->clocked_word & 1)
		return false;
	return source == SOURCE_WATCHER || calls != calls_before || gate_is_in_call(thread);
}

static void send_signal(struct thread *thread, int gate)
{
	thread->sampling.is_requested = true;
	if (!gate_change(thread, gate, GATE_SENDING)) {
		thread->sampling.is_requested = false;
		return;
	}
	sampler_signal(thread);
	gate_change(thread, GATE_SENDING, GATE_SENT);
}

void off_tick_request(struct thread *thread, uint64_t cpu)
{
	struct off_tick_notes *notes = &thread->watch.off_tick;
	bool off_core = account_cpu_time(thread) == cpu;
	int gate = thread->sampling.gate;

	if (gate == GATE_SAMPLE_DUE)
		return;
	thread->sampling.request =
		(struct sample_request){ notes->span, agent_now(), cpu, off_core };
	if (gate == GATE_IN_CALL) {
		/* Off its core in the call in which it sleeps, it has only just been woken. */
		if (!off_core || thread->sleep_call->pc != notes->nap_call)
			gate_change(thread, GATE_IN_CALL, GATE_SAMPLE_DUE);
	} else if (thread->sampling.source == SOURCE_WATCHER) {
		send_signal(thread, gate);
	}
}

/* The others go on after a signal. A futex's users must allow for waking early in any case. */
static bool fails_on_signal(long number)
{
	/* clang-format off */
	static const long numbers[] = {
		SYS_clock_nanosleep, SYS_epoll_pwait, SYS_epoll_pwait2, SYS_io_getevents,
		SYS_io_pgetevents, SYS_io_uring_enter, SYS_ioctl, SYS_msgrcv, SYS_msgsnd,
		SYS_nanosleep, SYS_ppoll, SYS_pselect6, SYS_recvfrom, SYS_recvmsg,
		SYS_rt_sigsuspend, SYS_rt_sigtimedwait, SYS_semop, SYS_semtimedop, SYS_sendmsg,
		SYS_sendto,
#ifdef SYS_poll /* newer architectures have only their successors */
		SYS_epoll_wait, SYS_pause, SYS_poll, SYS_select,
#endif
	};
	/* clang-format on */

	for (size_t i = 0; i < sizeof(numbers) / sizeof(*numbers); i++)
		if (numbers[i] == number)
			return true;
	return false;
}

void off_tick_note_sleep(struct thread *thread, long number, bool is_gated)
{
	struct off_tick_notes *notes = &thread->watch.off_tick;

	if (is_gated) {
		notes->napped = true;
		notes->nap_call = thread->sleep_call->pc;
	} else if (!thread->guard.held) {
		notes->sleeps_on_futex |= number == SYS_futex;
		if (fails_on_signal(number))
			thread->sampling.calls_past_gate = true;
	}
}

void off_tick_release(struct thread *thread)
{
	thread->sampling.source = SOURCE_TICKS;
	thread->watch.off_tick.tried = 0;
	stop_perf(thread);
}
