/* Compiled for integer registers only, since the hooks of -pg come here without saving others. */
#include "record/sources/calls/counters.h"

#include "record/agent/dynamic_symbols.h"
#include "record/agent/exports.h"
#include "record/sources/calls/timing.h"

enum { BUCKET_BITS = 12 };

/* The spool's record, and behind it what only this process needs. */
struct counter {
	struct spool_calls record;
	uintptr_t address;
	struct counter *next;
	bool timed;
};

struct thread_calls {
	struct timing timing;
	struct counter *buckets[1 << BUCKET_BITS];
};

static bool announced;

static void start(bool forked)
{
	announced = false;
}

AGENT_SOURCE(calls) = { .thread_state_size = sizeof(struct thread_calls), .start = start };

AGENT_INLINE struct thread_calls *calls_of(struct thread *thread)
{
	return thread_state(thread, &calls);
}

AGENT_INLINE struct counter **bucket_of(struct thread *thread, uintptr_t address)
{
	return &calls_of(thread)
	                ->buckets[address * UINT64_C(0x9e3779b97f4a7c15) >> (64 - BUCKET_BITS)];
}

AGENT_INLINE struct counter *find(uintptr_t address)
{
	struct thread *thread = agent_thread;
	struct counter *counter = thread ? *bucket_of(thread, address) : NULL;

	while (counter && counter->address != address)
		counter = counter->next;
	return counter;
}

static struct counter *add(uintptr_t address, bool by_mcount)
{
	struct thread *thread = agent_enter();
	struct counter *counter, **bucket;
	uint64_t file_address = 0;
	uint32_t module;

	if (!thread)
		return NULL;
	if (!announced)
		agent_note(thread, SPOOL_NOTE_MEASURED, MEASURE_CALLS, "");
	announced = true;
	module = agent_module(thread, address, &file_address);
	counter = agent_live_record(thread, SPOOL_CALLS, module, sizeof(*counter));
	if (counter) {
		bucket = bucket_of(thread, address);
		counter->record.address = file_address;
		counter->record.by_mcount = by_mcount;
		counter->address = address;
		counter->timed = !by_mcount && timing_is_chosen(address, file_address);
		counter->next = *bucket;
		/* An instrumented signal handler may walk the chain at any moment. */
		__atomic_store_n(bucket, counter, __ATOMIC_RELEASE);
	}
	agent_leave(thread);
	return counter;
}

bool calls_count_known(uintptr_t address)
{
	struct counter *counter = find(address);

	if (counter && agent_recording())
		counter->record.count++;
	return counter;
}

void calls_count_new(uintptr_t address)
{
	struct counter *counter = add(address, true);

	if (counter && agent_recording())
		counter->record.count++;
}

AGENT_INLINE void enter(struct counter *counter)
{
	if (agent_recording())
		counter->record.count++;
	if (counter->timed)
		timing_enter(&calls_of(agent_thread)->timing, counter->address);
}

/* Apart, so that the usual entry needs no frame. */
static __attribute__((noinline)) void enter_new(uintptr_t address)
{
	struct counter *counter = add(address, false);

	if (counter)
		enter(counter);
}

AGENT_INLINE void count_entry(void *function)
{
	struct counter *counter = find((uintptr_t)function);

	if (counter)
		enter(counter);
	else
		enter_new((uintptr_t)function);
}

AGENT_INLINE void count_exit(void *function)
{
	struct thread *thread = agent_thread;
	struct timing *timing = thread ? &calls_of(thread)->timing : NULL;
	struct counter *counter;

	if (!timing || !timing->depth || timing_leave_again(timing, thread, (uintptr_t)function))
		return;
	counter = find((uintptr_t)function);
	if (counter && counter->timed)
		timing_leave(timing, (uintptr_t)function);
}

/* The hooks of another tool in the process, which gets every call too. glibc's do nothing. */
static struct {
	atomic_bool known, absent;
	void (*enter)(void *function, void *call_site), (*leave)(void *function, void *call_site);
} other_tool;

static void find_other_tool(void)
{
	const char *enter_name = "__cyg_profile_func_enter",
		   *leave_name = "__cyg_profile_func_exit";

	other_tool.enter = exports_next(enter_name);
	other_tool.leave = exports_next(leave_name);
	other_tool.absent = other_tool.enter == system_function(enter_name) &&
	                    other_tool.leave == system_function(leave_name);
	other_tool.known = true;
}

static __attribute__((noinline)) void share_entry(void *function, void *call_site)
{
	if (!other_tool.known)
		find_other_tool();
	count_entry(function);
	if (other_tool.enter)
		other_tool.enter(function, call_site);
}

static __attribute__((noinline)) void share_exit(void *function, void *call_site)
{
	count_exit(function);
	if (other_tool.leave)
		other_tool.leave(function, call_site);
}

AGENT_EXPORT void __cyg_profile_func_enter(void *function, void *call_site)
{
	if (other_tool.absent)
		count_entry(function);
	else
		share_entry(function, call_site);
}

AGENT_EXPORT void __cyg_profile_func_exit(void *function, void *call_site)
{
	if (other_tool.absent)
		count_exit(function);
	else
		share_exit(function, call_site);
}
