#include "record/agent/thread.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "record/agent/account.h"
#include "record/agent/definitions.h"
#include "record/agent/sampler.h"
#include "record/agent/signal_stack.h"
#include "record/agent/sleeps.h"
#include "record/agent/sources.h"
#include "record/agent/watcher.h"

/* Large, since the program's own SA_ONSTACK handlers land on it too. Untouched pages are free. */
enum { SIGNAL_STACK_SIZE = 1024 * 1024 };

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

static size_t thread_size(void)
{
	return SIGNAL_STACK_SIZE + sizeof(struct thread) + sources_thread_size();
}

/* The signal stack lies below the thread's data, so it grows away from it. */
static void *signal_stack_of(struct thread *thread)
{
	return (char *)thread - SIGNAL_STACK_SIZE;
}

static struct thread *thread_new(void)
{
	char *memory = agent_allocate(thread_size());
	struct thread *thread;

	if (!memory)
		return NULL;
	thread = (struct thread *)(memory + SIGNAL_STACK_SIZE);
	thread->stream.id = definition_id(SPOOL_THREAD_BEGIN);
	thread->watch.syscall_file = thread->watch.schedstat_file = -1;
	thread->sampling.period = agent.settings.period;
	thread->fence.errno_location = &errno;
	return thread;
}

void thread_free(struct thread *thread)
{
	agent_release(signal_stack_of(thread), thread_size());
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
		enlist(thread);
	}
	return thread;
}

static void find_stack(struct thread *thread)
{
	uintptr_t here = (uintptr_t)__builtin_frame_address(0), top = (uintptr_t)__libc_stack_end;
	struct rlimit limit = { 0 };
	pthread_attr_t attributes;
	size_t size;
	void *low;

	/* glibc would parse /proc/self/maps for the first stack, and stop at today's size limit. */
	getrlimit(RLIMIT_STACK, &limit);
	size = MIN(limit.rlim_cur, MAIN_STACK_MAX);
	if (thread->tid == agent.pid && here < top && top - here < size) {
		thread->stack_low = top - size;
		thread->stack_high = top;
	} else if (!pthread_getattr_np(pthread_self(), &attributes)) {
		pthread_attr_getstack(&attributes, &low, &size);
		pthread_attr_destroy(&attributes);
		thread->stack_low = (uintptr_t)low;
		thread->stack_high = (uintptr_t)low + size;
	}
}

static void inherit(struct thread *thread, const struct inheritance *inheritance)
{
	uint64_t address;
	uint32_t module = agent_module(thread, (uintptr_t)inheritance->start_routine, &address);
	uint32_t base =
		inheritance->path ? definition_path(thread, inheritance->path, SPOOL_FORKED, 0) : 0;

	thread->creator_path = inheritance->path;
	thread->team = inheritance->team;
	thread->sampling.program_blocks_signal = inheritance->blocks_signal;
	if (module)
		thread->last_path = definition_path(thread, base, module, address);
}

struct thread *thread_begin(enum spool_thread_role role, uint64_t time,
                            const struct inheritance *inheritance)
{
	struct thread *thread = thread_new();
	struct spool_thread_begin *record;

	over = !thread;
	if (!thread) {
		agent_lose(SPOOL_LOSS_THREAD, 1);
		return NULL;
	}
	thread->fence.open = true;
	agent_thread = thread;
	thread->tid = syscall(SYS_gettid);
	thread->sleep_call = &sleep_call;
	pthread_getcpuclockid(pthread_self(), &thread->cpu_clock);
	find_stack(thread);
	record = agent_record(thread, SPOOL_THREAD_BEGIN, thread->stream.id, sizeof(*record));
	if (record) {
		*record = (struct spool_thread_begin){ record->head, time, thread->tid, role };
		agent_commit(thread);
	}
	if (inheritance)
		inherit(thread, inheritance);
	pthread_setspecific(end_key, thread);
	threads_alive++;
	enlist(thread);
	if (agent_recording())
		account_open(thread, time);
	signal_stack_begin(thread, signal_stack_of(thread), SIGNAL_STACK_SIZE);
	sampler_begin(thread);
	thread->fence.open = false;
	return thread;
}

static void read_name(const struct thread *thread, char name[16])
{
	char path[64];
	int file;

	if (thread == agent_thread) {
		prctl(PR_GET_NAME, name);
		return;
	}
	snprintf(path, sizeof(path), "/proc/self/task/%d/comm", thread->tid);
	file = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
	if (file < 0)
		return;
	syscall(SYS_read, file, name, 15);
	syscall(SYS_close, file);
	name[strcspn(name, "\n")] = '\0';
}

void thread_write_end(struct thread *writer, struct thread *thread, uint64_t time)
{
	struct spool_thread_end *record;

	time = account_close(writer, thread, time);
	record = agent_record(writer, SPOOL_THREAD_END, thread->stream.id, sizeof(*record));
	if (record) {
		record->time = time;
		read_name(thread, record->name);
		agent_commit(writer);
	}
}

/* The watcher frees it later: only it can close the descriptors that it has for the thread. */
static void on_thread_exit(void *unused)
{
	struct thread *thread;

	if (agent_thread)
		agent_thread->fence.open =
			false; /* a cancellation or a longjmp may have left it open */
	thread = agent_enter();
	over = true;
	if (!thread)
		return;
	sampler_end(thread);
	signal_stack_end(thread);
	thread_write_end(thread, thread, agent_now());
	stream_close(&thread->stream);
	agent_thread = NULL;
	if (threads_lock()) {
		thread->ended = true;
		threads_unlock();
	}
	if (--threads_alive == 0)
		keeper_wake();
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
