#include "record/sources/offload/reported.h"

#include "record/agent/quick.h"
#include "record/sources/nvtx/ranges.h"

static struct spool_region describe_region(struct thread *thread,
                                           const struct reported_event *event, bool nested)
{
	struct spool_region region = { .role = event->role };

	if (nested && region.role != REGION_HOST_COMPUTE && region.role != REGION_GPU_STARTUP)
		region.role = REGION_OFFLOAD_STEP;
	if (role_is(region.role, IS_OFFLOAD))
		region.paradigm = event->paradigm;
	if (!role_is(region.role, IS_DIRECTIVE)) {
		region.name = agent_name(thread, event->name);
	} else if (event->site.line && event->site.file) {
		region.file = agent_name(thread, event->site.file);
		region.line = event->site.line;
	}
	return region;
}

static void describe_data(struct thread *thread, const struct reported_event *event,
                          struct reported_frame *frame, struct attributes *attributes)
{
	frame->host_address = event->host_address;
	frame->is_runtime_data = event->is_runtime_data;
	attribute_set(attributes, ATTR_BYTES, event->bytes);
	if (event->variable && event->variable[0]) {
		frame->variable = agent_name(thread, event->variable);
		attribute_set(attributes, ATTR_VARIABLE, frame->variable);
	}
}

void reported_begin(struct thread *thread, const struct reported_event *event)
{
	struct offload_thread *state = offload_thread(thread);
	struct reported_frame frame = { .type = event->type };
	struct spool_region region;
	struct attributes attributes;

	if (state->reported_depth == REPORTED_DEPTH_MAX)
		return;
	region = describe_region(thread, event, state->reported_depth || state->construct);
	attributes.present = 0;
	if (event->site.queue != QUEUE_NONE)
		attribute_set(&attributes, ATTR_QUEUE, event->site.queue);
	if (event->implicit)
		attribute_set(&attributes, ATTR_IMPLICIT, 1);
	if (event->structured &&
	    (region.role == REGION_DATA_ENTER || region.role == REGION_DATA_EXIT))
		attribute_set(&attributes, ATTR_STRUCTURED, 1);
	if (event->has_data)
		describe_data(thread, event, &frame, &attributes);
	if (agent_recording()) {
		uint32_t path = agent_is_clocked(thread) ? 0 : agent_path(thread);

		frame.entered = agent_emit_enter(thread, quick_now(thread), region.role,
		                                 agent_region(thread, region), path, &attributes);
	}
	state->reported[state->reported_depth++] = frame;
}

void reported_end(struct thread *thread, uint8_t type)
{
	struct offload_thread *state = offload_thread(thread);

	for (uint32_t depth = state->reported_depth; depth-- > 0;) {
		struct reported_frame *frame = &state->reported[depth];

		if (frame->type == type && !frame->ended) {
			frame->ended = true;
			break;
		}
	}
	while (state->reported_depth && state->reported[state->reported_depth - 1].ended)
		if (state->reported[--state->reported_depth].entered)
			ranges_leave_region(thread, quick_now(thread));
}
