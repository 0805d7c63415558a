/* What the agent keeps for each thread, and the list of them. */
#ifndef ACCPROF_AGENT_THREAD_H
#define ACCPROF_AGENT_THREAD_H

#include <pthread.h>
#include <signal.h>

#include "record/agent/id_cache.h"
#include "record/agent/quick_clock.h"
#include "record/agent/sample_builder.h"
#include "record/agent/stream.h"
#include "record/agent/totals.h"
#include "record/agent/walk.h"

enum { NESTING_MAX = 256, UNWRITTEN_MAX = 32 };

/* A sample, or a sighting that stands for `claim`. */
struct unwritten {
	struct built_sample sample;
	uint64_t claim;
};

/* The thread's account of its time. Whoever looks at the thread holds the lock. */
struct account {
	struct spinlock lock;
	bool open; /* false while recording is off, and after the thread's end */
	uint32_t sequence;
	long voluntary_switches, major_faults;
	_Atomic uint64_t run_queue; /* kept up by the watcher */
	struct sample_builder builder;
	uint64_t sighted[2]; /* the claims of its sightings so far: running, and asleep */
	/* What a look at the recorder's own work gave. Its stream may be in mid-record then. */
	unsigned unwritten_count;
	struct unwritten unwritten[UNWRITTEN_MAX];
};

/* What signals a running thread; see off_tick.h. */
enum sample_source { SOURCE_TICKS, SOURCE_PERF, SOURCE_WATCHER };

/* The watcher's request for a sample. */
struct sample_request {
	uint64_t span;      /* since it last tried */
	uint64_t time, cpu; /* the thread's clocks */
	bool off_core;
};

struct sampling {
	bool has_timer;
	int timer;
	_Atomic uint64_t period; /* changes under the account's lock */
	uint64_t resume_cpu;     /* no sample before the thread has run this long */
	_Atomic uint64_t last_tick;
	uintptr_t migrating_pc;         /* where it was last seen waiting for managed memory */
	_Atomic uint64_t watched_until; /* since it slept, it may well sleep again */

	/* The watcher sets these. */
	_Atomic enum sample_source source;
	_Atomic uint64_t ticks_until; /* CPU time, since a perf event starts with a whole period */
	_Atomic uint64_t perf_period, perf_old_period;
	_Atomic uint64_t perf_restart; /* the CPU time at which the one replaced the other */
	atomic_bool is_requested;
	atomic_bool is_crowded; /* it waits for a core so often that it gets no requests */
	struct sample_request request;

	/* The thread sets these, as off_tick.c's evidence. */
	atomic_int gate; /* enum call_gate */
	atomic_uint time_requests, gated_calls, signals, spoilt_requests;
	const void *gated_function;
	atomic_bool calls_past_gate;    /* the watcher may set this too */
	_Atomic uint64_t ungated_sleep; /* when it last had one */

	/* The signal handler's own. */
	unsigned gated_calls_before;
	long faults;                                /* its page faults, when a tick last asked */
	uint64_t signal_cpu, system_time, perf_cpu; /* at the previous signal; at perf's */
	int64_t unclaimed;                          /* CPU time that no sample has stood for */
};

/* For off_tick.c. */
struct off_tick_notes {
	unsigned time_requests, gated_calls, signals; /* as last seen */
	unsigned signs;                               /* of keeping time, in a row */
	uint64_t sign_time, sign_cpu;
	uintptr_t nap_call; /* the return address of the gated call in which it last slept */
	bool napped, sleeps_on_futex;
	unsigned spoilt_requests, spoilage; /* as last seen; a score that good requests wear down */
	uint64_t spoilt_time;               /* when that last got too high */
	uint64_t tried, span; /* when a sample was last due, and how long after the one before */
	uint64_t crowding_time, crowding_cpu, crowding_wait; /* the clocks when that was judged */
	int perf_event;
	uint64_t renewal_cpu, renewal_time; /* when it gets another period; at the earliest */
	uint64_t heard_cpu;
	bool perf_failed;
};

/* The watcher's own notes on a thread. */
struct watch {
	int syscall_file, schedstat_file;
	bool asleep;
	uint64_t round;   /* when its CPU clock was last read */
	struct look last; /* the latest look; only its CPU time counts unless asleep */
	uint64_t entered; /* the time of the latest look that the account has had */
	struct off_tick_notes off_tick;
};

/* What a new thread has from the one that made it. */
struct inheritance {
	uint32_t path;
	uint64_t team;
	size_t stack_size;
	const void *start_routine;
	void *argument;
};

struct thread {
	struct reentry_guard guard; /* first: agent.h finds it there */
	bool after_gpu_startup;
	unsigned depth, clocked_depth; /* of open regions; of the outermost clocked one, or 0 */
	unsigned host_region_depth;    /* of the outermost construct that runs on the host, or 0 */
	_Atomic uint8_t side;          /* enum sample_side */
	/*
	 * The watcher must read two values at once, so they share a word: the time spent in clocked
	 * regions, and whether the thread is in one now. Bit 0 is that flag. The other bits hold
	 * the time, less the time of entry while the flag is set; adding the present time then
	 * gives it.
	 */
	_Atomic uint64_t clocked_word;
	_Atomic uint64_t clocked_edge; /* when that flag last changed */
	struct quick_clock clock;      /* for use inside the re-entrancy guard */
	uint32_t last_path; /* of its latest region or its start routine, for want of a sample */
	uint32_t creator_path;
	_Atomic uint64_t team;
	uint64_t forking;
	const struct stand_in *_Atomic stand_in; /* the innermost */
	uintptr_t stack_low, stack_high;
	bool has_first_stack; /* the one that the process started on, which can grow */
	struct stream stream;

	struct thread *next;
	bool internal; /* the agent's own: no location, not sampled */
	bool ended;
	pid_t tid;
	clockid_t cpu_clock;
	const struct registers *sleep_call;
	struct account account;
	struct sampling sampling;
	struct watch watch;
	uint32_t open_regions[NESTING_MAX];
	struct inheritance inheritance;
	struct totals *totals; /* only in a summary */
	struct {
		struct cache modules, names, regions, paths;
		struct id_slot first_modules[64], first_names[128], first_regions[128],
			first_paths[1024];
	} known;
	struct walker walker;
};

void threads_start(void);

/* The memory for a thread's notes, or NULL. */
struct thread *thread_new(void);
/* Makes them the calling thread's, and samples it. Returns `thread`, which may be NULL. */
struct thread *thread_begin(struct thread *thread, enum spool_thread_role role, uint64_t time);
/* Ends the calling thread's recording. */
void thread_end(void);
/* Takes one from threads_alive. After the last, the agent's own threads end too. */
void thread_count_down(void);
/* A stream for the agent's own use. It is in the list, but is no thread's until the caller says. */
struct thread *thread_new_internal(void);

/* As pthread_getcpuclockid() encodes it, whose own thread id is stale after a raw fork. */
static inline clockid_t thread_clock(pid_t tid)
{
	return (clockid_t)(~(unsigned)tid << 3 | 6);
}
/* Closes the thread's account and writes its end, in the stream of `writer`. Returns that end. */
uint64_t thread_write_end(struct thread *writer, struct thread *thread, uint64_t time);
/* True once the calling thread's end was written. */
bool thread_is_over(void);
void thread_free(struct thread *thread);

/* The lock keeps listed threads, and their stacks, from going away. False if it can't be had. */
bool threads_lock(void);
void threads_unlock(void);
extern struct thread *threads;
/* The program's threads that have not ended. */
extern atomic_int threads_alive;

#endif
