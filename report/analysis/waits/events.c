/* Reads one location for the wait analysis: which call each message event belongs to. */
#include <otf2/OTF2_Events.h>
#include <string.h>

#include "formats/base/order.h"
#include "report/analysis/waits/analysis.h"

enum { MICROSECOND = 1000 };

struct frame {
	uint32_t path;    /* in a calling-context trace, only an MPI call has one */
	uint32_t routine; /* the region of the innermost user routine, or TRACE_NONE */
	bool exact;       /* no sample covers its time */
	bool in_mpi;
};

/* The outermost MPI call that is open, or the last one. */
struct mpi_call {
	const char *name;
	struct waiter waiter;
	bool completed_something;
};

struct posting {
	struct arrival arrival;
	bool among_neighbours;
};

struct event_reader {
	struct analysis *analysis;
	const struct trace *trace;
	uint32_t location;
	struct match_feed *feed;
	struct sort_batch *participations;
	VEC(struct frame) stack; /* the first stands for the outside */
	struct context_paths context_paths;
	struct map child_paths;
	struct mpi_call call, previous_call;
	struct vote busy;
	uint64_t now;
	VEC(struct posting) postings; /* of non-blocking collectives */
	struct map open_postings;
};

static enum region_role role_of(const struct event_reader *reader, uint32_t region)
{
	return reader->trace->regions.items[region].role;
}

static uint32_t routine_of_context(const struct event_reader *reader, uint32_t context)
{
	const struct context *contexts = reader->trace->contexts.items;

	for (; context < reader->trace->contexts.count; context = contexts[context].parent)
		if (role_of(reader, contexts[context].region) == REGION_USER)
			return contexts[context].region;
	return TRACE_NONE;
}

static uint32_t path_of_entry(struct event_reader *reader, uint32_t parent,
                              const struct entry *entry)
{
	struct analysis *analysis = reader->analysis;
	bool nested = entry->context == TRACE_NONE;
	uint64_t key = map_key(parent, entry->region);
	uint32_t path = nested ? map_get(&reader->child_paths, key)
	                       : map_get(&reader->context_paths.known, entry->context);

	if (path != MAP_ABSENT)
		return path;
	pthread_mutex_lock(&analysis->lock);
	path = nested ? tally_path(analysis->paths, parent, entry->region, 0)
	              : context_paths_find(&reader->context_paths, reader->trace, analysis->paths,
	                                   entry->context);
	pthread_mutex_unlock(&analysis->lock);
	if (nested)
		map_put(&reader->child_paths, key, path);
	return path;
}

static void advance(struct event_reader *reader, uint64_t time)
{
	const struct frame *top = vec_last(&reader->stack);

	if (top->exact && !top->in_mpi)
		vote_cast(&reader->busy, top->routine, time - reader->now);
	reader->now = time;
}

static void on_enter(void *user, const struct entry *entry)
{
	struct event_reader *reader = user;
	struct frame frame = *vec_last(&reader->stack);
	enum region_role role = role_of(reader, entry->region);
	bool begins_call = role == REGION_MPI_CALL && !frame.in_mpi;

	advance(reader, entry->time);
	frame.in_mpi |= begins_call;
	frame.exact |= entry->context == TRACE_NONE || role_runtime(role) != RUNTIME_NONE;
	if (entry->context == TRACE_NONE || begins_call)
		frame.path = path_of_entry(reader, frame.path, entry);
	if (role == REGION_USER)
		frame.routine = entry->region;
	else if (entry->context != TRACE_NONE && !frame.in_mpi)
		frame.routine = routine_of_context(reader, entry->context);
	vec_push(&reader->stack, frame);
	if (!begins_call)
		return;
	reader->previous_call = reader->call;
	reader->call = (struct mpi_call){
		.name = reader->trace->regions.items[entry->region].name,
		.waiter = { .begin = entry->time,
		            .location = reader->location,
		            .path = frame.path },
	};
}

static void on_leave(void *user, uint64_t time, const struct attributes *attributes)
{
	struct event_reader *reader = user;
	bool was_in_mpi = vec_last(&reader->stack)->in_mpi;

	advance(reader, time);
	if (reader->stack.count > 1)
		reader->stack.count--;
	if (!was_in_mpi || vec_last(&reader->stack)->in_mpi)
		return;
	reader->call.waiter.end = time;
	/* What the rank did before it last met another counts for less. */
	if (reader->call.completed_something)
		reader->busy.lead /= 4;
}

static void on_sample(void *user, const struct sample *sample)
{
	struct event_reader *reader = user;

	if (!sample->idle)
		vote_cast(&reader->busy, routine_of_context(reader, sample->context),
		          weights_total(&sample->weights));
}

/* An event outside every MPI call has no duration in which to wait. */
static struct waiter current_waiter(const struct event_reader *reader, uint64_t time)
{
	struct waiter waiter = { time, time, reader->location, PATH_ROOT };

	if (vec_last(&reader->stack)->in_mpi)
		waiter = reader->call.waiter;
	waiter.end = time;
	return waiter;
}

static struct posting current_posting(const struct event_reader *reader, uint64_t time)
{
	struct waiter call = current_waiter(reader, time);

	return (struct posting){
		.arrival = { call.begin, reader->location, call.path, reader->busy.choice },
		.among_neighbours = strcasestr(reader->call.name, "neighbor"),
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

static bool is_blocking_probe(const char *name)
{
	return !strcasecmp(name, "MPI_Probe") || !strcasecmp(name, "MPI_Mprobe");
}

/* After a probe, the receive finds its message there: it was the probe that waited. */
static void note_receive(struct event_reader *reader, uint64_t time, uint64_t notes[2])
{
	const struct waiter *probe = &reader->previous_call.waiter;
	struct waiter waiter = current_waiter(reader, time);
	uint64_t probed = MIN((probe->end - probe->begin) / MICROSECOND, UINT32_MAX);

	if (probed && is_blocking_probe(reader->previous_call.name))
		waiter = *probe;
	else
		probed = 0;
	notes[0] = waiter.begin;
	notes[1] = map_key(probed, waiter.path);
	reader->call.completed_something = true;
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

static void participate(struct event_reader *reader, uint64_t time, const struct message *message,
                        const struct posting *posting)
{
	const struct trace *trace = reader->trace;
	struct participation part = {
		.communicator = message->communicator,
		.root = trace_peer_rank(trace, message,
		                        analysis_rank(reader->analysis, reader->location)),
		.non_blocking = message->kind == MESSAGE_ICOLLECTIVE_COMPLETE,
		.dependence = dependence_of(message->operation),
		.arrival = posting->arrival,
		.waiter = current_waiter(reader, time),
	};

	reader->call.completed_something = true;
	if (part.dependence != ON_NOBODY && !posting->among_neighbours &&
	    part.communicator < trace->communicators.count &&
	    !trace->communicators.items[part.communicator].self)
		collectives_add(reader->analysis, reader->participations, &part);
}

static void complete_posting(struct event_reader *reader, uint64_t time,
                             const struct message *message)
{
	uint32_t index = map_get(&reader->open_postings, message->request);

	if (index == MAP_ABSENT)
		return;
	participate(reader, time, message, &reader->postings.items[index]);
	map_remove(&reader->open_postings, message->request);
	if (!reader->open_postings.count)
		reader->postings.count = 0;
}

static void on_message(void *user, uint64_t time, const struct message *message)
{
	struct event_reader *reader = user;
	uint64_t notes[2] = { 0 };
	struct posting posting;

	switch (message->kind) {
	case MESSAGE_SEND:
	case MESSAGE_ISEND:
		notes[0] = current_waiter(reader, time).begin;
		notes[1] = map_key(reader->busy.choice, current_waiter(reader, time).path);
		break;
	case MESSAGE_RECEIVE:
	case MESSAGE_IRECEIVE:
		note_receive(reader, time, notes);
		break;
	case MESSAGE_COLLECTIVE_END:
		posting = current_posting(reader, time);
		participate(reader, time, message, &posting);
		break;
	case MESSAGE_ICOLLECTIVE_POSTED:
		map_put(&reader->open_postings, message->request, reader->postings.count);
		vec_push(&reader->postings, current_posting(reader, time));
		break;
	case MESSAGE_ICOLLECTIVE_COMPLETE:
		complete_posting(reader, time, message);
		break;
	default:
		break;
	}
	match_feed_add(reader->feed, time, message, notes);
}

int events_read(void *user, unsigned worker, uint32_t location, struct error *error)
{
	static const struct event_sink sink = {
		.enter = on_enter, .leave = on_leave, .sample = on_sample, .message = on_message
	};
	struct analysis *analysis = user;
	enum location_kind kind = analysis->trace->locations.items[location].kind;
	struct event_reader reader = {
		.analysis = analysis,
		.trace = analysis->trace,
		.location = location,
		.call.name = "",
		.previous_call.name = "",
		.busy.choice = TRACE_NONE,
	};

	if (kind != LOCATION_THREAD && kind != LOCATION_HELPER_THREAD)
		return 0;
	reader.feed = match_feed_open(analysis->matcher, location);
	reader.participations = sorter_borrow(analysis->participations);
	vec_push(&reader.stack, (struct frame){ .path = PATH_ROOT, .routine = TRACE_NONE });
	input_read_location(analysis->input, location, &sink, &reader);

	match_feed_close(reader.feed);
	sorter_give_back(reader.participations);
	context_paths_free(&reader.context_paths);
	map_free(&reader.child_paths);
	map_free(&reader.open_postings);
	vec_free(&reader.postings);
	vec_free(&reader.stack);
	return 0;
}
