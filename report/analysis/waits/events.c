/* The subscriber of the wait analysis: which call each message event belongs to. */
#include <otf2/OTF2_Events.h>

#include "formats/base/order.h"
#include "report/analysis/replay/part.h"
#include "report/analysis/waits/wait_analysis.h"

enum { MICROSECOND = 1000 };

/* The outermost MPI call that is open, or the last one. */
struct mpi_call {
	uint32_t traits;
	struct waiter waiter;
	bool completed_something;
};

struct posting {
	struct arrival arrival;
	bool among_neighbours;
};

struct wait_subscriber {
	struct wait_analysis *analysis;
	struct replay *replay;
	struct subscription *subscription;
	const struct trace *trace;
	uint32_t location;
	struct match_feed *feed;
	struct sort_batch *participations;
	uint32_t call_depth; /* of the open MPI call, or 0 */
	struct mpi_call call, previous_call;
	struct vote busy;             /* for the routine that the rank has mostly been in */
	VEC(struct posting) postings; /* of non-blocking collectives */
	struct map open_postings;
};

static void on_enter(void *user, const struct frame *frame, const struct entry *entry)
{
	struct wait_subscriber *thread = user;

	if (frame->role != REGION_MPI_CALL || thread->call_depth)
		return;
	replay_deliver_spans(thread->replay, thread->subscription);
	thread->call_depth = frame->depth;
	thread->previous_call = thread->call;
	thread->call = (struct mpi_call){
		.traits = thread->trace->regions.items[entry->region].traits,
		.waiter = { .begin = entry->time,
		            .location = thread->location,
		            .path = replay_is_inside(thread->replay) ? frame->path->index : 0 },
	};
}

static void on_leave(void *user, const struct frame *frame, uint64_t time,
                     const struct attributes *attributes)
{
	struct wait_subscriber *thread = user;

	if (frame->depth != thread->call_depth)
		return;
	thread->call_depth = 0;
	thread->call.waiter.end = time;
	/* What the rank did before it last met another counts for less. */
	if (thread->call.completed_something)
		thread->busy.lead /= 4;
}

static void on_spans(void *user, const struct span *span, const struct span *end)
{
	struct wait_subscriber *thread = user;
	struct vote busy = thread->busy;

	for (; span < end; span++) {
		const struct path *path = span->path;

		if (path->parent && (span->sampled || path->runtime != RUNTIME_MPI))
			vote_cast(&busy, path->source ? path->source->region : TRACE_NONE,
			          weights_total(&span->time));
	}
	thread->busy = busy;
}

/* An event outside every MPI call has no duration in which to wait. */
static struct waiter current_waiter(const struct wait_subscriber *thread, uint64_t time)
{
	struct waiter waiter = { time, time, thread->location, 0 };

	if (thread->call_depth)
		waiter = thread->call.waiter;
	waiter.end = time;
	return waiter;
}

static struct posting current_posting(const struct wait_subscriber *thread, uint64_t time)
{
	struct waiter call = current_waiter(thread, time);

	return (struct posting){
		.arrival = { call.begin, thread->location, call.path, thread->busy.choice },
		.among_neighbours = thread->call.traits & TRAIT_NEIGHBOURHOOD,
	};
}

struct arrival events_sender(const struct message_end *send)
{
	return (struct arrival){ send->notes[0], send->location, (uint32_t)send->notes[1],
		                 send->notes[1] >> 32 };
}

/* The upper half of the second note is how long a probe took, or 0 if the receive itself waited. */
struct waiter events_receiver(const struct message_end *receive)
{
	uint64_t begin = receive->notes[0], probe = (receive->notes[1] >> 32) * MICROSECOND;

	return (struct waiter){ begin, probe ? begin + probe : receive->time, receive->location,
		                (uint32_t)receive->notes[1] };
}

/* After a probe, the receive finds its message there: it was the probe that waited. */
static void note_receive(struct wait_subscriber *thread, uint64_t time, uint64_t notes[2])
{
	const struct waiter *probe = &thread->previous_call.waiter;
	struct waiter waiter = current_waiter(thread, time);
	uint64_t probed = MIN((probe->end - probe->begin) / MICROSECOND, UINT32_MAX);

	if (probed && thread->previous_call.traits & TRAIT_PROBES)
		waiter = *probe;
	else
		probed = 0;
	notes[0] = waiter.begin;
	notes[1] = map_key(probed, waiter.path);
	thread->call.completed_something = true;
}

static enum dependence dependence_of(unsigned operation)
{
	switch (operation) {
	case OTF2_COLLECTIVE_OP_BCAST:
	case OTF2_COLLECTIVE_OP_SCATTER:
	case OTF2_COLLECTIVE_OP_SCATTERV:
		return ON_ROOT;
	case OTF2_COLLECTIVE_OP_GATHER:
	case OTF2_COLLECTIVE_OP_GATHERV:
	case OTF2_COLLECTIVE_OP_REDUCE:
		return ROOT_ON_EVERYONE;
	case OTF2_COLLECTIVE_OP_BARRIER:
	case OTF2_COLLECTIVE_OP_ALLGATHER ... OTF2_COLLECTIVE_OP_ALLREDUCE:
	case OTF2_COLLECTIVE_OP_REDUCE_SCATTER:
	case OTF2_COLLECTIVE_OP_REDUCE_SCATTER_BLOCK:
		return ON_EVERYONE;
	default:
		return ON_NOBODY;
	}
}

static void participate(struct wait_subscriber *thread, uint64_t time,
                        const struct message *message, const struct posting *posting)
{
	const struct trace *trace = thread->trace;
	struct participation part = {
		.communicator = message->communicator,
		.root = trace_peer_rank(trace, message,
		                        analysis_rank(thread->analysis, thread->location)),
		.non_blocking = message->kind == MESSAGE_ICOLLECTIVE_COMPLETE,
		.dependence = dependence_of(message->operation),
		.arrival = posting->arrival,
		.waiter = current_waiter(thread, time),
	};

	thread->call.completed_something = true;
	if (part.dependence != ON_NOBODY && !posting->among_neighbours &&
	    part.communicator < trace->communicators.count &&
	    !trace->communicators.items[part.communicator].self)
		collectives_add(thread->analysis, thread->participations, &part);
}

static void complete_posting(struct wait_subscriber *thread, uint64_t time,
                             const struct message *message)
{
	uint32_t index = map_get(&thread->open_postings, message->request);

	if (index == MAP_ABSENT)
		return;
	participate(thread, time, message, &thread->postings.items[index]);
	map_remove(&thread->open_postings, message->request);
	if (!thread->open_postings.count)
		thread->postings.count = 0;
}

static void on_message(void *user, const struct frame *frame, uint64_t time,
                       const struct message *message)
{
	struct wait_subscriber *thread = user;
	uint64_t notes[2] = { 0 };
	struct posting posting;

	if (!thread->call_depth)
		replay_deliver_spans(thread->replay, thread->subscription);
	switch (message->kind) {
	case MESSAGE_SEND:
	case MESSAGE_ISEND:
		notes[0] = current_waiter(thread, time).begin;
		notes[1] = map_key(thread->busy.choice, current_waiter(thread, time).path);
		break;
	case MESSAGE_RECEIVE:
	case MESSAGE_IRECEIVE:
		note_receive(thread, time, notes);
		break;
	case MESSAGE_COLLECTIVE_END:
		posting = current_posting(thread, time);
		participate(thread, time, message, &posting);
		break;
	case MESSAGE_ICOLLECTIVE_POSTED:
		map_put(&thread->open_postings, message->request, thread->postings.count);
		vec_push(&thread->postings, current_posting(thread, time));
		break;
	case MESSAGE_ICOLLECTIVE_COMPLETE:
		complete_posting(thread, time, message);
		break;
	default:
		break;
	}
	match_feed_add(thread->feed, time, message, notes);
}

static void on_finish(void *user)
{
	struct wait_subscriber *thread = user;

	match_feed_close(thread->feed);
	sorter_give_back(thread->participations);
	map_free(&thread->open_postings);
	vec_free(&thread->postings);
	free(thread);
}

void waits_attach(void *user, struct replay *replay)
{
	static const struct subscriber subscriber = { .roles = IS_HOST_SITE,
		                                      .enter = on_enter,
		                                      .leave = on_leave,
		                                      .spans = on_spans,
		                                      .message = on_message,
		                                      .finish = on_finish };
	struct wait_analysis *analysis = user;
	struct wait_subscriber *thread;

	if (!location_is_thread(replay->location))
		return;
	thread = mem_zeroed(1, sizeof(*thread));
	*thread = (struct wait_subscriber){
		.analysis = analysis,
		.replay = replay,
		.trace = analysis->trace,
		.location = replay->location_index,
		.feed = match_feed_open(analysis->matcher, replay->location_index),
		.participations = sorter_borrow(analysis->participations),
		.busy.choice = TRACE_NONE,
	};
	thread->subscription = replay_subscribe(replay, &subscriber, thread);
}
