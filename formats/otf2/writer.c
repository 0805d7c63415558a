#include "formats/otf2/writer.h"

#include <sys/param.h>

#include "formats/otf2/digest.h"
#include "formats/otf2/library.h"
#include "formats/otf2/look_back.h"
#include "formats/otf2/write_definitions.h"

struct open_region {
	uint32_t region, context;
	bool transfer; /* it holds an RMA operation */
	bool bare;     /* and that is all that is written of it */
};

struct archive_writer {
	struct draft draft;
	struct trace *trace;
	struct archive_options options;
	struct layout layout;
	struct map added_contexts; /* by parent and region */
	OTF2_AttributeList *list;
	uint64_t first_event;

	/* The location being written. */
	OTF2_EvtWriter *out; /* NULL between locations and after a failure */
	uint32_t location, context;
	uint64_t time, transfers;
	bool begun, digests;
	struct digest digest;
	VEC(struct open_region) open;
	uint64_t full_entries;   /* those with attributes, until the history starts */
	struct history *history; /* or NULL */
};

static void check(struct archive_writer *writer, OTF2_ErrorCode code)
{
	if (code == OTF2_SUCCESS)
		return;
	writer->draft.failure =
		library_failure() ? library_failure() : OTF2_Error_GetDescription(code);
	writer->out = NULL;
}

/* Writes one record at the current time, with the attributes added since the last. */
#define put(writer, record, ...)                                                                   \
	((writer)->out ? check(writer, OTF2_EvtWriter_##record((writer)->out, (writer)->list,      \
	                                                       (writer)->time, ##__VA_ARGS__))     \
	               : (void)OTF2_AttributeList_RemoveAllAttributes((writer)->list))

static struct location *current_location(const struct archive_writer *writer)
{
	return &writer->trace->locations.items[writer->location];
}

static bool is_main_thread(const struct location *location)
{
	return location->kind == LOCATION_THREAD && !location->number;
}

static void move_to(struct archive_writer *writer, uint64_t time)
{
	writer->time = MAX(writer->time, time);
	if (writer->begun)
		return;
	writer->begun = true;
	writer->first_event = MIN(writer->first_event, time);
	if (is_main_thread(current_location(writer)))
		put(writer, ProgramBegin, pool_id(&writer->trace->strings, writer->trace->program),
		    0, NULL);
}

static void add_field(struct archive_writer *writer, uint32_t field, uint64_t value)
{
	OTF2_Type type = archive_fields[field].type;
	OTF2_AttributeValue typed = { .uint64 = value };

	if (type != OTF2_TYPE_UINT64 && type != OTF2_TYPE_INT64)
		typed.uint32 = value;
	OTF2_AttributeList_AddAttribute(writer->list, field, type, typed);
}

static void add_attributes(struct archive_writer *writer, const struct attributes *attributes)
{
	for (uint64_t rest = attributes ? attributes->present : 0; rest; rest &= rest - 1)
		add_field(writer, __builtin_ctzll(rest), attributes->values[__builtin_ctzll(rest)]);
}

/*
 * Moves to a context, and returns OTF2's unwind distance: the frames newly entered, plus one.
 * Parents come before children, so the later of two contexts is never the common ancestor.
 */
static uint32_t unwind_to(struct archive_writer *writer, uint32_t context)
{
	const struct context *contexts = writer->trace->contexts.items;
	uint32_t old = writer->context, old_region = TRACE_NONE, new_region = TRACE_NONE;
	uint32_t entered = 0;

	writer->context = context;
	while (context != old) {
		if (context + 1 > old + 1) {
			new_region = contexts[context].region;
			context = contexts[context].parent;
			entered++;
		} else {
			old_region = contexts[old].region;
			old = contexts[old].parent;
		}
	}
	/* The same routine at another line has only made progress. */
	return entered + 1 - (entered && old_region == new_region);
}

static uint32_t add_context(struct archive_writer *writer, uint32_t region)
{
	struct trace *trace = writer->trace;
	uint32_t parent = writer->open.count ? vec_last(&writer->open)->context : TRACE_NONE;
	uint32_t context = map_get(&writer->added_contexts, map_key(parent, region));

	if (context == MAP_ABSENT) {
		context = trace->contexts.count;
		vec_push(&trace->contexts,
		         (struct context){ parent, region, trace_text(trace, ""), 0 });
		map_put(&writer->added_contexts, map_key(parent, region), context);
	}
	return context;
}

/* Score-P's form of a copy: the stream gets from the host or from itself, or puts to the host. */
static void begin_transfer(struct archive_writer *writer, const struct attributes *attributes)
{
	uint64_t direction = attribute_or(attributes, ATTR_DIRECTION, DIRECTION_ON_DEVICE);
	uint64_t bytes = attribute_or(attributes, ATTR_BYTES, 0);
	uint32_t window = current_location(writer)->process;
	uint32_t own_rank = writer->layout.places.items[writer->location].window_rank;

	/* A stream's copies follow each other, so they can share the shortest matching id. */
	writer->transfers = writer->history ? 0 : writer->transfers + 1;
	if (direction == DIRECTION_TO_HOST)
		put(writer, RmaPut, window, 0, bytes, writer->transfers);
	else
		put(writer, RmaGet, window, direction == DIRECTION_TO_DEVICE ? 0 : own_rank, bytes,
		    writer->transfers);
}

static struct abbreviation abbreviate(struct archive_writer *writer, uint32_t context,
                                      const struct attributes *attributes)
{
	if (!writer->history) {
		if (!writer->options.abbreviate || !attributes || !attributes->present ||
		    writer->full_entries++ < LOOK_BACK_AFTER)
			return (struct abbreviation){ 0 };
		writer->history = history_new();
	}
	return history_abbreviate(writer->history, context, attributes);
}

static void enter_context(struct archive_writer *writer, struct open_region *open,
                          const struct attributes *attributes)
{
	struct abbreviation omitted;
	uint32_t distance;

	if (open->context == TRACE_NONE)
		open->context = add_context(writer, open->region);
	omitted = abbreviate(writer, open->context, attributes);
	if (omitted.distance)
		add_field(writer, FIELD_LOOK_BACK, omitted.distance);
	if (!omitted.attributes)
		add_attributes(writer, attributes);
	open->bare = open->transfer && omitted.context && !writer->open.count;
	if (open->bare)
		return;
	distance = unwind_to(writer, open->context);
	put(writer, CallingContextEnter, open->context, MAX(distance, 2));
}

static void on_enter(void *user, const struct entry *entry)
{
	struct archive_writer *writer = user;
	struct open_region open = {
		.region = entry->region,
		.context = entry->context,
		.transfer = writer->trace->regions.items[entry->region].role == REGION_COPY &&
		            current_location(writer)->kind == LOCATION_STREAM,
	};

	move_to(writer, entry->time);
	if (writer->options.form == ARCHIVE_ENTER_LEAVE) {
		add_attributes(writer, entry->attributes);
		put(writer, Enter, open.region);
	} else {
		enter_context(writer, &open, entry->attributes);
	}
	if (open.transfer)
		begin_transfer(writer, entry->attributes);
	vec_push(&writer->open, open);
}

static void end_transfer(struct archive_writer *writer)
{
	put(writer, RmaOpCompleteBlocking, current_location(writer)->process, writer->transfers);
}

static void on_leave(void *user, uint64_t time, const struct attributes *attributes)
{
	struct archive_writer *writer = user;
	struct open_region open;

	if (!writer->open.count)
		return;
	open = writer->open.items[--writer->open.count];
	move_to(writer, time);
	if (open.transfer && !open.bare)
		end_transfer(writer);
	add_attributes(writer, attributes);
	if (open.bare) {
		end_transfer(writer);
	} else if (writer->options.form == ARCHIVE_ENTER_LEAVE) {
		put(writer, Leave, open.region);
	} else {
		put(writer, CallingContextLeave, open.context);
		writer->context = writer->trace->contexts.items[open.context].parent;
	}
}

static void add_if_any(struct archive_writer *writer, uint32_t field, uint64_t value)
{
	if (value)
		add_field(writer, field, value);
}

static void on_sample(void *user, const struct sample *sample)
{
	struct archive_writer *writer = user;
	uint32_t distance;

	if (writer->options.form == ARCHIVE_ENTER_LEAVE)
		return;
	move_to(writer, sample->time);
	if (writer->digests) {
		digest_add(&writer->digest, sample);
		return;
	}
	add_if_any(writer, FIELD_CPU, sample->weights.cpu);
	add_if_any(writer, FIELD_BLOCKED, sample->weights.blocked);
	add_if_any(writer, FIELD_PREEMPTED, sample->weights.preempted);
	add_if_any(writer, FIELD_IDLE, sample->idle);
	add_if_any(writer, FIELD_SIDE, sample->side);
	distance = unwind_to(writer, sample->context);
	put(writer, CallingContextSample, sample->context, distance, SAMPLING_TIMER);
}

/* ViTE takes every peer for a world rank, so in the form made for it they are, as OTF2 allows. */
static uint32_t peer_to_write(const struct archive_writer *writer, const struct message *message)
{
	const struct trace *trace = writer->trace;

	if (writer->options.form != ARCHIVE_ENTER_LEAVE ||
	    message->communicator >= trace->communicators.count ||
	    trace->communicators.items[message->communicator].self)
		return message->peer;
	return trace_peer_rank(trace, message,
	                       trace->processes.items[current_location(writer)->process].rank);
}

static void open_communicator(struct archive_writer *writer, const struct message *receive,
                              uint32_t peer)
{
	uint64_t *first_sends = writer->options.first_sends;

	if (!first_sends || writer->time > first_sends[receive->communicator])
		return;
	first_sends[receive->communicator] = writer->time;
	add_field(writer, ATTR_REPEAT, 0);
	put(writer, MpiSend, peer, receive->communicator, OTF2_UNDEFINED_UINT32, 0);
}

static void on_message(void *user, uint64_t time, const struct message *message)
{
	struct archive_writer *writer = user;
	uint32_t peer = peer_to_write(writer, message);
	uint32_t communicator = message->communicator, tag = message->tag;
	uint64_t bytes = message->bytes, request = message->request;

	move_to(writer, time);
	if (message->kind == MESSAGE_RECEIVE || message->kind == MESSAGE_IRECEIVE)
		open_communicator(writer, message, peer);
	if (message->repeat)
		add_field(writer, ATTR_REPEAT, message->repeat);
	switch ((enum message_kind)message->kind) {
	case MESSAGE_SEND:
		put(writer, MpiSend, peer, communicator, tag, bytes);
		break;
	case MESSAGE_RECEIVE:
		put(writer, MpiRecv, peer, communicator, tag, bytes);
		break;
	case MESSAGE_ISEND:
		put(writer, MpiIsend, peer, communicator, tag, bytes, request);
		break;
	case MESSAGE_ISEND_COMPLETE:
		put(writer, MpiIsendComplete, request);
		break;
	case MESSAGE_IRECEIVE_POSTED:
		put(writer, MpiIrecvRequest, request);
		break;
	case MESSAGE_IRECEIVE:
		put(writer, MpiIrecv, peer, communicator, tag, bytes, request);
		break;
	case MESSAGE_CANCELLED:
		put(writer, MpiRequestCancelled, request);
		break;
	case MESSAGE_COLLECTIVE_BEGIN:
		put(writer, MpiCollectiveBegin);
		break;
	case MESSAGE_COLLECTIVE_END:
		put(writer, MpiCollectiveEnd, message->operation, communicator, peer, bytes,
		    message->bytes_received);
		break;
	case MESSAGE_ICOLLECTIVE_POSTED:
		put(writer, NonBlockingCollectiveRequest, request);
		break;
	case MESSAGE_ICOLLECTIVE_COMPLETE:
		put(writer, NonBlockingCollectiveComplete, message->operation, communicator, peer,
		    bytes, message->bytes_received, request);
		break;
	}
}

static void on_metric(void *user, uint64_t time, uint32_t metric, double value)
{
	struct archive_writer *writer = user;
	OTF2_Type type = OTF2_TYPE_DOUBLE;
	OTF2_MetricValue typed = { .floating_point = value };

	move_to(writer, time);
	put(writer, Metric, metric, 1, &type, &typed);
}

static void on_calls(void *user, uint64_t time, uint32_t region, uint64_t count)
{
	struct archive_writer *writer = user;

	move_to(writer, time);
	add_field(writer, FIELD_COUNTED_REGION, region);
	put(writer, ParameterUnsignedInt, CALLS_PARAMETER, count);
}

static void on_kernel_part(void *user, uint64_t time, const struct kernel_part *part)
{
	struct archive_writer *writer = user;

	if (writer->options.form == ARCHIVE_ENTER_LEAVE)
		return;
	move_to(writer, time);
	add_field(writer, FIELD_DEVICE_CONTEXT, part->context);
	add_if_any(writer, FIELD_STALL, part->stall);
	add_if_any(writer, FIELD_FIRST_PART, part->first);
	put(writer, ParameterUnsignedInt, KERNEL_SHARE_PARAMETER, part->share);
}

static void on_recording(void *user, uint64_t time, bool on)
{
	struct archive_writer *writer = user;

	move_to(writer, time);
	put(writer, MeasurementOnOff, on ? OTF2_MEASUREMENT_ON : OTF2_MEASUREMENT_OFF);
}

const struct event_sink archive_sink = {
	.enter = on_enter,
	.leave = on_leave,
	.sample = on_sample,
	.message = on_message,
	.metric = on_metric,
	.calls = on_calls,
	.kernel_part = on_kernel_part,
	.recording = on_recording,
};

static void free_writer(struct archive_writer *writer)
{
	OTF2_AttributeList_Delete(writer->list);
	layout_free(&writer->layout);
	map_free(&writer->added_contexts);
	vec_free(&writer->open);
	free(writer->history);
	free(writer);
}

int archive_writer_open(const char *directory, struct trace *trace,
                        const struct archive_options *options, struct archive_writer **out,
                        struct error *error)
{
	struct archive_writer *writer = mem_zeroed(1, sizeof(*writer));

	writer->trace = trace;
	writer->options = *options;
	writer->first_event = UINT64_MAX;
	writer->list = OTF2_AttributeList_New();
	draft_open(&writer->draft, directory);
	if (draft_check(&writer->draft, error)) {
		archive_writer_abandon(writer);
		return -1;
	}
	*out = writer;
	return 0;
}

static void open_event_file(void *user)
{
	struct archive_writer *writer = user;

	writer->out = OTF2_Archive_GetEvtWriter(writer->draft.archive,
	                                        writer->layout.places.items[writer->location].id);
}

static void start_location(struct archive_writer *writer, uint32_t location, bool digests)
{
	layout_update(&writer->layout, writer->trace);
	writer->location = location;
	writer->context = TRACE_NONE;
	writer->time = 0;
	writer->begun = false;
	writer->full_entries = 0;
	free(writer->history);
	writer->history = NULL;
	writer->digests = digests;
}

void archive_writer_begin(struct archive_writer *writer, uint32_t location)
{
	start_location(writer, location, false);
	draft_run(&writer->draft, open_event_file, writer);
}

void archive_writer_begin_digest(struct archive_writer *writer, uint32_t location)
{
	start_location(writer, location, true);
}

/* One without any sample stays a location, whose files are empty. */
static void end_digest(struct archive_writer *writer)
{
	if (writer->digest.totals.count)
		writer->layout.places.items[writer->location].digest =
			digest_spell(writer->trace, &writer->digest, current_location(writer));
	vec_free(&writer->digest.totals);
	writer->digest.end = 0;
}

static void close_event_file(void *user)
{
	struct archive_writer *writer = user;

	OTF2_EvtWriter_GetNumberOfEvents(writer->out, &current_location(writer)->events);
	OTF2_Archive_CloseEvtWriter(writer->draft.archive, writer->out);
}

int archive_writer_end(struct archive_writer *writer, struct error *error)
{
	while (writer->open.count)
		on_leave(writer, writer->time, NULL);
	if (writer->begun && is_main_thread(current_location(writer)))
		put(writer, ProgramEnd, OTF2_UNDEFINED_INT64);
	if (writer->digests)
		end_digest(writer);
	else
		draft_run(&writer->draft, close_event_file, writer);
	writer->out = NULL;
	writer->layout.places.items[writer->location].written = !writer->digests;
	writer->trace->duration = MAX(writer->trace->duration, writer->time);
	return draft_check(&writer->draft, error);
}

/* They are empty, but some readers stop without them. */
static void write_local_definitions(void *user)
{
	struct archive_writer *writer = user;
	OTF2_Archive *archive = writer->draft.archive;

	draft_size_definitions(&writer->draft, definitions_largest(writer->trace));
	vec_each (place, &writer->layout.places)
		if (place->written)
			OTF2_Archive_CloseDefWriter(archive,
			                            OTF2_Archive_GetDefWriter(archive, place->id));
}

int archive_writer_close(struct archive_writer *writer, struct error *error)
{
	int status;

	draft_run(&writer->draft, write_local_definitions, writer);
	definitions_write(&(struct definitions){
		.draft = &writer->draft,
		.trace = writer->trace,
		.layout = &writer->layout,
		.options = writer->options,
		.first_event = writer->options.part ? writer->first_event : 0 });
	status = draft_commit(&writer->draft, error);
	free_writer(writer);
	return status;
}

void archive_writer_abandon(struct archive_writer *writer)
{
	if (!writer)
		return;
	draft_discard(&writer->draft);
	free_writer(writer);
}
