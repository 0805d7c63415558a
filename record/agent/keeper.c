#include <sys/param.h>

#include "record/agent/helper.h"
#include "record/agent/sample_signal.h"
#include "record/agent/sources.h"
#include "record/agent/watcher.h"

/* Twice a second, so that a kill loses less than the last second of buffered records. */
#define QUICK_TICK (25 * AGENT_MILLISECOND)
#define TICK (AGENT_SECOND / 2)

/* The ticks of the sources call other libraries, such as CUPTI. */
enum { STACK_SIZE = 512 * 1024 };

static struct helper keeper;
static _Atomic uint64_t tick_length = TICK;

void keeper_write_out(void)
{
	for (struct thread *thread = threads; thread; thread = thread->next)
		stream_write_out(&thread->stream);
	spool_file_stamp(agent_now());
}

static atomic_bool has_quick_ticks;

static void tick(void)
{
	/* Before glibc 2.34, dlmopen loads a second libpthread, which takes the signal. */
	sample_signal_claim();
	if (*agent_gate.attached)
		sources_tick();
	if (!threads_lock())
		return;
	if (*agent_gate.attached)
		keeper_write_out();
	threads_unlock();
}

/* Switches when the time has come, once in the life of a process. Returns the time, or never. */
static uint64_t switch_at(uint64_t delay, bool on)
{
	static bool done[2];
	uint64_t time = agent.settings.launch + delay;

	if (!done[on] && agent_now() >= time) {
		done[on] = true;
		agent_switch(on);
	}
	return done[on] ? UINT64_MAX : time;
}

static void run_keeper(void)
{
	const struct agent_settings *settings = &agent.settings;
	uint64_t last_tick = agent_now(), on = UINT64_MAX, off = UINT64_MAX, next;

	do {
		if (settings->delay && !settings->paused)
			on = switch_at(settings->delay, true);
		if (settings->duration)
			off = switch_at(settings->delay + settings->duration, false);
		if (agent_now() >= last_tick + tick_length) {
			tick();
			last_tick = agent_now();
		}
		next = MIN(last_tick + tick_length, MIN(on, off));
		if (has_quick_ticks && *agent_gate.attached) {
			sources_quick_tick();
			next = MIN(next, agent_now() + QUICK_TICK);
		}
	} while (helper_sleep_until(&keeper, next));
}

static struct helper keeper = { .name = "accprof-keeper",
	                        .run = run_keeper,
	                        .stack_size = STACK_SIZE };

void agent_hurry_ticks(uint64_t length)
{
	tick_length = MIN(length, TICK);
	helper_wake(&keeper);
}

void agent_start_quick_ticks(void)
{
	has_quick_ticks = true;
	helper_wake(&keeper);
}

bool keeper_start(void)
{
	return helper_start(&watcher_helper) && helper_start(&keeper);
}

void keeper_stop(void)
{
	helper_stop(&keeper);
	helper_stop(&watcher_helper);
}
