#include "record/agent/sampler.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/mman.h>

#include "record/agent/account.h"
#include "record/agent/pace.h"
#include "record/agent/sample_signal.h"
#include "record/agent/watcher.h"
#include "record/common/system_call.h"

/* After a slow sample, as of a very deep stack, ticks are skipped for this many times as long. */
enum { RESPITE = 10 };

/* Each thread's timer takes a place in the queue of signals, which all of a user's jobs share. */
enum { LEAST_QUEUE = 1024 };

/* CPU time: far more than a call needs to fall asleep, and than lies between two ticks. */
#define POSTPONEMENT (20 * AGENT_MILLISECOND)
#define LONGEST_SILENCE (100 * AGENT_MILLISECOND)

/* For long enough to be worth the watcher's looks; a brief nap at a barrier is not. */
static bool was_off_core(const struct look *before, const struct look *now)
{
	return now->time - before->time > now->cpu - before->cpu + agent.settings.period / 8;
}

static void take_sample(struct thread *thread, const ucontext_t *context)
{
	struct sampling *sampling = &thread->sampling;
	struct look look = account_look(thread, agent_now(), account_cpu_time(thread));

	if (look.cpu < sampling->resume_cpu)
		return;
	look.may_have_slept = account_has_slept(thread);
	if (look.may_have_slept && was_off_core(&thread->account.builder.last, &look))
		watcher_expect_sleep(thread, look.time);
	sampling->last_tick = look.time;
	look.sighting = SEEN_RUNNING;
	look.place.path =
		look.is_clocked || look.place.idle ? 0 : walk_interrupted(thread, context);
	account_enter(thread, thread, &look);
	if (agent_now() - look.time > agent.settings.period / RESPITE)
		sampling->resume_cpu = look.cpu + RESPITE * (account_cpu_time(thread) - look.cpu);
}

/* Returns the time that was left until the next tick. */
static uint64_t set_timer(const struct thread *thread, uint64_t first)
{
	struct itimerspec schedule = { agent_timespec(thread->sampling.period),
		                       agent_timespec(first) },
			  before = { 0 };

	system_call(SYS_timer_settime, thread->sampling.timer, 0, &schedule, &before);
	return before.it_value.tv_sec * AGENT_SECOND + before.it_value.tv_nsec;
}

static bool start_timer(struct thread *thread)
{
	struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID,
		                  .sigev_signo = SAMPLE_SIGNAL,
		                  ._sigev_un._tid = thread->tid };

	thread->sampling.has_timer = !system_call(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event,
	                                          &thread->sampling.timer);
	/* It first expires at once, so that a short thread is sampled at its first kernel tick. */
	if (thread->sampling.has_timer)
		set_timer(thread, 1000);
	return thread->sampling.has_timer;
}

/* If the perf event's signal finds the user's queue full, the kernel sends a fatal SIGIO instead.
 */
static bool queue_has_room(const struct thread *thread)
{
	return thread->sampling.has_timer && system_limit(RLIMIT_SIGPENDING) >= LEAST_QUEUE;
}

/* A mapping keeps the event, so that it costs no descriptor and no child inherits it. */
static void *start_perf_event(const struct thread *thread)
{
	struct perf_event_attr wanted = { .size = sizeof(wanted),
		                          .type = PERF_TYPE_SOFTWARE,
		                          .config = PERF_COUNT_SW_TASK_CLOCK,
		                          .sample_period = thread->sampling.period,
		                          .exclude_kernel = 1,
		                          .exclude_hv = 1 };
	struct f_owner_ex owner = { F_OWNER_TID, thread->tid };
	int event = system_call(SYS_perf_event_open, &wanted, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
	long page = -1;

	if (event < 0)
		return NULL;
	if (!system_call(SYS_fcntl, event, F_SETOWN_EX, &owner) &&
	    !system_call(SYS_fcntl, event, F_SETSIG, SAMPLE_SIGNAL) &&
	    !system_call(SYS_fcntl, event, F_SETFL, O_ASYNC))
		page = system_call(SYS_mmap, NULL, MACHINE_PAGE, PROT_READ, MAP_SHARED, event, 0);
	system_call(SYS_close, event);
	return page < 0 ? NULL : (void *)page;
}

static bool faster_than_kernel_tick(const struct thread *thread)
{
	struct timespec tick = { 0 };

	system_call(SYS_clock_getres, CLOCK_MONOTONIC_COARSE, &tick);
	return thread->sampling.period < (uint64_t)tick.tv_nsec * 9 / 10;
}

static void end_perf_event(struct thread *thread)
{
	void *page = atomic_exchange(&thread->sampling.perf_page, NULL);

	if (page)
		system_call(SYS_munmap, page, MACHINE_PAGE);
}

/*
 * A thread can block the signal by going past glibc. The timer's ticks then merge, but the perf
 * event's queue up, and a full queue would end the process. So the event stops until a tick
 * arrives.
 */
void sampler_check_delivery(struct thread *thread, uint64_t cpu)
{
	if (!thread->sampling.perf_page || !spinlock_try(&thread->account.lock))
		return;
	if (cpu > thread->account.builder.tick_cpu + LONGEST_SILENCE) {
		end_perf_event(thread);
		thread->sampling.perf_stopped = true;
	}
	spinlock_release(&thread->account.lock);
}

static void renew_perf_event(struct thread *thread)
{
	end_perf_event(thread);
	thread->sampling.perf_stopped = false;
	if (faster_than_kernel_tick(thread) && queue_has_room(thread))
		thread->sampling.perf_page = start_perf_event(thread);
}

static void follow_pace(struct thread *thread)
{
	uint64_t period = pace_period(thread);

	if ((period == thread->sampling.period && !thread->sampling.perf_stopped) ||
	    !thread->sampling.has_timer)
		return;
	thread->sampling.period = period;
	sample_builder_set_period(&thread->account.builder, period);
	set_timer(thread, pace_offset(thread, period));
	renew_perf_event(thread);
}

bool sampler_handle(const siginfo_t *info, const ucontext_t *context)
{
	bool is_tick = info->si_code == SI_TIMER || info->si_code == POLL_IN;
	struct thread *thread = agent_thread;

	/* A tick that finds the recorder at work is skipped; the next sample covers its time. */
	if (!is_tick || !thread || !guard_take(thread))
		return is_tick;
	if (spinlock_try(&thread->account.lock)) {
		if (thread->account.open)
			take_sample(thread, context);
		follow_pace(thread);
		spinlock_release(&thread->account.lock);
	}
	guard_release(thread);
	return true;
}

void sampler_begin(struct thread *thread)
{
	sample_signal_claim();
	watcher_expect_sleep(thread, agent_now());
	account_has_slept(thread);
	if (!start_timer(thread))
		agent_note(
			thread, SPOOL_NOTE_WARNING, 0,
			"A thread could not be sampled, for lack of a timer; raise `ulimit -i`.");
	renew_perf_event(thread);
	if (thread->tid == agent.pid && !thread->sampling.perf_page &&
	    faster_than_kernel_tick(thread))
		agent_note(thread, SPOOL_NOTE_WARNING, 0,
		           "Running threads were sampled at the kernel's tick rate, below the rate "
		           "asked for: perf events are not allowed here "
		           "(kernel.perf_event_paranoid), or `ulimit -i` is below 1024.");
}

void sampler_end(struct thread *thread)
{
	if (thread->sampling.has_timer)
		system_call(SYS_timer_delete, thread->sampling.timer);
	thread->sampling.has_timer = false;
	end_perf_event(thread);
}

void sampler_pause(struct thread *thread, bool paused)
{
	if (paused)
		sampler_end(thread);
	else if (start_timer(thread))
		renew_perf_event(thread);
}

static bool has_timer(const struct thread *thread)
{
	return thread && *agent_gate.attached && thread->sampling.has_timer;
}

uint64_t sampler_postpone(void)
{
	return has_timer(agent_thread) ? set_timer(agent_thread, POSTPONEMENT) : 0;
}

void sampler_catch_up(uint64_t remaining)
{
	if (has_timer(agent_thread))
		set_timer(agent_thread, remaining ?: 1);
}
