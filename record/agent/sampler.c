#include "record/agent/sampler.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "record/agent/account.h"
#include "record/agent/pace.h"
#include "record/agent/signals.h"
#include "record/agent/teams.h"
#include "record/agent/watcher.h"

/* After a slow sample, as of a very deep stack, ticks are skipped for this many times as long. */
enum { RESPITE = 10 };

static char timer_tag;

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
	if (look.may_have_slept && was_off_core(&thread->account.ledger.last, &look))
		watcher_expect_sleep(thread, look.time);
	sampling->last_tick = look.time;
	look.sighting = SEEN_RUNNING;
	look.place.path = look.is_opaque || look.place.idle ? 0 : walk_interrupted(thread, context);
	account_enter(thread, thread, &look);
	if (agent_now() - look.time > agent.settings.period / RESPITE)
		sampling->resume_cpu = look.cpu + RESPITE * (account_cpu_time(thread) - look.cpu);
}

static void set_timer(const struct thread *thread, uint64_t first)
{
	struct itimerspec schedule = { agent_timespec(thread->sampling.period),
		                       agent_timespec(first) };

	syscall(SYS_timer_settime, thread->sampling.timer, 0, &schedule, NULL);
}

static bool start_timer(struct thread *thread)
{
	struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID,
		                  .sigev_signo = SAMPLE_SIGNAL,
		                  .sigev_value.sival_ptr = &timer_tag,
		                  ._sigev_un._tid = thread->tid };

	thread->sampling.has_timer = !syscall(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event,
	                                      &thread->sampling.timer);
	/* It first expires at once, so that a short thread is sampled at its first kernel tick. */
	if (thread->sampling.has_timer)
		set_timer(thread, 1000);
	return thread->sampling.has_timer;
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
	int event = syscall(SYS_perf_event_open, &wanted, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
	void *page = MAP_FAILED;

	if (event < 0)
		return NULL;
	if (!fcntl(event, F_SETOWN_EX, &owner) && !fcntl(event, F_SETSIG, SAMPLE_SIGNAL) &&
	    !fcntl(event, F_SETFL, O_ASYNC))
		page = mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, event, 0);
	syscall(SYS_close, event);
	return page == MAP_FAILED ? NULL : page;
}

static bool faster_than_kernel_tick(const struct thread *thread)
{
	struct timespec tick;

	return !clock_getres(CLOCK_MONOTONIC_COARSE, &tick) &&
	       thread->sampling.period < (uint64_t)tick.tv_nsec * 9 / 10;
}

static void end_perf_event(struct thread *thread)
{
	agent_release(thread->sampling.perf_page, getpagesize());
	thread->sampling.perf_page = NULL;
}

static void renew_perf_event(struct thread *thread)
{
	end_perf_event(thread);
	if (faster_than_kernel_tick(thread))
		thread->sampling.perf_page = start_perf_event(thread);
}

static void follow_pace(struct thread *thread)
{
	uint64_t period = pace_period(thread);

	if (period == thread->sampling.period || !thread->sampling.has_timer)
		return;
	thread->sampling.period = period;
	ledger_set_period(&thread->account.ledger, period);
	set_timer(thread, pace_offset(thread, period));
	renew_perf_event(thread);
}

bool sampler_handle(const siginfo_t *info, const ucontext_t *context)
{
	bool from_timer = info->si_code == SI_TIMER && info->si_value.sival_ptr == &timer_tag;
	bool from_perf = info->si_code == POLL_IN;
	/* A tick that finds the recorder at work is skipped; the next sample covers its time. */
	struct thread *thread = (from_timer || from_perf) && agent_thread ? agent_enter() : NULL;

	if (thread) {
		if (latch_try(&thread->account.latch)) {
			if (thread->account.open)
				take_sample(thread, context);
			follow_pace(thread);
			latch_release(&thread->account.latch);
		}
		agent_leave(thread);
	}
	return from_timer || from_perf;
}

void sampler_begin(struct thread *thread)
{
	signals_unblock(thread);
	watcher_expect_sleep(thread, agent_now());
	account_has_slept(thread);
	if (!start_timer(thread))
		agent_note(
			thread, SPOOL_NOTE_WARNING, 0,
			"A thread could not be sampled, for lack of a timer; raise `ulimit -i`.");
	if (!faster_than_kernel_tick(thread))
		return;
	thread->sampling.perf_page = start_perf_event(thread);
	if (!thread->sampling.perf_page && thread->tid == agent.pid)
		agent_note(thread, SPOOL_NOTE_WARNING, 0,
		           "Running threads were sampled at the kernel's tick rate, below the rate "
		           "asked for: perf events are not allowed here "
		           "(kernel.perf_event_paranoid).");
}

void sampler_end(struct thread *thread)
{
	if (thread->sampling.has_timer)
		syscall(SYS_timer_delete, thread->sampling.timer);
	thread->sampling.has_timer = false;
	end_perf_event(thread);
}

void sampler_pause(struct thread *thread, bool paused)
{
	if (paused == thread->sampling.paused || !agent_is_own_process() || !agent_enter())
		return;
	thread->sampling.paused = paused;
	if (paused)
		sampler_end(thread);
	else if (start_timer(thread))
		renew_perf_event(thread);
	agent_leave(thread);
}
