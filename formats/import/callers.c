#include "formats/import/callers.h"

#define UNSETTLED (TRACE_NONE - 1)
#define SETTLING (TRACE_NONE - 2)

/* A function that was seen in so many calls from one routine, and no other, has that caller. */
enum { CALLS_FOR_SOLE_CALLER = 20 };

/* A traced call and the frame of it in a sample are two regions with one name. */
static uint64_t sighting_key(const struct importer *importer, uint32_t region)
{
	const struct region *known = draft_region(importer, region);

	return known->role == REGION_USER ? region : (uintptr_t)known->name | UINT64_C(1) << 63;
}

const struct sighting *callers_sighting(const struct importer *importer, uint32_t region)
{
	uint32_t index = map_get(&importer->sighting_ids, sighting_key(importer, region));

	return index == MAP_ABSENT ? NULL : &importer->sightings.items[index];
}

static uint32_t calling_routine(const struct importer *importer, uint32_t caller)
{
	return draft_context(importer, routine_on(importer, caller))->region;
}

void callers_note(struct importer *importer, uint32_t thread, uint32_t region, uint32_t caller,
                  uint64_t time)
{
	uint32_t index = map_index(&importer->sighting_ids, sighting_key(importer, region),
	                           &importer->sightings, (struct sighting){ .first = caller });
	struct sighting *sighting = &importer->sightings.items[index];

	sighting->latest = caller;
	/* A frame may be in many samples of one call, but rough times give nothing better. */
	sighting->calls += role_is(draft_region(importer, region)->role, IS_HOST_SITE) ||
	                   importer->threads.items[thread].has_periods;
	sighting->time = time;
	sighting->thread = thread;
	sighting->has_several |=
		calling_routine(importer, caller) != calling_routine(importer, sighting->first);
}

/* From the leaf up, so that for a recursive function the outermost call is the one that stands. */
void callers_learn(struct importer *importer, uint32_t thread, uint32_t context, uint64_t time)
{
	const struct context *frame;

	for (;
	     routine_on(importer, (frame = draft_context(importer, context))->parent) != TRACE_NONE;
	     context = frame->parent)
		if (calling_routine(importer, frame->parent) != frame->region)
			callers_note(importer, thread, frame->region, frame->parent, time);
	importer->regions.items[frame->region].is_outermost |=
		!importer->contexts.items[context].is_partial;
}

uint32_t callers_latest(const struct importer *importer, uint32_t thread, uint32_t region,
                        uint64_t since)
{
	const struct sighting *sighting = callers_sighting(importer, region);

	return sighting && sighting->thread == thread && sighting->time >= since
	               ? sighting->latest
	               : IMPORT_UNKNOWN_CALLERS;
}

uint32_t callers_graft(struct importer *importer, uint32_t caller, uint32_t context)
{
	uint64_t key = map_key(caller, context);
	uint32_t grafted = map_get(&importer->grafts, key);
	VEC(struct context) frames = { 0 };

	if (grafted != MAP_ABSENT)
		return grafted;
	for (; context != IMPORT_UNKNOWN_CALLERS; context = vec_last(&frames)->parent)
		vec_push(&frames, *draft_context(importer, context));
	for (grafted = caller; frames.count; frames.count--)
		grafted = import_context(importer, grafted, vec_last(&frames)->region,
		                         vec_last(&frames)->file, vec_last(&frames)->line);
	map_put(&importer->grafts, key, grafted);
	vec_free(&frames);
	return grafted;
}

static bool is_on_path(const struct importer *importer, uint32_t region, uint32_t context)
{
	while (context != TRACE_NONE && draft_context(importer, context)->region != region)
		context = draft_context(importer, context)->parent;
	return context != TRACE_NONE;
}

uint32_t callers_complete(struct importer *importer, uint32_t thread, uint32_t context,
                          uint64_t since)
{
	const struct context *root = draft_context(importer, context);
	uint32_t caller;

	if (context == IMPORT_UNKNOWN_CALLERS || !importer->contexts.items[context].is_partial)
		return context;
	while (root->parent != IMPORT_UNKNOWN_CALLERS)
		root = draft_context(importer, root->parent);
	caller = callers_latest(importer, thread, root->region, since);
	/* Otherwise a recursion whose paths are all cut would grow deeper with each sample. */
	if (caller == IMPORT_UNKNOWN_CALLERS || is_on_path(importer, root->region, caller))
		return context;
	return callers_graft(importer, caller, context);
}

struct settling {
	struct importer *importer;
	struct trace *trace;
	__typeof__(((struct trace *)0)->regions) regions; /* the drafts */
	__typeof__(((struct trace *)0)->contexts) contexts;
	struct unifier unifier;
	VEC(uint32_t) depths; /* of the final contexts */
};

/* A path that ends in main, if the run has just one such function; otherwise TRACE_NONE. */
static uint32_t find_program(const struct importer *importer)
{
	uint32_t found = TRACE_NONE;

	vec_each (context, &importer->trace->contexts) {
		if (!importer->regions.items[context->region].is_main)
			continue;
		if (found == TRACE_NONE)
			found = context - importer->trace->contexts.items;
		else if (draft_context(importer, found)->region != context->region)
			return TRACE_NONE;
	}
	return found;
}

/*
 * The draft that a context hangs under in the end. The system's functions are called from too many
 * places for a later sample to tell, and a routine that none shows a caller of is the program's. So
 * is one that only a kernel's name tells of, since any of its callers may have launched it.
 */
static uint32_t settled_parent(const struct importer *importer, const struct context *context,
                               uint32_t program)
{
	uint32_t joined = importer->regions.items[context->region].joined;
	const struct region *region = draft_region(importer, context->region);
	const struct sighting *sighting;

	if (context->parent != IMPORT_UNKNOWN_CALLERS)
		return context->parent;
	sighting =
		callers_sighting(importer, context->region) ?: callers_sighting(importer, joined);
	if (!sighting || (importer->regions.items[context->region].is_named && !context->line))
		return region->role == REGION_USER && !importer->regions.items[joined].is_main &&
		                       !importer->regions.items[joined].is_outermost
		               ? program
		               : TRACE_NONE;
	if (role_is(region->role, IS_FRAME)
	            ? !role_is(region->role, IS_ROUTINE)
	            : call_carries_data(region) &&
	                      (sighting->has_several || sighting->calls < CALLS_FOR_SOLE_CALLER))
		return TRACE_NONE;
	return role_is(region->role, IS_FRAME) ? sighting->first
	                                       : routine_on(importer, sighting->first);
}

static uint32_t settle_context(struct settling *settling, struct context context)
{
	const struct region_draft *draft = &settling->importer->regions.items[context.region];
	const struct context *finals = settling->trace->contexts.items;
	uint32_t index;

	context.region = unify_region(&settling->unifier, &settling->regions.items[draft->joined]);
	/* A sample inside a directive shows the directive's own routine, and not its caller. */
	if (draft->is_named && context.parent != TRACE_NONE &&
	    finals[context.parent].region == context.region)
		context.parent = finals[context.parent].parent;
	if (context.parent != TRACE_NONE &&
	    settling->depths.items[context.parent] > 2 * IMPORT_DEPTH_MAX)
		context.parent = TRACE_NONE;
	index = unify_context(&settling->unifier, &context);
	if (index == settling->depths.count)
		vec_push(&settling->depths, context.parent == TRACE_NONE
		                                    ? 1
		                                    : settling->depths.items[context.parent] + 1);
	return index;
}

/* Parents first. Two paths may each be taken for the other's caller; one then stays a root. */
static void settle_all(struct settling *settling, uint32_t *finals)
{
	VEC(uint32_t) waiting = { 0 };

	for (uint32_t next = 0; next < settling->contexts.count; next++) {
		for (uint32_t at = next; at != TRACE_NONE && finals[at] == UNSETTLED;
		     at = settling->contexts.items[at].parent) {
			finals[at] = SETTLING;
			vec_push(&waiting, at);
		}
		for (; waiting.count; waiting.count--) {
			struct context context = settling->contexts.items[*vec_last(&waiting)];
			bool is_root =
				context.parent == TRACE_NONE || finals[context.parent] == SETTLING;

			context.parent = is_root ? TRACE_NONE : finals[context.parent];
			finals[*vec_last(&waiting)] = settle_context(settling, context);
		}
	}
	vec_free(&waiting);
}

void callers_settle(struct importer *importer)
{
	struct trace *trace = importer->trace;
	struct settling settling = { importer, trace, trace->regions, .unifier.trace = trace };
	uint32_t *finals = mem_zeroed(trace->contexts.count, sizeof(*finals));
	uint32_t program = find_program(importer);

	vec_each (draft, &trace->contexts) {
		finals[settling.contexts.count] = UNSETTLED;
		vec_push(&settling.contexts, *draft);
		vec_last(&settling.contexts)->parent = settled_parent(importer, draft, program);
	}
	finals[IMPORT_UNKNOWN_CALLERS] = TRACE_NONE;
	memset(&trace->regions, 0, sizeof(trace->regions));
	trace->contexts.count = 0;
	settle_all(&settling, finals);
	importer->final_contexts = finals;
	vec_free(&settling.regions);
	vec_free(&settling.contexts);
	vec_free(&settling.depths);
	unifier_free(&settling.unifier);
}
