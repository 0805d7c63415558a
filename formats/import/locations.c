/* Lists an import's processes in the order of their ranks, with their devices and locations. */
#include "formats/base/order.h"
#include "formats/import/importer.h"

enum { OTHERS_NAMED = 5 };

/* A thread, or one lane of a stream. */
struct place {
	struct location location; /* with the draft of its process */
	uint32_t rank, lane;
	uint64_t order;
	struct extent extent;
	const struct imported_thread *thread;
	const struct imported_stream *stream;
};

struct listing {
	struct importer *importer;
	struct trace *trace;
	VEC(struct place) places;
	bool *is_users; /* by process */
	struct map devices;
};

/* In a file that shows no user code at all, there is nothing to set a thread apart from. */
static void list_threads(struct listing *listing)
{
	struct importer *importer = listing->importer;
	bool *has_user_code = mem_zeroed(importer->files.count, sizeof(bool));

	vec_each (thread, &importer->threads)
		has_user_code[importer->processes.items[thread->process].file] |=
			thread->runs_user_code || thread->has_spans;
	vec_each (thread, &importer->threads) {
		struct place place = { .location.process = thread->process,
			               .order = thread->is_main ? 0 : thread->life.begin,
			               .extent = thread->extent,
			               .thread = thread };

		if (thread->is_metric)
			place.location.kind = LOCATION_METRIC;
		else if (!thread->has_spans && !thread->has_samples)
			continue;
		else if (!thread->runs_user_code && !thread->has_spans &&
		         has_user_code[importer->processes.items[thread->process].file])
			place.location.kind = LOCATION_HELPER_THREAD;
		listing->is_users[thread->process] |= place.location.kind != LOCATION_HELPER_THREAD;
		vec_push(&listing->places, place);
	}
	free(has_user_code);
}

/* A process without any event still gets a thread, since OTF2 allows no trace without one. */
static void list_empty_process(struct listing *listing)
{
	static const struct imported_thread none = { .is_main = true };

	if (listing->places.count || !listing->importer->processes.count)
		return;
	listing->is_users[0] = true;
	vec_push(&listing->places, (struct place){ .thread = &none });
}

static void list_streams(struct listing *listing)
{
	vec_each (stream, &listing->importer->streams) {
		vec_each (lane, &stream->lanes) {
			listing->is_users[stream->process] = true;
			listing->importer->processes.items[stream->process].has_calls = true;
			vec_push(&listing->places,
			         (struct place){ .location = { LOCATION_STREAM, stream->process },
			                         .order = map_key(stream->device, stream->id),
			                         .lane = lane - stream->lanes.items,
			                         .extent = *lane,
			                         .stream = stream });
		}
	}
}

static int check_ranks_differ(const struct listing *listing, uint32_t *next_rank,
                              struct error *error)
{
	const struct importer *importer = listing->importer;
	struct map files = { 0 };
	int status = 0;

	vec_each (draft, &importer->processes) {
		uint32_t rank = draft->process.rank, other = map_get(&files, rank);

		if (rank == TRACE_NONE)
			continue;
		if (other != MAP_ABSENT && other != draft->file && !status)
			status = error_set(
				error,
				"%s and %s both hold rank %u; name the files of one run, or "
				"compare two with accreport diff",
				importer->files.items[other].path,
				importer->files.items[draft->file].path, rank);
		map_put(&files, rank, draft->file);
		*next_rank = MAX(*next_rank, rank + 1);
	}
	map_free(&files);
	return status;
}

/*
 * Processes without a rank follow the ranks, if they use MPI or a GPU and their file names no rank.
 * The others only help, as a forked child does, and share their file's first rank.
 */
static void give_ranks(struct listing *listing, uint32_t next_rank)
{
	struct importer *importer = listing->importer;
	struct imported_process *drafts = importer->processes.items;

	for (size_t begin = 0, end; begin < importer->processes.count; begin = end) {
		uint32_t named = TRACE_NONE, first;

		for (end = begin;
		     end < importer->processes.count && drafts[end].file == drafts[begin].file;
		     end++)
			named = MIN(named, drafts[end].process.rank);
		first = MIN(named, next_rank);
		for (size_t i = begin; i < end; i++)
			if (drafts[i].process.rank == TRACE_NONE)
				drafts[i].process.rank =
					named == TRACE_NONE && listing->is_users[i] &&
							(drafts[i].has_calls || drafts[i].uses_mpi)
						? next_rank++
						: first;
		next_rank = MAX(next_rank, first + 1);
	}
}

/* The processes that run none of the user's code. */
static void leave_out_others(struct listing *listing)
{
	struct importer *importer = listing->importer;
	struct pool others = { 0 };
	size_t kept = 0;

	vec_each (place, &listing->places) {
		const struct process *process =
			import_process_at(importer, place->location.process);

		place->rank = process->rank;
		if (listing->is_users[place->location.process])
			listing->places.items[kept++] = *place;
		else
			pool_id(&others, process->name);
	}
	listing->places.count = kept;
	if (others.texts.count)
		trace_set_fact(listing->trace, "left_out", "%s",
		               pool_list(&listing->trace->strings, &others, OTHERS_NAMED, "and"));
	pool_free(&others);
}

static int compare_places(const void *left, const void *right)
{
	const struct place *a = left, *b = right;
	int by_process = ORDER(a->rank, b->rank) ?: ORDER(a->location.process, b->location.process);
	int by_kind = ORDER(MAX(a->location.kind, LOCATION_HELPER_THREAD),
	                    MAX(b->location.kind, LOCATION_HELPER_THREAD));
	int by_order = ORDER(a->order, b->order) ?: ORDER(a->extent.offset, b->extent.offset);

	return by_process ?: by_kind ?: by_order;
}

static void describe_stream(struct listing *listing, const struct place *place,
                            struct location *location)
{
	const struct imported_stream *stream = place->stream;
	struct trace *trace = listing->trace;
	uint32_t file = listing->importer->processes.items[stream->process].file;
	uint32_t name = map_get(&listing->importer->device_names, map_key(file, stream->device));

	location->number = stream->id;
	location->device = map_index(
		&listing->devices, map_key(location->process, stream->device), &trace->devices,
		(struct device){ location->process, stream->device,
	                         trace_text(trace, pool_text(&trace->strings, name)),
	                         trace_text(trace, ""), false, 0 });
	location->name = stream->name
	                         ?: pool_format(&trace->strings, "CUDA[%u:%u]", stream->device,
	                                        location->number);
	if (place->lane)
		location->name =
			pool_format(&trace->strings, "%s (%u)", location->name, place->lane + 1);
}

static void describe_thread(struct listing *listing, const struct place *place,
                            struct location *location)
{
	struct trace *trace = listing->trace;
	struct process *process = vec_last(&trace->processes);
	const struct location *previous =
		trace->locations.count ? vec_last(&trace->locations) : NULL;
	uint64_t origin = listing->importer->store.origin,
		 begin = MAX(place->thread->life.begin, origin) - origin;
	bool is_first = !previous || previous->process != location->process;

	location->device = TRACE_NONE;
	location->number = is_first || place->thread->is_metric ? 0 : previous->number + 1;
	if (place->thread->is_metric)
		location->name = trace_text(trace, "Counters");
	else
		location->name =
			place->thread->name
				?: pool_format(&trace->strings, "Thread %u", location->number);
	process->begin = is_first ? begin : MIN(process->begin, begin);
	process->end = MAX(process->end, place->extent.end);
}

static void add_location(struct listing *listing, const struct place *place)
{
	struct trace *trace = listing->trace;
	struct location location = place->location;

	if (place == listing->places.items || place[-1].location.process != location.process)
		vec_push(&trace->processes,
		         *import_process_at(listing->importer, location.process));
	location.process = trace->processes.count - 1;
	location.events = place->extent.events;
	(place->stream ? describe_stream : describe_thread)(listing, place, &location);
	trace->duration = MAX(trace->duration, place->extent.end);
	vec_push(&trace->locations, location);
	vec_push(&listing->importer->extents, place->extent);
}

int locations_define(struct importer *importer, struct error *error)
{
	struct listing listing = { .importer = importer,
		                   .trace = importer->trace,
		                   .is_users = mem_zeroed(importer->processes.count + 1,
		                                          sizeof(bool)) };
	uint32_t next_rank = 0;
	int status = check_ranks_differ(&listing, &next_rank, error);

	list_threads(&listing);
	list_streams(&listing);
	list_empty_process(&listing);
	give_ranks(&listing, next_rank);
	leave_out_others(&listing);
	vec_sort(&listing.places, compare_places);
	vec_each (place, &listing.places)
		add_location(&listing, place);
	vec_free(&listing.places);
	map_free(&listing.devices);
	free(listing.is_users);
	return status;
}
