#include "formats/model/frames.h"

/* An outlined body is its routine again, called through a runtime. That is no recursion. */
static bool is_outlined(const struct frames *frames, const struct context *context, uint32_t caller)
{
	return caller != TRACE_NONE && caller != context->parent &&
	       frames->contexts[caller].region == context->region;
}

void frames_init(struct frames *frames, const struct trace *trace, bool libraries)
{
	frames->contexts = trace->contexts.items;
	frames->shown = mem_zeroed(trace->contexts.count, sizeof(uint32_t));
	frames->source = mem_zeroed(trace->contexts.count, sizeof(uint32_t));
	for (uint32_t i = 0; i < trace->contexts.count; i++) {
		const struct context *context = &trace->contexts.items[i];
		enum region_role role = trace->regions.items[context->region].role;
		uint32_t caller = frames_caller(frames, i);
		bool shown =
			frame_is_shown(role, libraries) && !is_outlined(frames, context, caller);

		frames->shown[i] = shown ? i : caller;
		if (role == REGION_USER)
			frames->source[i] = i;
		else if (context->parent == TRACE_NONE)
			frames->source[i] = TRACE_NONE;
		else
			frames->source[i] = frames->source[context->parent];
	}
}

void frames_free(struct frames *frames)
{
	free(frames->shown);
	free(frames->source);
}
