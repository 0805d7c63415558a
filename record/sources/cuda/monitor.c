#include "record/sources/cuda/monitor.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "record/common/environment.h"
#include "record/sources/cuda/activity.h"
#include "record/sources/cuda/claim.h"
#include "record/sources/cuda/instrument.h"
#include "record/sources/offload/startup.h"

enum { CONTEXTS_MAX = 64, PATIENCE_SECONDS = 3, EXIT_HANDLERS = 4, WORK_PATIENCE_NS = 1000000000 };

struct monitor {
	void *context; /* set once it has been decided; NULL if the entry is free */
	void *state;   /* NULL unless the instrument runs */
	struct claim claim;
	bool has_failed;
};

static const struct instrument *instrument;
static struct monitor monitors[CONTEXTS_MAX];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_int captures;
static atomic_bool is_closed; /* no more will be started */
static bool has_run;
/* A primary context has its handle, and can be current, before it exists. */
static void *_Atomic newest_context;

#define each_running(monitor)                                                                      \
	for (struct monitor * (monitor) = monitors; (monitor) < monitors + CONTEXTS_MAX;           \
	     (monitor)++)                                                                          \
		if ((monitor)->state)

/* CUPTI may call back with a lock that the holder of ours is waiting for. */
static bool lock_patiently(void)
{
	struct timespec deadline;

	clock_gettime(CLOCK_REALTIME, &deadline);
	deadline.tv_sec += PATIENCE_SECONDS;
	return pthread_mutex_timedlock(&lock, &deadline) == 0;
}

void monitor_choose(void)
{
	if (getenv(ENV_GPU_COUNTERS))
		instrument = &gpu_counters;
	else if (!getenv(ENV_NO_GPU_SAMPLES))
		instrument = &gpu_samples;
}

bool monitor_needs_lines(void)
{
	return instrument == &gpu_samples && cupti.can_profile && !is_closed;
}

static struct monitor *monitor_of(const void *context)
{
	for (size_t i = 0; i < CONTEXTS_MAX; i++)
		if (__atomic_load_n(&monitors[i].context, __ATOMIC_ACQUIRE) == context)
			return &monitors[i];
	return NULL;
}

static bool start_instrument(struct monitor *monitor, void *context, char reason[REASON_SIZE])
{
	void *state;
	int result;

	if (!cupti.can_profile) {
		snprintf(reason, REASON_SIZE,
		         "CUPTI 12.6 or later is needed; name one in " ENV_CUPTI);
		return false;
	}
	if (!claim_take(&monitor->claim, context, reason))
		return false;
	state = agent_allocate(instrument->state_size);
	result = state ? instrument->start(state, context, monitor->claim.device)
	               : RESULT_OUT_OF_MEMORY;
	if (result == RESULT_SUCCESS) {
		monitor->state = state;
		monitor->has_failed = false;
		return true;
	}
	agent_release(state, instrument->state_size);
	claim_release(&monitor->claim);
	claim_explain(result, reason);
	if (result == RESULT_TRACING_ENDED)
		agent_enter_and_note(SPOOL_NOTE_NOT_MEASURED, MEASURE_GPU, reason);
	return false;
}

/*
 * CUPTI's libraries register their exit handlers as their parts are first used, and the last to be
 * registered runs first. So ours is registered after the start, and again after the first fetches.
 */
static void end_before_libraries(void)
{
	static int registered;

	if (registered < EXIT_HANDLERS && ++registered)
		atexit(monitor_finish);
}

static void decide(struct monitor *monitor, void *context)
{
	char reason[REASON_SIZE], warning[2 * REASON_SIZE];
	static bool has_warned;

	if (instrument == &gpu_counters)
		agent_enter_and_note(SPOOL_NOTE_NOT_MEASURED, MEASURE_GPU_SAMPLES,
		                     "--gpu-counters takes the hardware that samples need; record "
		                     "once more without it");
	if (start_instrument(monitor, context, reason)) {
		has_run = true;
		end_before_libraries();
		agent_enter_and_note(SPOOL_NOTE_MEASURED, instrument->measure, NULL);
	} else if (!has_run) {
		agent_enter_and_note(SPOOL_NOTE_NOT_MEASURED, instrument->measure, reason);
	} else if (!has_warned) {
		has_warned = true;
		snprintf(warning, sizeof(warning),
		         "The kernels of a further GPU context were not looked into: %s.", reason);
		agent_enter_and_note(SPOOL_NOTE_WARNING, 0, warning);
	}
	__atomic_store_n(&monitor->context, context, __ATOMIC_RELEASE);
}

static bool is_too_early(const void *context, enum context_use use)
{
	return use != USE_OF_CORES &&
	       (context != newest_context || (use == USE_OF_CONTEXT && !agent_is_only_process()) ||
	        !claim_may_come_early());
}

void monitor_before_call(void *context, enum context_use use)
{
	struct monitor *monitor;
	struct thread *thread;
	int saved_errno;
	bool entered;

	if (!instrument || !context || monitor_of(context) || captures > 0 || is_closed ||
	    is_too_early(context, use) || !monitor_of(NULL) || !(thread = agent_enter()))
		return;
	entered = startup_enter(thread, "cuptiProfilerInitialize");
	agent_leave(thread);
	saved_errno = errno;
	if (lock_patiently()) {
		if (!is_closed && !monitor_of(context) && (monitor = monitor_of(NULL)))
			decide(monitor, context);
		pthread_mutex_unlock(&lock);
	}
	errno = saved_errno;
	startup_leave(entered);
}

void monitor_count_captures(int change)
{
	captures += change;
}

static void fetch(struct monitor *monitor, bool is_due)
{
	int result =
		monitor->has_failed ? RESULT_SUCCESS : instrument->fetch(monitor->state, is_due);
	const char *text = "an unknown error";
	char warning[REASON_SIZE];

	/* A full buffer costs some samples, whose time then stays unplaced. */
	if (result == RESULT_SUCCESS || result == RESULT_OUT_OF_MEMORY || activity_has_faulted())
		return;
	monitor->has_failed = true;
	cupti.result_text(result, &text);
	snprintf(warning, sizeof(warning),
	         "Reading the GPU's counters failed with %s, so the rest of the run has nothing "
	         "from inside its kernels.",
	         text);
	agent_enter_and_note(SPOOL_NOTE_WARNING, 0, warning);
}

/* Stopping waits for the GPU, so one that stays busy has its instrument read and left to CUPTI. */
static void stop(struct monitor *monitor)
{
	bool is_idle = activity_wait(WORK_PATIENCE_NS);

	fetch(monitor, true);
	if (is_idle) {
		instrument->stop(monitor->state);
		agent_release(monitor->state, instrument->state_size);
	}
	claim_release(&monitor->claim);
	monitor->state = NULL;
}

void monitor_tick(void)
{
	if (pthread_mutex_trylock(&lock) != 0)
		return;
	each_running (monitor) {
		fetch(monitor, false);
		end_before_libraries();
	}
	pthread_mutex_unlock(&lock);
}

void monitor_module_ends(void)
{
	if (instrument != &gpu_samples || !lock_patiently())
		return;
	each_running (monitor)
		fetch(monitor, false);
	pthread_mutex_unlock(&lock);
}

void monitor_context_begins(void *context)
{
	newest_context = context;
}

void monitor_context_ends(void *context)
{
	struct monitor *monitor = context ? monitor_of(context) : NULL;

	newest_context = NULL;
	if (!monitor || !lock_patiently())
		return;
	if (monitor->state)
		stop(monitor);
	__atomic_store_n(&monitor->context, NULL, __ATOMIC_RELEASE);
	pthread_mutex_unlock(&lock);
}

void monitor_finish(void)
{
	is_closed = true;
	if (!lock_patiently())
		return;
	each_running (monitor)
		stop(monitor);
	pthread_mutex_unlock(&lock);
}

void monitor_hand_over(void)
{
	if (is_closed)
		return;
	monitor_finish();
	if (instrument && !has_run)
		agent_enter_and_note(SPOOL_NOTE_NOT_MEASURED, instrument->measure,
		                     "the program uses the GPU's counters itself");
}

void monitor_forget_after_fork(void)
{
	is_closed = true;
	each_running (monitor) {
		claim_release(&monitor->claim);
		monitor->state = NULL;
	}
}
