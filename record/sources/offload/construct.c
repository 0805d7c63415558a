#include "record/sources/offload/construct.h"

#include <stdlib.h>

#include "record/agent/quick.h"
#include "record/sources/nvtx/ranges.h"
#include "record/sources/offload/driver.h"
#include "record/sources/offload/live.h"
#include "record/sources/offload/present.h"

/* The call that ends a data region has no arguments, and the line of the statement before it. */
struct data_region {
	struct data_region *outer;
	struct construct start;
};

static void start(bool forked)
{
	if (forked) {
		present_after_fork();
		live_after_fork();
	}
}

AGENT_SOURCE(offload) = { .thread_state_size = sizeof(struct offload_thread), .start = start };

struct offload_thread *offload_thread(struct thread *thread)
{
	return thread_state(thread, &offload);
}

/* Without memory for a region, those inside it go unpaired too, which keeps the rest right. */
static void push_data_region(struct offload_thread *state, const struct construct *start)
{
	struct data_region *region = state->untracked_data_regions ? NULL : malloc(sizeof(*region));

	if (region) {
		*region = (struct data_region){ state->data_regions, *start };
		region->start.clauses = clauses_copy(&start->clauses);
		state->data_regions = region;
	} else {
		state->untracked_data_regions++;
	}
}

/* Gives `end` the place and the clauses of its start. construct_end() frees the clauses. */
static void pop_data_region(struct offload_thread *state, struct construct *end)
{
	struct data_region *region = state->data_regions;

	if (state->untracked_data_regions) {
		state->untracked_data_regions--;
	} else if (region) {
		end->clauses = region->start.clauses;
		end->clauses.use = USE_CLOSE;
		end->disabled = region->start.disabled;
		end->path = region->start.path;
		end->site = region->start.site;
		state->data_regions = region->outer;
		free(region);
	}
}

/* On the host the table predicts the copies; on a device it only serves the live output. */
static void follow_table(const struct construct *construct, struct attributes *attributes)
{
	struct prediction prediction = { 0 };

	if (!construct->runtime || construct->disabled || construct->clauses.use == USE_NONE)
		return;
	if (construct->on_device) {
		prediction.site = &construct->site;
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
	struct spool_region region = { .role = construct->role, .paradigm = construct->paradigm };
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

void construct_begin(struct construct *construct)
{
	struct thread *thread = agent_enter();
	struct offload_thread *state;
	bool outermost;
	int device = 0;

	if (!thread)
		return;
	state = offload_thread(thread);
	/* The runtime calls its own API through the wrappers too. */
	outermost = !state->reported_depth && !state->construct;
	if (construct->clauses.use == USE_CLOSE)
		pop_data_region(state, construct);
	agent_leave(thread);

	if (outermost && construct->runtime) {
		construct->on_device =
			construct->runtime->find_device(construct, &device) && !construct->disabled;
		if (construct->role == REGION_COMPUTE && !construct->on_device)
			construct->role = REGION_HOST_COMPUTE;
		offload_expect_uploads(state, construct);
	}

	if (!agent_enter())
		return;
	if (outermost) {
		construct->followed = true;
		/* A body that runs on the host is the program's own code, and may never return. */
		if (construct->role != REGION_HOST_COMPUTE)
			state->construct = construct;
		live_construct_begin(state, construct, device);
		emit_enter(thread, construct);
	}
	if (construct->clauses.use == USE_OPEN)
		push_data_region(state, construct);
	agent_leave(thread);
}

void construct_end(struct construct *construct)
{
	struct thread *thread = construct->followed ? agent_enter() : NULL;

	if (construct->clauses.use == USE_CLOSE)
		free(construct->clauses.addresses);
	if (!thread)
		return;
	if (construct->entered && construct->role == REGION_HOST_COMPUTE)
		ranges_leave_region(thread, quick_now(thread));
	else if (construct->entered)
		quick_leave(thread, quick_now(thread));
	live_construct_end(construct);
	offload_thread(thread)->construct = NULL;
	agent_leave(thread);
}
