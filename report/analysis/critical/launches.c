/* When each piece of GPU work could start. A sorter brings it to the call with its correlation. */
#include "report/analysis/critical/dependencies.h"

enum { KEY_PROCESS, KEY_CORRELATION, KEY_IS_WORK, KEY_BEGIN };
enum { VALUE_LOCATION, VALUE_END, VALUE_STREAM_FREE, VALUE_COPIES = VALUE_STREAM_FREE };

#define NO_CORRELATION UINT64_MAX

struct stream {
	struct sort_batch *batch;
	uint32_t process, location, depth;
	uint64_t correlation, free_since;
};

/* Migration runs inside the kernel or the host code that caused it. */
static void on_enter(void *state, const struct frame *frame, const struct entry *entry)
{
	struct stream *stream = state;

	if (stream->depth || attribute_or(entry->attributes, ATTR_COPY_ORIGIN, 0) == COPY_MIGRATION)
		return;
	stream->depth = frame->depth;
	stream->correlation = attribute_or(entry->attributes, ATTR_CORRELATION, NO_CORRELATION);
}

static void on_leave(void *state, const struct frame *frame, uint64_t time,
                     const struct attributes *attributes)
{
	struct stream *stream = state;

	if (frame->depth != stream->depth)
		return;
	stream->depth = 0;
	if (time == frame->begin)
		return;
	sorter_add(
		stream->batch,
		&(struct sort_record){ { stream->process, stream->correlation, true, frame->begin },
	                               { stream->location, time, stream->free_since } });
	stream->free_since = time;
}

static void on_finish(void *state)
{
	sorter_give_back(((struct stream *)state)->batch);
	free(state);
}

void launches_attach_stream(struct path_search *search, struct replay *replay)
{
	static const struct subscriber subscriber = {
		.roles = IS_GPU_WORK, .enter = on_enter, .leave = on_leave, .finish = on_finish
	};
	struct stream *stream = mem_zeroed(1, sizeof(*stream));

	*stream = (struct stream){ .batch = sorter_borrow(search->launches),
		                   .process = replay->location->process,
		                   .location = replay->location_index };
	replay_subscribe(replay, &subscriber, stream);
}

void launches_add_call(struct sort_batch *batch, const struct replay *replay, uint64_t correlation,
                       uint64_t end, bool copies)
{
	sorter_add(batch, &(struct sort_record){ { replay->location->process, correlation },
	                                         { replay->location_index, end, copies } });
}

/* `call` is NULL if the trace does not say which it was. */
static struct dependency describe(const struct path_search *search, const struct sort_record *work,
                                  const struct sort_record *call)
{
	uint64_t begin = work->key[KEY_BEGIN], end = work->value[VALUE_END];
	uint64_t stream_free = work->value[VALUE_STREAM_FREE];
	uint64_t launched = begin - stream_free > GPU_LATENCY ? begin : 0;
	uint32_t stream = work->value[VALUE_LOCATION];
	uint32_t launcher = search->first_locations[work->key[KEY_PROCESS]];

	if (call) {
		launched = MIN(call->value[VALUE_END], begin);
		launcher = call->value[VALUE_LOCATION];
	}
	/* A blocking upload returns once its last piece is staged, just before the copy ends. */
	if (call && call->value[VALUE_COPIES] && call->value[VALUE_END] > begin &&
	    end - MIN(end, call->value[VALUE_END]) < (end - begin) / 2)
		end = MIN(end, call->value[VALUE_END]);
	if (launched <= stream_free || !search->lives[launcher].end)
		return (struct dependency){ RUNS_ON_GPU, stream, stream, begin, end, stream_free };
	return (struct dependency){ RUNS_ON_GPU, stream, launcher, begin, end, launched };
}

void launches_join(struct path_search *search)
{
	struct sort_batch *batch = sorter_borrow(search->dependencies);
	struct sort_record call = { .key[KEY_PROCESS] = TRACE_NONE };

	for (const struct sort_record *record; (record = sorter_next(search->launches));) {
		bool is_its_call = record->key[KEY_PROCESS] == call.key[KEY_PROCESS] &&
		                   record->key[KEY_CORRELATION] == call.key[KEY_CORRELATION];

		if (record->key[KEY_IS_WORK])
			dependency_add(batch, describe(search, record, is_its_call ? &call : NULL));
		else
			call = *record;
	}
	sorter_give_back(batch);
}
