/* Notes the stretches in which a host thread may have waited, and the GPU work that it launched. */
#include "report/analysis/critical/dependencies.h"

enum {
	WORKS = STRETCH_KINDS, /* in place of a kind of dependency */
	/*
	 * So many sample periods in a runtime are a polling loop, if they are most of the time. Its
	 * samples also fall between its calls, so it may have breaks as long, and last as much
	 * longer.
	 */
	POLLING_MARGIN = 3,
};

struct host_thread {
	struct path_search *search;
	struct replay *replay;
	struct sort_batch *dependencies, *launches;
	uint32_t location;
	bool is_first, has_others; /* of its process's threads; threads in the run */
	struct interval life;
	/* Of clocked spans and of sampled ones: the stretch that may yet go on. */
	struct dependency open[2];
	struct dependency polling;
	uint64_t polled;    /* of that stretch */
	VEC(uint8_t) kinds; /* by node: of its spans, plus 1 */
	/* Of the GPU's runtime: the innermost call, unless it has made one itself. */
	uint32_t leaf_depth;
	bool is_queued; /* the outermost call is async */
	uint64_t
		last_launch; /* the end of one inside that call, unless a wait has followed; or 0 */
	uint32_t launch_depth;
	uint64_t correlation;
	/* The outermost MPI call. */
	uint32_t mpi_depth;
	bool sends, has_members;
};

static void add_stretch(struct host_thread *thread, enum dependency_kind kind, uint64_t begin,
                        uint64_t end, uint64_t detail)
{
	if (begin < end)
		dependency_add(thread->dependencies, (struct dependency){ kind, thread->location, 0,
		                                                          begin, end, detail });
}

static void on_enter(void *state, const struct frame *frame, const struct entry *entry)
{
	struct host_thread *thread = state;

	if (frame->role == REGION_MPI_CALL && !thread->mpi_depth) {
		thread->mpi_depth = frame->depth;
		thread->sends = thread->has_members = false;
	}
	if (role_runtime(frame->role) != RUNTIME_GPU)
		return;
	thread->leaf_depth = frame->state.startup ? 0 : frame->depth;
	if (frame->path->directive == frame->path || !frame[-1].state.in_runtime) {
		thread->is_queued = attribute_has(entry->attributes, ATTR_QUEUE);
		thread->last_launch = 0;
	}
	if (attribute_has(entry->attributes, ATTR_CORRELATION)) {
		thread->launch_depth = frame->depth;
		thread->correlation = entry->attributes->values[ATTR_CORRELATION];
	}
}

static enum blocking blocking_of(const struct region *call, bool is_queued)
{
	if (call->traits & TRAIT_WAITS)
		return BLOCKS_ALWAYS;
	if (is_queued || call->traits & (TRAIT_ASYNC | TRAIT_LAUNCHES | TRAIT_SPANS_BODY))
		return BLOCKS_IF_RELEASED;
	if (call->traits & (TRAIT_COPIES | TRAIT_TARGET) || role_is(call->role, IS_DIRECTIVE))
		return BLOCKS_ALWAYS;
	return call->traits & TRAIT_FREES ? BLOCKS_IF_LONG : BLOCKS_IF_RELEASED;
}

static void leave_gpu_call(struct host_thread *thread, const struct frame *frame, uint64_t time,
                           const struct attributes *attributes)
{
	const struct region *call = path_region(thread->replay->tree, frame->path);
	bool is_directive = role_is(frame->role, IS_REQUEST);
	enum blocking blocking = blocking_of(
		call, is_directive && (thread->is_queued || attribute_has(attributes, ATTR_QUEUE)));

	if (frame->depth == thread->leaf_depth &&
	    (blocking == BLOCKS_ALWAYS || time - frame->begin > GPU_LATENCY))
		add_stretch(thread, WAITS_FOR_GPU, frame->begin, time, blocking);
	/* A synchronous directive waits for its work, even if no recorded call does. */
	else if (is_directive && thread->last_launch && blocking == BLOCKS_ALWAYS)
		add_stretch(thread, WAITS_FOR_GPU, thread->last_launch, time, blocking);
	if (call->traits & TRAIT_WAITS)
		thread->last_launch = 0;
	if (frame->depth == thread->launch_depth) {
		launches_add_call(thread->launches, thread->replay, thread->correlation, time,
		                  call->traits & TRAIT_COPIES);
		thread->launch_depth = 0;
		thread->last_launch = call->traits & (TRAIT_LAUNCHES | TRAIT_ASYNC) ||
		                                      call->role == REGION_OFFLOAD_STEP
		                              ? time
		                              : 0;
	}
	thread->leaf_depth = 0;
}

static void leave_mpi_call(struct host_thread *thread, const struct frame *frame, uint64_t time)
{
	const struct region *call = path_region(thread->replay->tree, frame->path);
	bool is_for_all = call->action == ACTION_BARRIER || call->action == ACTION_ALL_TO_ALL;

	thread->mpi_depth = 0;
	if (thread->sends)
		add_stretch(thread, COMPLETES_SEND, frame->begin, time, 0);
	if (!(call->traits & TRAIT_MEETS) && (thread->has_members || !is_for_all))
		return;
	add_stretch(thread, MEETS, frame->begin, time, frame->path->region);
	dependency_add(thread->dependencies,
	               (struct dependency){ JOINS_MEETING, thread->location, 0, 0, frame->begin,
	                                    frame->path->region });
}

static void on_leave(void *state, const struct frame *frame, uint64_t time,
                     const struct attributes *attributes)
{
	struct host_thread *thread = state;

	if (frame->depth == thread->mpi_depth)
		leave_mpi_call(thread, frame, time);
	else if (role_runtime(frame->role) == RUNTIME_GPU)
		leave_gpu_call(thread, frame, time, attributes);
}

static void on_message(void *state, const struct frame *frame, uint64_t time,
                       const struct message *message)
{
	struct host_thread *thread = state;

	thread->sends |= message->kind == MESSAGE_SEND || message->kind == MESSAGE_ISEND_COMPLETE;
	thread->has_members |= message->kind >= MESSAGE_COLLECTIVE_BEGIN;
}

static uint8_t kind_of_path(const struct path_tree *tree, const struct path *path)
{
	if (path->runtime == RUNTIME_OMP)
		return WAITS_FOR_THREADS;
	for (; path->runtime == RUNTIME_NONE && path->role == REGION_SYSTEM_FRAME;
	     path = path->parent) {
		if (path_region(tree, path)->traits & TRAIT_JOINS)
			return WAITS_FOR_THREADS;
		if (path_region(tree, path)->traits & TRAIT_REAPS)
			return WAITS_FOR_CHILDREN;
	}
	return WORKS;
}

static uint8_t kind_of_span(struct host_thread *thread, const struct span *span)
{
	uint8_t *known;

	if (span->idle)
		return WAITS_FOR_THREADS;
	vec_extend(&thread->kinds, span->node + 1);
	known = &thread->kinds.items[span->node];
	if (!*known)
		*known = 1 + kind_of_path(thread->replay->tree, span->path);
	return *known - 1 == WORKS && span->time.blocked > span->time.cpu ? SLEEPS : *known - 1;
}

static void close_stretch(struct host_thread *thread, const struct dependency *open)
{
	if (open->kind != WORKS)
		add_stretch(thread, open->kind, open->begin, open->time, 0);
}

static uint64_t polling_margin(const struct host_thread *thread)
{
	return POLLING_MARGIN * thread->search->trace->sample_period;
}

static void close_polling(struct host_thread *thread)
{
	const struct dependency *polling = &thread->polling;

	if (thread->polled >= polling_margin(thread) &&
	    thread->polled > (polling->time - polling->begin) / 2) {
		thread->search->polls[thread->location] |= polling->kind == POLLS_MPI;
		add_stretch(thread, polling->kind, polling->begin,
		            polling->time + polling_margin(thread), polling->time);
	}
	thread->polled = 0;
}

static void extend_polling(struct host_thread *thread, const struct span *span)
{
	uint8_t kind = span->path->runtime == RUNTIME_MPI ? POLLS_MPI : POLLS_GPU;

	if (kind != thread->polling.kind ||
	    span->begin > thread->polling.time + polling_margin(thread))
		close_polling(thread);
	if (!thread->polled)
		thread->polling = (struct dependency){ .kind = kind, .begin = span->begin };
	thread->polling.time = span->end;
	thread->polled += span->end - span->begin;
}

/* A sample in a runtime lies in none of its recorded calls, and so in one that did not succeed. */
static bool is_poll(const struct host_thread *thread, const struct span *span)
{
	const struct path *path = span->path;

	return span->sampled && !span->idle &&
	       (path->runtime == RUNTIME_MPI ||
	        (path->runtime == RUNTIME_GPU &&
	         !(path_region(thread->replay->tree, path)->traits & TRAIT_MIGRATION)));
}

static void extend_stretch(struct host_thread *thread, bool sampled, uint8_t kind, uint64_t begin,
                           uint64_t end)
{
	struct dependency *open = &thread->open[sampled];

	if (kind != open->kind || begin != open->time) {
		close_stretch(thread, open);
		*open = (struct dependency){ .kind = kind, .begin = begin };
	}
	open->time = end;
}

static void on_spans(void *state, const struct span *first, const struct span *end)
{
	struct host_thread *thread = state;
	/*
	 * Without samples, a pool's threads are idle wherever they are in no region. So is a
	 * location between two of its threads.
	 */
	bool idles_in_gaps = !thread->is_first && (!thread->search->trace->has_contexts ||
	                                           thread->replay->location->later_threads);

	for (const struct span *span = first; span < end; span++) {
		if (span->begin == span->end)
			continue;
		if (idles_in_gaps && thread->life.end && span->begin > thread->life.end)
			extend_stretch(thread, false, WAITS_FOR_THREADS, thread->life.end,
			               span->begin);
		interval_include(&thread->life, (struct interval){ span->begin, span->end });
		if (is_poll(thread, span))
			extend_polling(thread, span);
		if (thread->has_others)
			extend_stretch(thread, span->sampled, kind_of_span(thread, span),
			               span->begin, span->end);
	}
}

static void on_finish(void *state)
{
	struct host_thread *thread = state;

	close_polling(thread);
	close_stretch(thread, &thread->open[false]);
	close_stretch(thread, &thread->open[true]);
	thread->search->lives[thread->location] = thread->life;
	sorter_give_back(thread->dependencies);
	sorter_give_back(thread->launches);
	vec_free(&thread->kinds);
	free(thread);
}

void thread_waits_attach(struct path_search *search, struct replay *replay)
{
	static const struct subscriber subscriber = { .roles = IS_HOST_SITE,
		                                      .enter = on_enter,
		                                      .leave = on_leave,
		                                      .spans = on_spans,
		                                      .message = on_message,
		                                      .finish = on_finish };
	struct host_thread *thread = mem_zeroed(1, sizeof(*thread));

	*thread = (struct host_thread){
		.search = search,
		.replay = replay,
		.dependencies = sorter_borrow(search->dependencies),
		.launches = sorter_borrow(search->launches),
		.location = replay->location_index,
		.is_first = !replay->location->number,
		.has_others = search->input->selected.count > 1,
		.open = { { .kind = WORKS }, { .kind = WORKS } },
	};
	replay_subscribe(replay, &subscriber, thread);
}
