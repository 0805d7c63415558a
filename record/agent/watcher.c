#include "record/agent/watcher.h"

#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "record/agent/account.h"
#include "record/agent/call_gate.h"
#include "record/agent/modules.h"
#include "record/agent/off_tick.h"
#include "record/agent/pace.h"
#include "record/agent/strays.h"
#include "record/agent/teams.h"
#include "record/common/system_call.h"

#ifndef SYS_close_range
#define SYS_close_range 436
#endif

enum { UNSHARE_TABLE = 2 /* CLOSE_RANGE_UNSHARE */, CLOSED_ONE_BY_ONE_MAX = 65536 };

/* A sleep that goes on is written this often, for the sake of a job that hangs or is killed. */
#define HEARTBEAT (250 * AGENT_MILLISECOND)

/* A thread that has not slept for this many of its periods is left alone while it ticks. */
enum { BUSY_PERIODS = 50 };

enum { STACK_SIZE = 192 * 1024 };

struct watcher {
	struct thread *self;
	bool own_descriptors; /* its table is private, so files can stay open unseen */
	int spool_descriptor;
	uint64_t random;
	uint64_t round, span; /* when the latest round began, and how long after the one before */
	struct off_tick off_tick;
	struct pace pace;
	struct strays strays;
};

enum state { RUNNABLE, ASLEEP, STATE_UNKNOWN };

static bool read_task_file(struct watcher *watcher, const struct thread *thread, const char *name,
                           int *file, char *text, size_t size)
{
	char path[64];
	long length;

	if (*file < 0) {
		snprintf(path, sizeof(path), "/proc/self/task/%d/%s", thread->tid, name);
		*file = system_call(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
	}
	if (*file < 0)
		return false;
	length = system_call(SYS_pread64, *file, text, size - 1, 0);
	if (!watcher->own_descriptors || *file > 200) {
		system_call(SYS_close, *file); /* leaves room under any limit on descriptors */
		*file = -1;
	}
	text[length > 0 ? length : 0] = '\0';
	return length > 0;
}

/* The file says "running", or has the call's number first and the stack pointer and pc last. */
static enum state read_state(struct watcher *watcher, struct thread *thread, long *number,
                             struct registers *at)
{
	char text[256], *pc, *sp;

	if (!read_task_file(watcher, thread, "syscall", &thread->watch.syscall_file, text,
	                    sizeof(text)))
		return STATE_UNKNOWN;
	pc = strrchr(text, ' ');
	sp = pc ? memrchr(text, ' ', pc - text) : NULL;
	if (!sp)
		return RUNNABLE;
	*number = strtol(text, NULL, 10);
	at->pc = strtoull(pc, NULL, 16);
	at->sp = strtoull(sp, NULL, 16);
	return ASLEEP;
}

static void read_run_queue(struct watcher *watcher, struct thread *thread)
{
	char text[96];

	if (read_task_file(watcher, thread, "schedstat", &thread->watch.schedstat_file, text,
	                   sizeof(text)) &&
	    strchr(text, ' '))
		thread->account.run_queue = strtoull(strchr(text, ' '), NULL, 10);
}

void watcher_expect_sleep(struct thread *thread, uint64_t since)
{
	thread->sampling.watched_until = since + BUSY_PERIODS * thread->sampling.period;
}

static void extend_sleep(struct watch *watch, uint64_t time)
{
	watch->last.clocked += watch->last.is_clocked ? time - watch->last.time : 0;
	watch->last.time = time;
}

static void enter_last_look(struct watcher *watcher, struct thread *thread)
{
	struct watch *watch = &thread->watch;

	if (watch->entered == watch->last.time || !spinlock_try(&thread->account.lock))
		return;
	account_enter(watcher->self, thread, &watch->last);
	spinlock_release(&thread->account.lock);
	watch->entered = watch->last.time;
	watcher_expect_sleep(thread, watch->last.time);
}

/*
 * Enters the end of a sleep before the next one, which would otherwise get a share of it. A thread
 * that was woken but got no core looked asleep too, so that wait is taken off.
 */
static void end_sleep(struct watcher *watcher, struct thread *thread)
{
	struct watch *watch = &thread->watch;
	uint64_t waited = thread->account.run_queue - watch->last.run_queue;

	extend_sleep(watch, watch->last.time - MIN(waited, watch->last.time - watch->entered));
	enter_last_look(watcher, thread);
}

static void begin_sleep(struct watcher *watcher, struct thread *thread, uint64_t cpu, long number,
                        struct registers at)
{
	struct look look = account_look(thread, agent_now(), cpu);
	bool is_gated = gate_is_in_call(thread);

	look.sighting = SEEN_ASLEEP;
	look.place.path =
		look.is_clocked || look.place.idle ? 0 : walk_sleeper(watcher->self, thread, at);
	/* If it woke meanwhile, the stack changed under the walk. */
	if (account_cpu_time(thread) != cpu)
		return;
	if (!look.is_clocked)
		off_tick_note_sleep(thread, number, is_gated);
	thread->watch.last = look;
	thread->watch.asleep = true;
	enter_last_look(watcher, thread);
}

/* A request follows the look at once, before the thread can have fallen asleep. */
static void look_for_sleep(struct watcher *watcher, struct thread *thread, uint64_t cpu,
                           bool wants_sample)
{
	struct watch *watch = &thread->watch;
	struct registers at = { 0 };
	long number = -1;
	enum state state = read_state(watcher, thread, &number, &at);

	if (wants_sample && state == RUNNABLE)
		off_tick_request(thread, cpu);
	/* Where the kernel won't tell, a clock that stands still must do. */
	if (state == STATE_UNKNOWN && cpu == watch->last.cpu)
		state = ASLEEP;
	read_run_queue(watcher, thread);
	if (watch->asleep)
		end_sleep(watcher, thread);
	watch->asleep = false;
	watch->last.cpu = cpu;
	if (state == ASLEEP && !modules_unloading())
		begin_sleep(watcher, thread, cpu, number, at);
}

static bool is_busy(const struct thread *thread, uint64_t now)
{
	return thread->sampling.last_tick + thread->sampling.period * 3 / 2 > now &&
	       thread->sampling.watched_until < now;
}

static void watch_thread(struct watcher *watcher, struct thread *thread, uint64_t now)
{
	struct watch *watch = &thread->watch;
	bool wants_sample = off_tick_choose(&watcher->off_tick, thread, now);
	uint64_t cpu = is_busy(thread, now) && !wants_sample ? 0 : account_cpu_time(thread);
	bool sleeps_on = watch->asleep && cpu == watch->last.cpu &&
	                 team_is_idle(thread) == watch->last.place.idle;

	if (sleeps_on) {
		extend_sleep(watch, MAX(now, watch->last.time));
		if (watch->entered + HEARTBEAT < now)
			enter_last_look(watcher, thread);
	} else if (cpu && !watch->asleep && !wants_sample &&
	           cpu - watch->last.cpu > (now - watch->round) * 15 / 16) {
		watch->last.cpu = cpu; /* it ran throughout, so the files need not be read */
	} else if (cpu) {
		look_for_sleep(watcher, thread, cpu, wants_sample);
	}
	if (cpu)
		watch->round = now;
	if (cpu && watch->asleep && !watch->last.is_clocked)
		account_sight_sleep(watcher->self, thread, watch->last.place, watcher->span);
}

static void close_task_files(struct thread *thread)
{
	if (thread->watch.syscall_file >= 0)
		system_call(SYS_close, thread->watch.syscall_file);
	if (thread->watch.schedstat_file >= 0)
		system_call(SYS_close, thread->watch.schedstat_file);
	thread->watch.syscall_file = thread->watch.schedstat_file = -1;
	off_tick_release(thread);
}

static void make_round(struct watcher *watcher)
{
	uint64_t now = agent_now();

	if (!*agent_gate.attached)
		return;
	agent.header->alive = now;
	watcher->span = now - watcher->round;
	watcher->round = now;
	pace_update(&watcher->pace, now);
	for (struct thread **link = &threads, *thread; (thread = *link);) {
		if (thread->ended) {
			*link = thread->next;
			close_task_files(thread);
			thread_free(thread);
			watcher->strays.continues = false;
			continue;
		}
		if (!thread->internal && agent_recording())
			watch_thread(watcher, thread, now);
		else if (!thread->internal)
			off_tick_release(thread);
		link = &thread->next;
	}
	strays_update(&watcher->strays, now);
}

/* Between half a period and one and a half, so that it keeps step with no program. */
static bool pause_for_a_period(struct watcher *watcher)
{
	uint64_t period = MAX(agent.settings.period, AGENT_MILLISECOND);

	watcher->random = hash_words(watcher->random, 1);
	return helper_sleep_until(&watcher_helper,
	                          agent_now() + period / 2 + watcher->random % period);
}

/* In the program's table, the watcher's files would take numbers that the program counts on. */
static bool take_empty_table(void)
{
	int count = MIN(system_limit(RLIMIT_NOFILE), CLOSED_ONE_BY_ONE_MAX);

	if (!system_call(SYS_close_range, 0, ~0U, UNSHARE_TABLE))
		return true;
	if (system_call(SYS_unshare, CLONE_FILES)) /* before Linux 5.9 */
		return false;
	for (int file = 0; file < count; file++)
		system_call(SYS_close, file);
	return true;
}

static void run_watcher(void)
{
	static struct watcher watcher;

	watcher = (struct watcher){ .self = agent_thread,
		                    .spool_descriptor = -1,
		                    .random = agent_now(),
		                    .round = agent_now() };
	watcher.self->guard.held = true;
	watcher.own_descriptors = take_empty_table();
	watcher.self->stream.descriptor =
		watcher.own_descriptors ? &watcher.spool_descriptor : NULL;
	watcher.off_tick = (struct off_tick){ .may_open_files = watcher.own_descriptors,
		                              .random = ~agent_now() };
	while (pause_for_a_period(&watcher)) {
		modules_catch_up();
		if (threads_lock()) {
			make_round(&watcher);
			threads_unlock();
		}
		off_tick_prepare(&watcher.off_tick, watcher.self);
	}
	if (threads_lock()) { /* another watcher may follow, with another table */
		for (struct thread *thread = threads; thread; thread = thread->next)
			close_task_files(thread);
		threads_unlock();
	}
}

struct helper watcher_helper = { .name = "accprof-watcher",
	                         .run = run_watcher,
	                         .stack_size = STACK_SIZE };
