/* Records a wrapped call of the OpenACC runtime, and says whether OpenACC is measured at all. */
#include "record/sources/openacc/construct.h"

#include <dlfcn.h>
#include <string.h>

#include "record/agent/quick.h"
#include "record/agent/real.h"
#include "record/sources/cuda/startup.h"
#include "record/sources/nvtx/ranges.h"
#include "record/sources/openacc/live.h"
#include "record/sources/openacc/present.h"
#include "record/sources/openacc/vendor.h"

#define GOMP_DEVICE_HOST 2
#define GOMP_DEVICE_NVIDIA 5
#define GOMP_LARGEST_PACKED_UPLOAD (32 * 1024)

static void start(bool forked)
{
	if (forked) {
		present_after_fork();
		live_after_fork();
	}
	vendor_note_measure(forked);
}

AGENT_SOURCE(openacc) = { .thread_state_size = sizeof(struct openacc_thread), .start = start };

struct openacc_thread *openacc_thread(struct thread *thread)
{
	return thread_state(thread, &openacc);
}

bool is_in_libgomp(const void *function)
{
	Dl_info info;

	return dladdr(function, &info) && info.dli_fname && strstr(info.dli_fname, "libgomp");
}

static int gomp_device_type(const void *caller)
{
	static struct real_choices choices;
	int (*get)(void) = real_for_library(&choices, "acc_get_device_type", caller);

	return get ? get() : GOMP_DEVICE_HOST;
}

static int gomp_device_number(int type, const void *caller)
{
	static struct real_choices choices;
	int (*get)(int) = real_for_library(&choices, "acc_get_device_num", caller);

	return get ? get(type) : 0;
}

/* Has the runtime look for devices, which starts the driver, before the call's time begins. */
static void gomp_find_devices(const void *caller)
{
	static struct real_choices choices;
	int (*count)(int) = real_for_library(&choices, "acc_get_num_devices", caller);

	if (count)
		count(GOMP_DEVICE_HOST);
}

static bool gomp_is_present(void *address, size_t size, const void *caller)
{
	static struct real_choices choices;
	int (*is_present)(void *, size_t) = real_for_library(&choices, "acc_is_present", caller);

	return is_present && is_present(address, size);
}

/*
 * The runtime starts the device inside whichever directive comes first. A query that changes
 * nothing sets that off just before, so that start-up is in no directive's time.
 */
static void start_device(int type, const void *caller)
{
	static bool started;
	struct thread *thread;
	bool entered;

	if (__atomic_load_n(&started, __ATOMIC_RELAXED) || !(thread = agent_enter()))
		return;
	if (type != GOMP_DEVICE_NVIDIA)
		agent_note(thread, SPOOL_NOTE_NOT_MEASURED, MEASURE_GPU,
		           "the OpenACC device is not an NVIDIA GPU");
	entered = startup_enter(thread, "acc_device_init");
	agent_leave(thread);

	gomp_is_present(&started, sizeof(started), caller);
	__atomic_store_n(&started, true, __ATOMIC_RELAXED);
	startup_leave(entered);
}

/* Calls without clauses may be the ones that choose the device, so they must not start one. */
static bool needs_device(const struct construct *construct)
{
	return !construct->foreign &&
	       (construct->role != REGION_OFFLOAD_API || construct->clauses.use != USE_NONE);
}

/* Lists the small user data that the runtime is about to upload. */
static void list_staged(struct openacc_thread *state, const struct construct *construct)
{
	const struct clauses *clauses = &construct->clauses;

	state->staged_count = 0;
	if (!construct->on_device || construct->queue != QUEUE_NONE || clauses->count < 2 ||
	    clauses->use == USE_CLOSE || clauses->use == USE_UPDATE)
		return;
	for (size_t i = 0; i < clauses->count && state->staged_count < STAGED_MAX; i++) {
		bool repeated = false;

		if (clauses->sizes[i] > GOMP_LARGEST_PACKED_UPLOAD ||
		    !kind_uploads(clause_kind(clauses, i)) || !clause_is_user_data(clauses, i) ||
		    gomp_is_present(clauses->addresses[i], clauses->sizes[i], construct->caller))
			continue;
		for (uint32_t j = 0; j < state->staged_count; j++)
			repeated |= clauses->addresses[state->staged[j].clause] ==
			            clauses->addresses[i];
		if (!repeated)
			state->staged[state->staged_count++] = (struct staged_upload){ i, false };
	}
}

/* On the host the table predicts the copies; on a device it only serves the live output. */
static void follow_table(const struct construct *construct, struct attributes *attributes)
{
	struct prediction prediction = { 0 };

	if (construct->foreign || construct->disabled || construct->clauses.use == USE_NONE)
		return;
	if (construct->on_device) {
		prediction.on_block = live_block;
		prediction.user = &construct->site;
		if (live_settings()->notify & NOTIFY_MEMORY)
			present_apply(&construct->clauses, &prediction);
		return;
	}
	present_apply(&construct->clauses, &prediction);
	attribute_set(attributes, ATTR_PREDICTED_TO_DEVICE, prediction.to_device);
	attribute_set(attributes, ATTR_PREDICTED_TO_HOST, prediction.to_host);
	if (prediction.largest)
		attribute_set(attributes, ATTR_HOST_ADDRESS, prediction.largest);
}

static void emit_enter(struct thread *thread, struct construct *construct)
{
	struct spool_region region = { .role = construct->role };
	enum clause_use use = construct->clauses.use;
	struct attributes attributes;

	attributes.present = 0;
	follow_table(construct, &attributes);
	if (!agent_recording())
		return;
	if (construct->queue != QUEUE_NONE)
		attribute_set(&attributes, ATTR_QUEUE, construct->queue);
	else if (construct->role == REGION_WAIT && construct->awaited != QUEUE_DEFAULT)
		attribute_set(&attributes, ATTR_QUEUE, construct->awaited);
	if (use == USE_OPEN || use == USE_CLOSE)
		attribute_set(&attributes, ATTR_STRUCTURED, 1);
	if (construct->role == REGION_OFFLOAD_API)
		region.name = agent_name(thread, construct->name);
	if (!construct->path)
		construct->path = agent_path(thread);
	construct->entered =
		agent_emit_enter(thread, quick_now(thread), construct->role,
	                         agent_region(thread, region), construct->path, &attributes);
}

/* NULL if the call is not to be followed: the runtime calls its own API through the wrappers. */
static struct openacc_thread *claim_thread(struct construct *construct)
{
	struct thread *thread = agent_enter();
	struct openacc_thread *state;

	if (!thread)
		return NULL;
	state = openacc_thread(thread);
	construct->followed = !state->vendor_depth && !state->construct;
	agent_leave(thread);
	return construct->followed ? state : NULL;
}

void construct_begin(struct construct *construct)
{
	struct openacc_thread *state = claim_thread(construct);
	struct thread *thread;
	int device = 0;

	if (!state)
		return;
	if (needs_device(construct)) {
		int type = gomp_device_type(construct->caller);

		if (type != GOMP_DEVICE_HOST) {
			start_device(type, construct->caller);
			construct->on_device = !construct->disabled;
			if (live_settings()->notify)
				device = gomp_device_number(type, construct->caller);
		}
	} else if (!construct->foreign) {
		gomp_find_devices(construct->caller);
	}
	if (construct->role == REGION_COMPUTE && !construct->on_device)
		construct->role = REGION_HOST_COMPUTE;
	list_staged(state, construct);

	thread = agent_enter();
	construct->followed = thread;
	if (!thread)
		return;
	/* A body that runs on the host is the program's own code, and may never return. */
	if (construct->role != REGION_HOST_COMPUTE)
		state->construct = construct;
	live_construct_begin(state, construct, device);
	emit_enter(thread, construct);
	agent_leave(thread);
}

void construct_end(struct construct *construct)
{
	struct thread *thread = construct->followed ? agent_enter() : NULL;

	if (!thread)
		return;
	if (construct->entered && construct->role == REGION_HOST_COMPUTE)
		ranges_leave_region(thread, quick_now(thread));
	else if (construct->entered)
		quick_leave(thread, quick_now(thread));
	live_construct_end(construct);
	openacc_thread(thread)->construct = NULL;
	agent_leave(thread);
}
