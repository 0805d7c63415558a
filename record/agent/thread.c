#include "record/agent/thread.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/prctl.h>

#include "record/agent/account.h"
#include "record/agent/definitions.h"
#include "record/agent/sampler.h"
#include "record/agent/signal_stack.h"
#include "record/agent/sleeps.h"
#include "record/agent/sources.h"
#include "record/agent/watcher.h"
#include "record/common/system_call.h"

enum { MODULES_MAX = 512, NAMES_MAX = 4096, REGIONS_MAX = 4096, PATHS_MAX = 32768 };

#define MAIN_STACK_MAX (UINT64_C(256) << 30)

extern void *__libc_stack_end;

__thread struct thread *agent_thread;
static __thread bool over;

struct thread *threads;
atomic_int threads_alive;
static pthread_mutex_t list_lock;
static pthread_key_t end_key;

bool threads_lock(void)
{
	struct timespec deadline;

	if (!pthread_mutex_trylock(&list_lock))
		return true;
	clock_gettime(CLOCK_REALTIME, &deadline);
	deadline.tv_sec += 10;
	return !pthread_mutex_timedlock(&list_lock, &deadline);
}

void threads_unlock(void)
{
	pthread_mutex_unlock(&list_lock);
}

/* A thread's block holds its signal stack, its notes, those of the sources, and its totals. */
static size_t totals_offset(void)
{
	return SIGNAL_STACK_SIZE + sizeof(struct thread) + sources_thread_size();
}

static size_t block_size(void)
{
	return totals_offset() + (agent.settings.summary ? sizeof(struct totals) : 0);
}

static void *block_of(struct thread *thread)
{
	return (char *)thread - SIGNAL_STACK_SIZE;
}

struct thread *thread_new(void)
{
	char *block = agent_allocate(block_size());
	struct thread *thread;

	if (!block)
		return NULL;
	thread = (struct thread *)(block + SIGNAL_STACK_SIZE);
	thread->watch.syscall_file = thread->watch.schedstat_file = -1;
	thread->watch.off_tick.perf_event = -1;
	thread->sampling.period = agent.settings.period;
	thread->totals = agent.settings.summary ? (void *)(block + totals_offset()) : NULL;
	thread->known.modules = CACHE_IN(thread->known.first_modules, MODULES_MAX);
	thread->known.names = CACHE_IN(thread->known.first_names, NAMES_MAX);
	thread->known.regions = CACHE_IN(thread->known.first_regions, REGIONS_MAX);
	thread->known.paths = CACHE_IN(thread->known.first_paths, PATHS_MAX);
	walker_start(&thread->walker);
	return thread;
}

void thread_free(struct thread *thread)
{
	cache_free(&thread->known.modules);
	cache_free(&thread->known.names);
	cache_free(&thread->known.regions);
	cache_free(&thread->known.paths);
	walker_free(&thread->walker);
	agent_release(block_of(thread), block_size());
}

static void enlist(struct thread *thread)
{
	if (!threads_lock())
		return;
	thread->next = threads;
	threads = thread;
	threads_unlock();
}

struct thread *thread_new_internal(void)
{
	struct thread *thread = thread_new();

	if (thread) {
		thread->internal = true;
		thread->stream.id = definition_id(SPOOL_THREAD_BEGIN);
		enlist(thread);
	}
	return thread;
}

static void find_stack(struct thread *thread)
{
	uintptr_t here = (uintptr_t)__builtin_frame_address(0), top = (uintptr_t)__libc_stack_end;
	size_t size = MIN(system_limit(RLIMIT_STACK), MAIN_STACK_MAX);
	pthread_attr_t attributes;
	void *low;

	/*
	 * pthread_getattr_np is the last resort. It calls malloc, and for the first stack it parses
	 * /proc/self/maps. glibc puts a thread's handle near the top of its stack.
	 */
	if (thread->inheritance.stack_size) {
		thread->stack_high = (uintptr_t)pthread_self();
		thread->stack_low = thread->stack_high + helper_stack_above_handle() -
		                    thread->inheritance.stack_size;
	} else if (thread->tid == agent.pid && here < top && top - here < size) {
		thread->has_first_stack = true;
		thread->stack_low = top - size;
		thread->stack_high = top;
	} else if (!pthread_getattr_np(pthread_self(), &attributes)) {
		pthread_attr_getstack(&attributes, &low, &size);
		pthread_attr_destroy(&attributes);
		thread->stack_low = (uintptr_t)low;
		thread->stack_high = (uintptr_t)low + size;
	}
}

/* Returns the start routine, as a path of its own. */
static uint32_t inherit(struct thread *thread)
{
	const struct inheritance *inheritance = &thread->inheritance;
	uint64_t address;
	uint32_t module = agent_module(thread, (uintptr_t)inheritance->start_routine, &address);
	uint32_t base =
		inheritance->path ? definition_path(thread, inheritance->path, SPOOL_FORKED, 0) : 0;

	thread->creator_path = inheritance->path;
	thread->team = inheritance->team;
	if (!module)
		return 0;
	thread->last_path = definition_path(thread, base, module, address);
	return definition_path(thread, 0, module, address);
}

struct thread *thread_begin(struct thread *thread, enum spool_thread_role role, uint64_t time)
{
	struct spool_thread_begin *record;

	over = !thread;
	if (!thread) {
		agent_lose(SPOOL_LOSS_THREAD, 1);
		return NULL;
	}
	thread->guard = (struct reentry_guard){ .held = true, .errno_location = &errno };
	agent_thread = thread;
	thread->stream.id = definition_id(SPOOL_THREAD_BEGIN);
	thread->tid = system_call(SYS_gettid);
	thread->sleep_call = &sleep_call;
	thread->cpu_clock = thread_clock(thread->tid);
	find_stack(thread);
	record = agent_record(thread, SPOOL_THREAD_BEGIN, thread->stream.id, sizeof(*record));
	if (record) {
		*record = (struct spool_thread_begin){ record->head, time, thread->tid, role };
		agent_commit(thread);
	}
	if (role != SPOOL_THREAD_ADOPTED)
		account_write_origin(thread, role == SPOOL_THREAD_MAIN ? 0 : inherit(thread));
	pthread_setspecific(end_key, thread);
	threads_alive++;
	enlist(thread);
	signal_stack_begin(block_of(thread));
	sampler_begin(thread);
	if (agent_recording())
		account_open(thread, time);
	if (role == SPOOL_THREAD_CREATED || role == SPOOL_THREAD_WORKER)
		account_add_overhead(0);
	thread->guard.held = false;
	return thread;
}

static void read_name(const struct thread *thread, char name[16])
{
	char path[64];

	if (thread == agent_thread) {
		prctl(PR_GET_NAME, name);
		return;
	}
	snprintf(path, sizeof(path), "/proc/self/task/%d/comm", thread->tid);
	system_read_text(path, name, 16);
	name[strcspn(name, "\n")] = '\0';
}

uint64_t thread_write_end(struct thread *writer, struct thread *thread, uint64_t time)
{
	struct spool_thread_end *record;

	time = account_close(writer, thread, time);
	record = agent_record(writer, SPOOL_THREAD_END, thread->stream.id, sizeof(*record));
	if (record) {
		record->time = time;
		read_name(thread, record->name);
		agent_commit(writer);
	}
	return time;
}

/* The watcher frees it later: only it can close the descriptors that it has for the thread. */
void thread_end(void)
{
	struct thread *thread;

	if (agent_thread)
		agent_thread->guard.held =
			false; /* a cancellation or a longjmp may have left it open */
	thread = agent_enter();
	over = true;
	if (!thread)
		return;
	thread_write_end(thread, thread, agent_now());
	sampler_end(thread);
	signal_stack_end();
	stream_close(&thread->stream);
	agent_thread = NULL;
	if (threads_lock()) {
		thread->ended = true;
		threads_unlock();
	}
	thread_count_down();
}

/* If main left by pthread_exit, the last thread runs the exit handlers: it must be the program's.
 */
void thread_count_down(void)
{
	if (--threads_alive == 0)
		keeper_stop();
}

static void on_thread_exit(void *unused)
{
	thread_end();
}

bool thread_is_over(void)
{
	return over;
}

void threads_start(void)
{
	static bool has_key;

	list_lock = (pthread_mutex_t)PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
	threads = NULL;
	threads_alive = 0;
	if (!has_key)
		has_key = !pthread_key_create(&end_key, on_thread_exit);
}
