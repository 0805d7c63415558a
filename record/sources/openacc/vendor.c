/*
 * No field is trusted: an end event may name another line than its start, enums may hold garbage,
 * and a transfer's events may arrive inside a page-fault handler.
 */
#include "record/sources/openacc/vendor.h"

#include <link.h>
#include <stdio.h>
#include <string.h>

#include "record/agent/quick.h"
#include "record/sources/nvtx/ranges.h"
#include "record/sources/openacc/live.h"
#include "record/tool/entry_points.h"

#define DEVICE_HOST 2
#define CONSTRUCT_DATA 3

/* An event that has a duration is followed by its end. */
enum event {
	EVENT_DEVICE_INIT = 1,
	EVENT_DEVICE_SHUTDOWN = 3,
	EVENT_CREATE = 6,
	EVENT_DELETE,
	EVENT_ALLOC,
	EVENT_FREE,
	EVENT_ENTER_DATA = 10,
	EVENT_EXIT_DATA = 12,
	EVENT_UPDATE = 14,
	EVENT_COMPUTE = 16,
	EVENT_LAUNCH = 18,
	EVENT_UPLOAD = 20,
	EVENT_DOWNLOAD = 22,
	EVENT_WAIT = 24,
	EVENT_COUNT = 26,
};

static const struct event_type {
	const char *name;
	enum region_role role; /* when it stands alone */
	bool has_data, is_instant;
} event_types[EVENT_COUNT] = {
	[EVENT_DEVICE_INIT] = { "acc_device_init", REGION_GPU_STARTUP, false, false },
	[EVENT_DEVICE_SHUTDOWN] = { "acc_device_shutdown", REGION_OFFLOAD_API, false, false },
	[EVENT_CREATE] = { "acc_create", REGION_OFFLOAD_STEP, true, true },
	[EVENT_DELETE] = { "acc_delete", REGION_OFFLOAD_STEP, true, true },
	[EVENT_ALLOC] = { "acc_alloc", REGION_OFFLOAD_STEP, true, true },
	[EVENT_FREE] = { "acc_free", REGION_OFFLOAD_STEP, true, true },
	[EVENT_ENTER_DATA] = { "acc_enter_data", REGION_DATA_ENTER, false, false },
	[EVENT_EXIT_DATA] = { "acc_exit_data", REGION_DATA_EXIT, false, false },
	[EVENT_UPDATE] = { "acc_update", REGION_UPDATE, false, false },
	[EVENT_COMPUTE] = { "acc_compute_construct", REGION_COMPUTE, false, false },
	[EVENT_LAUNCH] = { "acc_enqueue_launch", REGION_OFFLOAD_STEP, false, false },
	[EVENT_UPLOAD] = { "acc_enqueue_upload", REGION_OFFLOAD_STEP, true, false },
	[EVENT_DOWNLOAD] = { "acc_enqueue_download", REGION_OFFLOAD_STEP, true, false },
	[EVENT_WAIT] = { "acc_wait", REGION_WAIT, false, false },
};

/* acc_prof_info holds an acc_device_t, which has 32 bits in most runtimes and 64 in Cray's. */
#define PROF_INFO(device_type_t)                                                                   \
	struct {                                                                                   \
		int event, valid_bytes, version;                                                   \
		device_type_t device_type;                                                         \
		int device, thread;                                                                \
		long async, async_queue;                                                           \
		const char *file, *function;                                                       \
		int line, end_line, function_line, function_end_line;                              \
	}
typedef PROF_INFO(int32_t) narrow_info;
typedef PROF_INFO(int64_t) wide_info;

struct event_info {
	int event, valid_bytes, parent_construct, implicit;
	void *tool_info;
	const char *name; /* of the variable or the kernel */
	union {
		struct {
			size_t bytes;
			uintptr_t host, device;
		};
		struct {
			size_t gangs, workers, vector_length;
		};
	};
};

/* One callback, with whatever the runtime left out zeroed. */
struct occurrence {
	enum event event;
	bool on_host, nested;
	struct site site;
	struct event_info info;
};

typedef void callback(const void *prof_info, const struct event_info *info, const void *api_info);
typedef void registrar(int event, callback *function, int how);

static bool registered;

static size_t clamp_size(int valid_bytes, size_t size)
{
	return valid_bytes < 0 ? 0 : (size_t)valid_bytes < size ? (size_t)valid_bytes : size;
}

static void read_place(const void *prof_info, struct occurrence *occurrence)
{
	int valid_bytes = ((const narrow_info *)prof_info)->valid_bytes;
	narrow_info info = { .async = QUEUE_NONE };

	if (valid_bytes == sizeof(wide_info)) {
		const wide_info *wide = prof_info;

		info.device_type = (int32_t)wide->device_type;
		memcpy(&info.device, &wide->device, sizeof(info) - offsetof(narrow_info, device));
	} else {
		memcpy(&info, prof_info, clamp_size(valid_bytes, sizeof(info)));
	}
	occurrence->on_host = info.device_type == DEVICE_HOST;
	occurrence->site = (struct site){
		.file = info.file,
		.function = info.function,
		.line = info.line > 0 ? info.line : 0,
		.device = info.device,
		/* Runtimes disagree on which negative value means "synchronous". */
		.queue = info.async >= 0 && info.async <= INT32_MAX ? (int)info.async : QUEUE_NONE,
	};
}

static struct spool_region describe_region(struct thread *thread,
                                           const struct occurrence *occurrence)
{
	const struct event_type *type = &event_types[occurrence->event];
	struct spool_region region = { .role = type->role };

	if (region.role == REGION_COMPUTE && occurrence->on_host)
		region.role = REGION_HOST_COMPUTE;
	else if (occurrence->nested && region.role != REGION_GPU_STARTUP)
		region.role = REGION_OFFLOAD_STEP;
	if (region.role == REGION_OFFLOAD_STEP || region.role == REGION_OFFLOAD_API ||
	    region.role == REGION_GPU_STARTUP) {
		region.name = agent_name(thread, type->name);
	} else if (occurrence->site.line && occurrence->site.file) {
		region.file = agent_name(thread, occurrence->site.file);
		region.line = occurrence->site.line;
	}
	return region;
}

static bool is_runtime_data(const char *variable)
{
	return variable && (variable[0] == '.' || strcmp(variable, "descriptor") == 0);
}

static void describe_data(struct thread *thread, const struct event_info *info,
                          struct vendor_frame *frame, struct attributes *attributes)
{
	frame->host_address = info->host;
	frame->is_runtime_data = is_runtime_data(info->name);
	attribute_set(attributes, ATTR_BYTES, info->bytes);
	if (info->name && info->name[0]) {
		frame->variable = agent_name(thread, info->name);
		attribute_set(attributes, ATTR_VARIABLE, frame->variable);
	}
}

static struct vendor_frame enter_event(struct thread *thread, const struct occurrence *occurrence)
{
	struct vendor_frame frame = { .event = occurrence->event };
	struct spool_region region = describe_region(thread, occurrence);
	struct attributes attributes;

	attributes.present = 0;
	if (occurrence->site.queue != QUEUE_NONE)
		attribute_set(&attributes, ATTR_QUEUE, occurrence->site.queue);
	if (occurrence->info.implicit == 1)
		attribute_set(&attributes, ATTR_IMPLICIT, 1);
	if ((region.role == REGION_DATA_ENTER || region.role == REGION_DATA_EXIT) &&
	    occurrence->info.parent_construct == CONSTRUCT_DATA)
		attribute_set(&attributes, ATTR_STRUCTURED, 1);
	if (event_types[frame.event].has_data)
		describe_data(thread, &occurrence->info, &frame, &attributes);
	if (agent_recording()) {
		uint32_t path = agent_is_clocked(thread) ? 0 : agent_path(thread);

		frame.entered = agent_emit_enter(thread, quick_now(thread), region.role,
		                                 agent_region(thread, region), path, &attributes);
	}
	return frame;
}

static void notify_start(const struct occurrence *occurrence)
{
	const struct event_info *info = &occurrence->info;
	const struct site *site = &occurrence->site;

	switch (occurrence->event) {
	case EVENT_LAUNCH:
		live_launch(site, info->gangs, info->workers, info->vector_length);
		break;
	case EVENT_UPLOAD:
		live_transfer(site, DIRECTION_TO_DEVICE, info->name, info->bytes);
		break;
	case EVENT_DOWNLOAD:
		live_transfer(site, DIRECTION_TO_HOST, info->name, info->bytes);
		break;
	case EVENT_WAIT:
		live_wait(site, info->implicit == 1);
		break;
	case EVENT_CREATE:
	case EVENT_DELETE:
		live_block(site, occurrence->event == EVENT_CREATE, info->bytes);
		break;
	case EVENT_ALLOC:
		live_allocation(site, info->device, info->bytes);
		break;
	case EVENT_FREE:
		live_free(site, info->device);
		break;
	default:
		live_enter(site, event_types[occurrence->event].role);
	}
	live_debug_call(site, event_types[occurrence->event].name);
	if (event_types[occurrence->event].has_data)
		live_debug_data("data", info->host, info->bytes, info->name);
}

/* Goes by nesting, not by place. An event that ends too early is closed with those inside it. */
static void end_event(struct thread *thread, struct openacc_thread *state, enum event event)
{
	for (uint32_t depth = state->vendor_depth; depth-- > 0;) {
		struct vendor_frame *frame = &state->vendor_frames[depth];

		if (frame->event == event && !frame->ended) {
			frame->ended = true;
			break;
		}
	}
	while (state->vendor_depth && state->vendor_frames[state->vendor_depth - 1].ended)
		if (state->vendor_frames[--state->vendor_depth].entered)
			ranges_leave_region(thread, quick_now(thread));
}

static void follow_event(struct thread *thread, int event, const void *prof_info,
                         const struct event_info *info)
{
	struct openacc_thread *state = openacc_thread(thread);
	bool starts = event_types[event].name;
	struct occurrence occurrence = {
		.event = starts ? event : event - 1,
		.nested = state->vendor_depth || state->construct,
	};

	read_place(prof_info, &occurrence);
	if (info)
		memcpy(&occurrence.info, info, clamp_size(info->valid_bytes, sizeof(*info)));
	if (starts && state->vendor_depth < VENDOR_DEPTH_MAX) {
		state->vendor_frames[state->vendor_depth] = enter_event(thread, &occurrence);
		state->vendor_depth++;
	}
	if (!starts || event_types[event].is_instant)
		end_event(thread, state, occurrence.event);

	if (!live_is_on())
		return;
	live_complete_site(state, &occurrence.site);
	if (starts)
		notify_start(&occurrence);
	else
		live_leave(&occurrence.site, event_types[occurrence.event].role);
}

static bool is_followed(int event)
{
	return event > 0 && event < EVENT_COUNT &&
	       (event_types[event].name ||
	        (event_types[event - 1].name && !event_types[event - 1].is_instant));
}

static void on_event(const void *prof_info, const struct event_info *info, const void *api_info)
{
	int event = prof_info ? ((const narrow_info *)prof_info)->event : 0;
	struct thread *thread = is_followed(event) ? agent_enter() : NULL;

	if (!thread)
		return;
	follow_event(thread, event, prof_info, info);
	agent_leave(thread);
}

/* Called by the runtime, perhaps more than once. */
AGENT_EXPORT void accprof_openacc_start(void *subscribe)
{
	if (is_in_libgomp(subscribe) || __atomic_exchange_n(&registered, true, __ATOMIC_RELAXED))
		return;
	for (int event = 0; event < EVENT_COUNT; event++)
		if (is_followed(event))
			((registrar *)subscribe)(event, on_event, 0);
	vendor_note_measure(false);
}

static int find_runtime(struct dl_phdr_info *module, size_t size, void *found)
{
	static const char *const runtimes[] = { "/libacchost", "/libaccapi", "/libcrayacc",
		                                "/libacctarget", "/libacc2omp" };

	for (size_t i = 0; i < sizeof(runtimes) / sizeof(*runtimes); i++)
		if (strstr(module->dlpi_name, runtimes[i])) {
			*(const char **)found = strrchr(module->dlpi_name, '/') + 1;
			return 1;
		}
	return 0;
}

void vendor_note_measure(bool forked)
{
	static const char *silent_runtime;
	struct thread *thread;
	char reason[256];

	if (__atomic_load_n(&registered, __ATOMIC_RELAXED))
		silent_runtime = NULL;
	else if (!forked) /* in a child the loader's lock may be held for ever */
		dl_iterate_phdr(find_runtime, &silent_runtime);
	thread = agent_enter();
	if (!thread)
		return;
	if (silent_runtime) {
		snprintf(reason, sizeof(reason),
		         "the OpenACC runtime %s never called the library in ACC_PROFLIB",
		         silent_runtime);
		agent_note(thread, SPOOL_NOTE_NOT_MEASURED, MEASURE_DIRECTIVES, reason);
	} else {
		agent_note(thread, SPOOL_NOTE_MEASURED, MEASURE_DIRECTIVES, "");
	}
	agent_leave(thread);
}

void vendor_describe_copy(const struct openacc_thread *state, struct attributes *attributes)
{
	const struct vendor_frame *frame;

	if (!state->vendor_depth)
		return;
	frame = &state->vendor_frames[state->vendor_depth - 1];
	if (frame->variable)
		attribute_set(attributes, ATTR_VARIABLE, frame->variable);
	/* The driver may see only the runtime's staging buffer. */
	if (frame->host_address)
		attribute_set(attributes, ATTR_HOST_ADDRESS, frame->host_address);
	if (frame->is_runtime_data)
		attribute_set(attributes, ATTR_COPY_ORIGIN, COPY_RUNTIME_ARGUMENTS);
}
