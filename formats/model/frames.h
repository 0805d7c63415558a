/* The call tree as people want to see it: without the frames of runtimes and system libraries. */
#ifndef ACCPROF_MODEL_FRAMES_H
#define ACCPROF_MODEL_FRAMES_H

#include "formats/model/trace.h"

/* Each array is by context, and gives that context, an ancestor, or TRACE_NONE. */
struct frames {
	const struct context *contexts;
	uint32_t *shown;  /* the innermost frame to show */
	uint32_t *source; /* the innermost routine of the user's; its line is the call site */
};

/* With `libraries`, runtimes and system libraries are shown. Ranges, being no calls, never are. */
static inline bool frame_is_shown(enum region_role role, bool libraries)
{
	return role_is(role, IS_FRAME) ? libraries || role_is(role, IS_ROUTINE)
	                               : !role_is(role, IS_MARKER);
}

void frames_init(struct frames *frames, const struct trace *trace, bool libraries);
void frames_free(struct frames *frames);

static inline uint32_t frames_shown(const struct frames *frames, uint32_t context)
{
	return context == TRACE_NONE ? TRACE_NONE : frames->shown[context];
}

/* The innermost frame to show above the context itself. */
static inline uint32_t frames_caller(const struct frames *frames, uint32_t context)
{
	return context == TRACE_NONE ? TRACE_NONE
	                             : frames_shown(frames, frames->contexts[context].parent);
}

#endif
