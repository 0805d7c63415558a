/* The agent's start and end. */
#include <dlfcn.h>
#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "record/agent/account.h"
#include "record/agent/definitions.h"
#include "record/agent/dynamic_symbols.h"
#include "record/agent/exit.h"
#include "record/agent/modules.h"
#include "record/agent/real.h"
#include "record/agent/sleeps.h"
#include "record/agent/sources.h"
#include "record/agent/state.h"
#include "record/agent/watcher.h"

static bool never;
static atomic_bool tried;

/* Ends all threads: the one that exits may be unknown, or inside the re-entrancy guard. */
static struct thread *closer;

struct agent_state agent;
struct agent_gate agent_gate = { .attached = &never };

struct thread *agent_adopt(void)
{
	int saved_errno = errno;

	if (!thread_is_over() && agent_start() && !agent_thread)
		thread_begin(thread_new(), SPOOL_THREAD_ADOPTED, agent_now());
	errno = saved_errno;
	return agent_thread;
}

bool agent_is_own_process(void)
{
	return agent_is_attached() && getpid() == agent.pid;
}

/* The loader's work and the libraries' constructors, which came before the agent could look. */
static void write_loading(struct thread *thread, uint64_t begin, uint64_t now)
{
	uint64_t cpu = account_cpu_time(thread), span = now - begin;
	struct built_sample loading = { .time = now,
		                        .place.path = definition_path(thread, 0, SPOOL_STARTUP, 0),
		                        .weights = { .cpu = cpu < span ? cpu : span,
		                                     .blocked = cpu < span ? span - cpu : 0 } };

	if (span)
		account_write(thread, thread, &loading);
}

static bool is_paused_at(uint64_t now)
{
	const struct agent_settings *settings = &agent.settings;
	uint64_t start = settings->launch + settings->delay;

	return settings->paused || now < start ||
	       (settings->duration && now >= start + settings->duration);
}

static bool begin_main_thread(uint64_t begin, bool recording)
{
	struct thread *thread;
	uint64_t now;

	/* Off at first, so that the account opens when loading ends rather than at `begin`. */
	agent_gate.recording = false;
	if (!thread_begin(thread_new(), SPOOL_THREAD_MAIN, begin) || !(thread = agent_enter()))
		return false;
	agent_note(thread, SPOOL_NOTE_MEASURED, MEASURE_STATES, NULL);
	if (!keeper_start())
		agent_note(thread, SPOOL_NOTE_WARNING, 0,
		           "The recorder could not start its own threads, so sleep is charged to "
		           "the routines that ran next; raise `ulimit -u` or `-v`.");
	now = agent_now();
	if (recording) {
		write_loading(thread, begin, now);
		account_open(thread, now);
	} else {
		switch_write(thread, begin, false);
	}
	agent_gate.recording = recording;
	agent_leave(thread);
	return true;
}

static void attach(bool forked, bool recording, uint64_t since)
{
	agent.pid = getpid();
	definitions_reset();
	threads_start();
	modules_start();
	if (!spool_file_open(forked) || !(closer = thread_new_internal()))
		return;
	if (!forked && agent.pid == agent.settings.launched_pid &&
	    agent.settings.launch < agent.header->begin)
		agent.header->begin = agent.settings.launch;
	__atomic_store_n(agent_gate.attached, true, __ATOMIC_RELEASE);
	if (begin_main_thread(agent.header->begin, recording))
		sources_start(forked);
	account_add_overhead(since);
}

static void detach_child(void)
{
	*agent_gate.attached = false;
	agent_thread = NULL;
}

/* A runtime that was opened with dlmopen gets a copy of its own, along with the tool library. */
static bool is_second_copy(void)
{
	return _r_debug.r_map && !dynamic_own_object();
}

bool agent_start(void)
{
	uint64_t since;
	bool *page;

	if (tried || atomic_exchange(&tried, true))
		return agent_is_attached();
	clock_start();
	since = agent_read_clock(CLOCK_THREAD_CPUTIME_ID);
	sleeps_start();
	real_start();
	if (is_second_copy() || !settings_read(&agent.settings) ||
	    !(page = agent_allocate(sizeof(*page))))
		return false;
	if (agent.settings.summary && !totals_start())
		return false;
	system_call(SYS_madvise, page, sizeof(*page), MADV_WIPEONFORK);
	agent_gate.attached = page;
	if (!agent.settings.launch || agent.settings.launch > agent_now())
		agent.settings.launch = agent_now();
	pthread_atfork(NULL, NULL, detach_child);
	exit_start();
	attach(false, !is_paused_at(agent_now()), since);
	dlerror();
	return *agent_gate.attached;
}

void agent_restart(void)
{
	attach(true, agent_recording(), agent_read_clock(CLOCK_THREAD_CPUTIME_ID));
}

/*
 * The finaliser knows threads that nothing joined by their common end. A sample can still move the
 * caller's, so that goes first.
 */
static void end_all_threads(struct thread *self, uint64_t now)
{
	if (self && !self->internal && !self->ended)
		now = thread_write_end(closer, self, now);
	for (struct thread *thread = threads; thread; thread = thread->next)
		if (thread != self && !thread->internal && !thread->ended)
			thread_write_end(closer, thread, now);
}

void agent_finish(void)
{
	struct thread *self = agent_thread;
	uint64_t now;

	if (!agent_is_own_process())
		return;
	if (self)
		self->guard.held = true;
	if (threads_lock()) {
		now = agent_now();
		agent_gate.recording = false;
		if (*agent_gate.attached)
			end_all_threads(self, now);
		agent.header->last_usage = settings_read_usage();
		agent.header->state = SPOOL_EXITED;
		keeper_write_out();
		*agent_gate.attached = false;
		threads_unlock();
	}
}

static __attribute__((constructor)) void on_load(void)
{
	int saved_errno = errno;

	agent_start();
	errno = saved_errno;
}

static __attribute__((destructor)) void on_unload(void)
{
	if (agent_is_own_process())
		sources_stop();
}
