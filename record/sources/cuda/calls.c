#include "record/sources/cuda/calls.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "formats/base/memory.h"
#include "record/agent/exit.h"
#include "record/agent/quick.h"
#include "record/environment.h"
#include "record/sources/cuda/activity.h"
#include "record/sources/cuda/library.h"
#include "record/sources/openacc/driver.h"

#define CALLBACK_IDS 1024
#define NAME_SIZE 48

enum role {
	ROLE_IGNORED,
	ROLE_PLAIN,
	ROLE_STARTUP,
	ROLE_END_CONTEXT,
	ROLE_QUEUES_WORK,
	ROLE_LAUNCH,   /* struct launch_parameters */
	ROLE_UPLOAD,   /* device address, host address, bytes */
	ROLE_DOWNLOAD, /* host address, device address, bytes */
	ROLE_ALLOCATE, /* a place for the device address, bytes */
	ROLE_RESERVE,  /* anything, bytes */
	ROLE_FREE,     /* device address */
	ROLE_SWITCH_ON,
	ROLE_SWITCH_OFF,
};

/*
 * The first match decides, and a final '*' matches any ending. Each callback costs time, so calls
 * that neither queue work nor take long are left to the sampler.
 */
static const struct rule {
	const char *pattern;
	enum role role;
} rules[] = {
	{ "cuLaunchKernel", ROLE_LAUNCH },
	{ "cuLaunchKernelEx", ROLE_QUEUES_WORK },
	{ "cuLaunchCooperativeKernel*", ROLE_QUEUES_WORK },
	{ "cuGraphLaunch", ROLE_QUEUES_WORK },
	{ "cuMemcpyHtoD*", ROLE_UPLOAD },
	{ "cuMemcpyDtoH*", ROLE_DOWNLOAD },
	{ "cuMemcpy*", ROLE_QUEUES_WORK },
	{ "cuMemset*", ROLE_QUEUES_WORK },
	{ "cuMemPrefetch*", ROLE_PLAIN },
	{ "cuMemAlloc", ROLE_ALLOCATE },
	{ "cuMemAllocAsync", ROLE_ALLOCATE },
	{ "cuMemAllocFromPoolAsync", ROLE_ALLOCATE },
	{ "cuMemAllocManaged", ROLE_ALLOCATE },
	{ "cuMemAllocPitch", ROLE_PLAIN },
	{ "cuMemAllocHost", ROLE_RESERVE },
	{ "cuMemHostAlloc", ROLE_RESERVE },
	{ "cuMemHostRegister", ROLE_RESERVE },
	{ "cuMemCreate", ROLE_RESERVE },
	{ "cuMemFree", ROLE_FREE },
	{ "cuMemFreeAsync", ROLE_FREE },
	{ "cuMemFreeHost", ROLE_PLAIN },
	{ "cuMemHostUnregister", ROLE_PLAIN },
	{ "cuMemRelease", ROLE_PLAIN },
	{ "cuCtxSynchronize", ROLE_PLAIN },
	{ "cuStreamSynchronize", ROLE_PLAIN },
	{ "cuEventSynchronize", ROLE_PLAIN },
	{ "cuStreamCreate*", ROLE_PLAIN },
	{ "cuGraphInstantiate*", ROLE_PLAIN },
	{ "cuCtxDestroy", ROLE_END_CONTEXT },
	{ "cuDevicePrimaryCtxRelease", ROLE_END_CONTEXT },
	{ "cuDevicePrimaryCtxReset", ROLE_END_CONTEXT },
	{ "cuInit", ROLE_STARTUP },
	{ "cuCtxCreate", ROLE_STARTUP },
	{ "cuDevicePrimaryCtxRetain", ROLE_STARTUP },
	{ "cuModuleLoad*", ROLE_STARTUP },
	{ "cuModuleGetFunction", ROLE_STARTUP },
	{ "cuLibraryLoad*", ROLE_STARTUP },
	{ "cuLibraryGetModule", ROLE_STARTUP },
	{ "cuLink*", ROLE_STARTUP },
	{ "cuProfilerStart", ROLE_SWITCH_ON },
	{ "cuProfilerStop", ROLE_SWITCH_OFF },
};

/* By callback id. These are found by name, so they fit whichever version of CUPTI is loaded. */
static struct known_call {
	enum role role;
	uint32_t region; /* 0 until it is first called */
	char name[NAME_SIZE];
} known_calls[CALLBACK_IDS];

static int ending_contexts;

static enum role role_of(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(rules); i++) {
		size_t stem = strcspn(rules[i].pattern, "*");

		if (strncmp(name, rules[i].pattern, stem) == 0 &&
		    (rules[i].pattern[stem] || !name[stem]))
			return rules[i].role;
	}
	return ROLE_IGNORED;
}

int calls_enable(void)
{
	/* Many programs end in cudaProfilerStop() only to flush, so it counts only on request. */
	bool switchable = getenv(ENV_PAUSED);

	for (uint32_t id = 1; id < CALLBACK_IDS; id++) {
		struct known_call call = { 0 };
		const char *name = NULL;
		size_t length;
		int result;

		if (cupti.callback_name(DOMAIN_DRIVER, id, &name) != RESULT_SUCCESS || !name)
			continue;
		length = strcspn(name, "_"); /* without _v2, _ptsz and the like */
		memcpy(call.name, name, length < NAME_SIZE ? length : 0);
		call.role = role_of(call.name);
		if (call.role == ROLE_IGNORED || (call.role >= ROLE_SWITCH_ON && !switchable))
			continue;
		known_calls[id] = call;
		result = cupti.enable_callback(true, cupti.subscriber, DOMAIN_DRIVER, id);
		/* A CUPTI that is newer than the driver refuses the calls which that lacks. */
		if (result != RESULT_SUCCESS && call.role == ROLE_LAUNCH)
			return result;
	}
	return RESULT_SUCCESS;
}

static void describe_copy(struct thread *thread, const uintptr_t *words, enum direction direction,
                          struct attributes *attributes)
{
	bool upload = direction == DIRECTION_TO_DEVICE;

	attribute_set(attributes, ATTR_HOST_ADDRESS, words[upload]);
	attribute_set(attributes, ATTR_DEVICE_ADDRESS, words[!upload]);
	openacc_describe_copy(thread, direction, words[upload], words[2], attributes);
}

static void describe_call(struct thread *thread, enum role role, const struct driver_call *call,
                          struct attributes *attributes)
{
	const struct launch_parameters *launch = call->parameters;
	const uintptr_t *words = call->parameters;

	attributes->present = 0;
	if (role >= ROLE_QUEUES_WORK && role <= ROLE_DOWNLOAD)
		attribute_set(attributes, ATTR_CORRELATION, call->correlation);
	if (role == ROLE_LAUNCH)
		openacc_saw_launch(thread, launch->grid, launch->block);
	else if (role == ROLE_UPLOAD)
		describe_copy(thread, words, DIRECTION_TO_DEVICE, attributes);
	else if (role == ROLE_DOWNLOAD)
		describe_copy(thread, words, DIRECTION_TO_HOST, attributes);
	else if (role == ROLE_ALLOCATE || role == ROLE_RESERVE)
		attribute_set(attributes, ATTR_BYTES, words[1]);
	else if (role == ROLE_FREE)
		openacc_saw_free(thread, words[0]);
}

static bool enter_call(struct thread *thread, struct known_call *known,
                       const struct driver_call *call)
{
	enum region_role role = known->role == ROLE_STARTUP ? REGION_GPU_STARTUP : REGION_GPU_API;
	uint32_t region = __atomic_load_n(&known->region, __ATOMIC_RELAXED), path;
	struct attributes attributes;

	describe_call(thread, known->role, call, &attributes);
	if (!agent_recording())
		return false;
	if (!region) {
		region = agent_named_region(thread, role, known->name);
		__atomic_store_n(&known->region, region, __ATOMIC_RELAXED);
	}
	path = agent_is_clocked(thread) ? 0 : agent_path(thread);
	if (!attributes.present)
		return quick_enter(thread, quick_now(thread), role, region, path);
	return agent_emit_enter(thread, quick_now(thread), role, region, path, &attributes);
}

static void look_for_fault(struct thread *thread, int result)
{
	char warning[200];

	if (result != FAULT_ADDRESS && result != FAULT_TIMEOUT && result != FAULT_ASSERT &&
	    (result < FAULT_STACK || result > FAULT_LAUNCH))
		return;
	exit_give_way();
	if (activity_set_faulted(true))
		return;
	snprintf(warning, sizeof(warning),
	         "A kernel faulted (CUDA error %d), so the GPU's work of the second before may "
	         "have no times; compute-sanitizer can find the fault.",
	         result);
	agent_note(thread, SPOOL_NOTE_WARNING, 0, warning);
}

static void leave_call(struct thread *thread, enum role role, const struct driver_call *call)
{
	const uintptr_t *words = call->parameters;

	if (*call->scratch)
		quick_leave(thread, quick_now(thread));
	if (*call->result != RESULT_SUCCESS)
		look_for_fault(thread, *call->result);
	else if (role == ROLE_ALLOCATE)
		openacc_saw_allocation(thread, *(const uintptr_t *)words[0], words[1]);
}

void calls_follow(uint32_t id, const struct driver_call *call)
{
	struct known_call *known = &known_calls[id < CALLBACK_IDS ? id : 0];
	struct thread *thread;

	if (known->role >= ROLE_SWITCH_ON) {
		if (call->site == SITE_ENTER)
			agent_switch(known->role == ROLE_SWITCH_ON);
		return;
	}
	if (known->role == ROLE_END_CONTEXT)
		__atomic_add_fetch(&ending_contexts, call->site == SITE_ENTER ? 1 : -1,
		                   __ATOMIC_RELAXED);
	if (call->site == SITE_ENTER)
		*call->scratch = false;
	thread = known->role == ROLE_IGNORED ? NULL : agent_enter();
	if (!thread)
		return;
	if (call->site == SITE_ENTER)
		*call->scratch = enter_call(thread, known, call);
	else
		leave_call(thread, known->role, call);
	agent_leave(thread);
}

bool calls_are_ending_context(void)
{
	return __atomic_load_n(&ending_contexts, __ATOMIC_RELAXED) > 0;
}
