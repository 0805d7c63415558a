/* The records that have several fields: attribute lists, messages, metrics and RMA operations. */
#include <math.h>
#include <sys/param.h>

#include "formats/otf2/reading.h"

/* A petabyte: no message or copy is larger. */
#define ABSURD_BYTES (UINT64_C(1) << 50)

static inline uint64_t take_value(struct cursor *fields, OTF2_Type type)
{
	if (__builtin_expect(type == OTF2_TYPE_UINT64, 1))
		return take_number(fields);
	switch (type) {
	case OTF2_TYPE_UINT8:
	case OTF2_TYPE_INT8:
		return take_byte(fields);
	case OTF2_TYPE_UINT16:
	case OTF2_TYPE_INT16:
		return take_fixed(fields, 2);
	case OTF2_TYPE_FLOAT:
		return take_fixed(fields, 4);
	case OTF2_TYPE_DOUBLE:
		return take_fixed(fields, 8);
	default:
		return take_number(fields);
	}
}

static void set_extra(struct reading *reading, unsigned field, uint64_t value)
{
	reading->extras[field - ATTR_COUNT] = value;
	reading->has_extras = true;
}

/* Sets a field that refers to a definition, unless that is missing. */
static void set_reference(struct reading *reading, unsigned field, uint64_t id)
{
	const struct archive *archive = reading->archive;
	uint32_t index;

	if (field == FIELD_STREAM)
		index = id_get(&archive->locations, local_location(&reading->local, id));
	else if (archive_fields[field].type == OTF2_TYPE_REGION)
		index = reading_resolve(reading, OTF2_MAPPING_REGION, &archive->regions, id);
	else if (archive_fields[field].type == OTF2_TYPE_STRING)
		index = reading_resolve(reading, OTF2_MAPPING_STRING, &archive->strings, id);
	else
		index = id_get(&archive->contexts,
		               local_to_global(&reading->local, OTF2_MAPPING_CALLING_CONTEXT, id));
	if (field >= ATTR_COUNT)
		set_extra(reading, field, index + 1);
	else if (index != MAP_ABSENT)
		attribute_set(&reading->attributes, field, index);
}

static inline void set_number(struct reading *reading, unsigned field, uint64_t value)
{
	if (field < ATTR_COUNT)
		attribute_set(&reading->attributes, field, value);
	else
		set_extra(reading, field, value);
}

/* Remembers the fields that are plain numbers. */
static __attribute__((noinline)) void set_field(struct reading *reading, uint64_t id,
                                                uint64_t value)
{
	uint32_t field = id_get(&reading->archive->fields,
	                        local_to_global(&reading->local, OTF2_MAPPING_ATTRIBUTE, id));

	if (field == MAP_ABSENT)
		return;
	if (field == FIELD_STREAM || archive_fields[field].type > OTF2_TYPE_DOUBLE) {
		set_reference(reading, field, value);
		return;
	}
	if (id < KNOWN_IDS)
		reading->known_fields[id] = field + 1;
	set_number(reading, field, value);
}

bool decode_attributes(struct reading *reading, const uint8_t *start, const uint8_t *end,
                       bool big_endian)
{
	struct cursor fields = { start, end, big_endian, false };

	for (uint64_t count = take_number(&fields); count && cursor_ok(&fields); count--) {
		uint64_t id = take_number(&fields), value = take_value(&fields, take_byte(&fields));

		if (id < KNOWN_IDS && reading->known_fields[id])
			set_number(reading, reading->known_fields[id] - 1, value);
		else
			set_field(reading, id, value);
	}
	return cursor_ok(&fields);
}

static uint64_t sane_bytes(struct reading *reading, uint64_t bytes)
{
	if (bytes < ABSURD_BYTES)
		return bytes;
	reading->outcome.repairs[REPAIR_ABSURD_SIZE]++;
	return 0;
}

static uint32_t rank_within(const struct communicator *communicator, uint32_t world_rank)
{
	if (world_rank < communicator->members.count &&
	    communicator->members.items[world_rank] == world_rank)
		return world_rank;
	vec_each (member, &communicator->members)
		if (*member == world_rank)
			return member - communicator->members.items;
	vec_each (member, &communicator->remote_members)
		if (*member == world_rank)
			return member - communicator->remote_members.items;
	return MESSAGE_NO_PEER;
}

/* Resolves the communicator, and leaves a peer only if it is in it. False if it is undefined. */
static bool resolve_envelope(struct reading *reading, struct message *message)
{
	const struct archive *archive = reading->archive;
	const struct communicator *communicator;
	size_t size;

	message->communicator = reading_resolve(reading, OTF2_MAPPING_COMM, &archive->communicators,
	                                        message->communicator);
	if (message->communicator == TRACE_NONE)
		return false;
	communicator = &archive->trace->communicators.items[message->communicator];
	if (archive->uses_world_ranks.items[message->communicator])
		message->peer = rank_within(communicator, message->peer);
	size = MAX(communicator->members.count, communicator->remote_members.count);
	if (message->peer >= (communicator->self ? 1 : size))
		message->peer = MESSAGE_NO_PEER;
	message->bytes = sane_bytes(reading, message->bytes);
	message->bytes_received = sane_bytes(reading, message->bytes_received);
	return true;
}

static void take_point_to_point(struct cursor *fields, struct message *message)
{
	message->peer = take_number(fields);
	message->communicator = take_number(fields);
	message->tag = take_number(fields);
	message->bytes = take_number(fields);
}

static void take_collective(struct cursor *fields, struct message *message)
{
	message->operation = take_byte(fields);
	message->communicator = take_number(fields);
	message->peer = take_number(fields);
	message->bytes = take_number(fields);
	message->bytes_received = take_number(fields);
}

void decode_message(struct reading *reading, enum message_kind kind, struct cursor *fields)
{
	struct message message = { .kind = kind };
	bool collective = kind == MESSAGE_COLLECTIVE_END || kind == MESSAGE_ICOLLECTIVE_COMPLETE;
	bool blocking = kind == MESSAGE_SEND || kind == MESSAGE_RECEIVE;
	bool addressed = blocking || kind == MESSAGE_ISEND || kind == MESSAGE_IRECEIVE;

	if (!attribute_or(&reading->attributes, ATTR_REPEAT, 1))
		return; /* it is there for ViTE */
	message.repeat = attribute_or(&reading->attributes, ATTR_REPEAT, 0);
	if (addressed)
		take_point_to_point(fields, &message);
	else if (collective)
		take_collective(fields, &message);
	if (!blocking && kind != MESSAGE_COLLECTIVE_BEGIN && kind != MESSAGE_COLLECTIVE_END)
		message.request = take_number(fields);
	if (cursor_ok(fields) &&
	    (!(addressed || collective) || resolve_envelope(reading, &message)))
		reading->sink.message(reading->user, reading->time, &message);
}

static double metric_value(OTF2_Type type, uint64_t bits)
{
	OTF2_MetricValue value = { .unsigned_int = bits };

	if (type == OTF2_TYPE_DOUBLE)
		return value.floating_point;
	return type == OTF2_TYPE_INT64 ? (double)value.signed_int : (double)bits;
}

void decode_metric(struct reading *reading, struct cursor *fields)
{
	const struct archive *archive = reading->archive;
	uint32_t class = reading_resolve(reading, OTF2_MAPPING_METRIC, &archive->metrics,
	                                 take_number(fields));
	uint32_t count = take_byte(fields);
	struct span span =
		class == TRACE_NONE ? (struct span){ 0 } : archive->metric_spans.items[class];

	for (uint32_t i = 0; i < MIN(count, span.count) && cursor_ok(fields); i++) {
		const struct metric_member *member = &archive->metric_members.items[span.first + i];
		OTF2_Type type = take_byte(fields);
		double value = metric_value(type, take_number(fields)) * member->scale;

		if (cursor_ok(fields) && member->metric != TRACE_NONE && isfinite(value))
			reading->sink.metric(reading->user, reading->time, member->metric, value);
	}
}

/* On a stream, a get from the host is an upload and a put to it a download. */
void decode_transfer(struct reading *reading, bool put, struct cursor *fields)
{
	const struct archive *archive = reading->archive;
	uint32_t window =
		id_get(&archive->windows,
	               local_to_global(&reading->local, OTF2_MAPPING_RMA_WIN, take_number(fields)));
	uint64_t remote = take_number(fields), bytes = take_number(fields);
	enum direction direction = put ? DIRECTION_TO_HOST : DIRECTION_TO_DEVICE;
	struct span members;

	if (!cursor_ok(fields) || window == MAP_ABSENT || !reading_is_stream(reading))
		return;
	members = archive->window_spans.items[window];
	if (remote < members.count &&
	    archive->window_member_is_stream.items[members.first + remote])
		direction = DIRECTION_ON_DEVICE;
	attribute_set(&reading->attributes, ATTR_DIRECTION, direction);
	attribute_set(&reading->attributes, ATTR_BYTES, sane_bytes(reading, bytes));
	nesting_enter(reading, archive->copy_regions[direction], TRACE_NONE);
}
