/* The loop over a location's event records. */
#include "formats/otf2/clock.h"
#include "formats/otf2/reading.h"

enum record {
	RECORD_TIME = 5,
	RECORD_ATTRIBUTES = 6,
	RECORD_FIRST_EVENT = 10,
	RECORD_ON_OFF = 11,
	RECORD_ENTER = 12,
	RECORD_LEAVE = 13,
	RECORD_SEND = 14,
	RECORD_ISEND = 15,
	RECORD_ISEND_COMPLETE = 16,
	RECORD_IRECEIVE_POSTED = 17,
	RECORD_RECEIVE = 18,
	RECORD_IRECEIVE = 19,
	RECORD_REQUEST_TEST = 20,
	RECORD_CANCELLED = 21,
	RECORD_COLLECTIVE_BEGIN = 22,
	RECORD_COLLECTIVE_END = 23,
	RECORD_OMP_FORK = 24,
	RECORD_OMP_TASK_CREATE = 28,
	RECORD_OMP_TASK_SWITCH = 29,
	RECORD_OMP_TASK_COMPLETE = 30,
	RECORD_METRIC = 31,
	RECORD_UNSIGNED_PARAMETER = 34,
	RECORD_RMA_PUT = 46,
	RECORD_RMA_GET = 47,
	RECORD_RMA_COMPLETE_BLOCKING = 49,
	RECORD_RMA_COMPLETE_NON_BLOCKING = 50,
	RECORD_TEAM_BEGIN = 55,
	RECORD_TEAM_END = 56,
	RECORD_TASK_SWITCH = 60,
	RECORD_TASK_COMPLETE = 61,
	RECORD_CONTEXT_ENTER = 66,
	RECORD_CONTEXT_LEAVE = 67,
	RECORD_SAMPLE = 68,
	RECORD_PROGRAM_BEGIN = 83,
	RECORD_ICOLLECTIVE_POSTED = 85,
	RECORD_ICOLLECTIVE_COMPLETE = 86,
};

enum { PEEK_BYTES = 1024 };

/* The oldest records hold one number and no length. No later version adds to them. */
static bool lacks_length(uint8_t type)
{
	return type == RECORD_ISEND_COMPLETE || type == RECORD_IRECEIVE_POSTED ||
	       type == RECORD_REQUEST_TEST || type == RECORD_CANCELLED || type == RECORD_OMP_FORK ||
	       (type >= RECORD_OMP_TASK_CREATE && type <= RECORD_OMP_TASK_COMPLETE);
}

static inline bool set_time(struct reading *reading, uint64_t ticks)
{
	const struct archive *archive = reading->archive;
	uint64_t corrected = local_correct(&reading->local, ticks);
	uint64_t time = corrected > archive->origin
	                        ? clock_nanoseconds(archive, corrected - archive->origin)
	                        : 0;

	/* Without its clock offsets a location's times can lie anywhere. */
	if (__builtin_expect(time > archive->latest, 0) && !reading->outcome.lacks_definitions)
		return false;
	if (__builtin_expect(time < reading->time, 0))
		reading->outcome.repairs[REPAIR_TIME_FELL]++;
	else
		reading->time = time;
	return true;
}

static inline uint32_t take_context(struct reading *reading, struct cursor *fields)
{
	uint64_t id = take_number(fields);

	return cursor_ok(fields) ? reading_recall(reading, reading->known_contexts,
	                                          OTF2_MAPPING_CALLING_CONTEXT,
	                                          &reading->archive->contexts, id)
	                         : TRACE_NONE;
}

/* Returns the context, which for TRACE_NONE comes from the earlier entry too. */
static inline uint32_t expand_entry(struct reading *reading, uint32_t context)
{
	uint64_t distance = reading_extra(reading, FIELD_LOOK_BACK);

	if (!reading->history && !distance)
		return context;
	if (!reading->history)
		reading->history = history_new();
	return history_expand(reading->history, distance, context, &reading->attributes);
}

/* In our own archives the RMA records of a copy say nothing new, unless they are all there is. */
static void begin_bare_copy(struct reading *reading)
{
	const struct context *contexts = reading->archive->trace->contexts.items;
	uint32_t context = reading->stack.count ? TRACE_NONE : expand_entry(reading, TRACE_NONE);

	if (context == TRACE_NONE)
		return;
	nesting_enter(reading, contexts[context].region, context);
	reading->in_bare_copy = true;
}

static inline bool decode_context_change(struct reading *reading, bool enter, struct cursor *cursor)
{
	const struct archive *archive = reading->archive;
	struct cursor fields = take_fields(cursor);
	uint32_t context = take_context(reading, &fields);

	if (context == TRACE_NONE)
		return cursor_ok(&fields);
	if (!archive->native)
		(enter ? foreign_enter : foreign_leave)(reading, context);
	else if (enter)
		nesting_enter(reading, archive->trace->contexts.items[context].region,
		              expand_entry(reading, context));
	else
		nesting_leave(reading, archive->trace->contexts.items[context].region);
	return true;
}

static void decode_foreign_sample(struct reading *reading, uint32_t context, struct cursor *fields)
{
	const struct archive *archive = reading->archive;
	uint32_t timer;

	take_number(fields); /* the unwind distance, which lo2s only guesses */
	timer = id_get(&archive->timers,
	               local_to_global(&reading->local, OTF2_MAPPING_INTERRUPT_GENERATOR,
	                               take_number(fields)));
	foreign_sample(reading, context,
	               timer == MAP_ABSENT ? 0 : archive->timer_periods.items[timer]);
}

static void decode_sample(struct reading *reading, struct cursor *fields)
{
	struct sample sample = { .time = reading->time,
		                 .context = take_context(reading, fields),
		                 .idle = reading_extra(reading, FIELD_IDLE),
		                 .side = reading_extra(reading, FIELD_SIDE),
		                 .weights = { reading_extra(reading, FIELD_CPU),
		                              reading_extra(reading, FIELD_BLOCKED),
		                              reading_extra(reading, FIELD_PREEMPTED) } };

	if (sample.context == TRACE_NONE)
		return;
	if (reading->archive->native)
		reading->sink.sample(reading->user, &sample);
	else
		decode_foreign_sample(reading, sample.context, fields);
}

/* Its attributes tell which of our two it is. */
static void decode_parameter(struct reading *reading, struct cursor *fields)
{
	uint64_t region = reading_extra(reading, FIELD_COUNTED_REGION), value;
	uint64_t context = reading_extra(reading, FIELD_DEVICE_CONTEXT);
	uint64_t stall = reading_extra(reading, FIELD_STALL);

	take_number(fields);
	value = take_number(fields);
	if (region && cursor_ok(fields))
		reading->sink.calls(reading->user, reading->time, region - 1, value);
	else if (context && cursor_ok(fields) && value <= KERNEL_WHOLE)
		reading->sink.kernel_part(
			reading->user, reading->time,
			&(struct kernel_part){ context - 1, value,
		                               stall < STALL_COUNT ? stall : STALL_OTHER,
		                               reading_extra(reading, FIELD_FIRST_PART) });
}

static void decode_on_off(struct reading *reading, struct cursor *fields)
{
	bool off = take_byte(fields) == OTF2_MEASUREMENT_OFF;

	if (!cursor_ok(fields))
		return;
	if (!reading->archive->native)
		foreign_cover(reading);
	reading->off = off;
	reading->was_off = true;
	reading->sink.recording(reading->user, reading->time, !off);
}

/* A task is known by its team, its creator and a generation number, which is 0 if implicit. */
static uint64_t take_task(struct cursor *fields)
{
	uint64_t team = take_number(fields), creator = take_number(fields);
	uint32_t generation = take_number(fields);

	return generation ? map_key((uint32_t)(team << 16 ^ creator), generation) : 0;
}

static __attribute__((noinline)) void decode_other(struct reading *reading, uint8_t type,
                                                   struct cursor *fields)
{
	switch (type) {
#define MESSAGE(kind)                                                                              \
	case RECORD_##kind:                                                                        \
		decode_message(reading, MESSAGE_##kind, fields);                                   \
		break;
		MESSAGE(SEND)
		MESSAGE(RECEIVE)
		MESSAGE(ISEND)
		MESSAGE(ISEND_COMPLETE)
		MESSAGE(IRECEIVE_POSTED)
		MESSAGE(IRECEIVE)
		MESSAGE(CANCELLED)
		MESSAGE(COLLECTIVE_BEGIN)
		MESSAGE(COLLECTIVE_END)
		MESSAGE(ICOLLECTIVE_POSTED)
		MESSAGE(ICOLLECTIVE_COMPLETE)
#undef MESSAGE
	case RECORD_SAMPLE:
		decode_sample(reading, fields);
		break;
	case RECORD_METRIC:
		decode_metric(reading, fields);
		break;
	case RECORD_UNSIGNED_PARAMETER:
		decode_parameter(reading, fields);
		break;
	case RECORD_ON_OFF:
		decode_on_off(reading, fields);
		break;
	case RECORD_RMA_PUT:
	case RECORD_RMA_GET:
		if (!reading->archive->native)
			decode_transfer(reading, type == RECORD_RMA_PUT, fields);
		else
			begin_bare_copy(reading);
		break;
	case RECORD_RMA_COMPLETE_BLOCKING:
	case RECORD_RMA_COMPLETE_NON_BLOCKING:
		if (!reading->archive->native || reading->in_bare_copy)
			nesting_end_transfer(reading);
		reading->in_bare_copy = false;
		break;
	case RECORD_TEAM_BEGIN:
		nesting_begin_team(reading);
		break;
	case RECORD_TEAM_END:
		nesting_end_team(reading);
		break;
	case RECORD_TASK_SWITCH:
		nesting_switch_task(reading, take_task(fields));
		break;
	case RECORD_TASK_COMPLETE:
		nesting_complete_task(reading, take_task(fields));
		break;
	default:
		break;
	}
}

static inline bool decode_region_change(struct reading *reading, bool enter, struct cursor *cursor)
{
	uint64_t id = take_number(cursor);
	uint32_t region;

	if (!cursor_ok(cursor))
		return false;
	region = reading_recall(reading, reading->known_regions, OTF2_MAPPING_REGION,
	                        &reading->archive->regions, id);
	if (reading->has_twins && map_get(&reading->archive->kernel_twins, region) != MAP_ABSENT)
		region = map_get(&reading->archive->kernel_twins, region);
	if (region != TRACE_NONE && enter)
		nesting_enter(reading, region, TRACE_NONE);
	else if (region != TRACE_NONE)
		nesting_leave(reading, region);
	return true;
}

/* Returns false if the record is malformed. */
static inline bool decode_event(struct reading *reading, uint8_t type, struct cursor *cursor)
{
	struct cursor fields;

	if (type == RECORD_ENTER || type == RECORD_LEAVE)
		return decode_region_change(reading, type == RECORD_ENTER, cursor);
	if (type == RECORD_CONTEXT_ENTER || type == RECORD_CONTEXT_LEAVE)
		return decode_context_change(reading, type == RECORD_CONTEXT_ENTER, cursor);
	if (lacks_length(type)) {
		fields = *cursor;
		take_number(cursor);
	} else {
		fields = take_fields(cursor);
	}
	if (type < RECORD_FIRST_EVENT || !cursor_ok(cursor))
		return false;
	decode_other(reading, type, &fields);
	return cursor_ok(&fields);
}

static inline void forget_attributes(struct reading *reading)
{
	reading->attributes.present = 0;
	if (reading->has_extras) {
		memset(reading->extras, 0, sizeof(reading->extras));
		reading->has_extras = false;
	}
}

/* Returns false if the reading is over. */
static bool decode_chunk(struct reading *reading, struct record_file *file, struct cursor cursor)
{
	for (;;) {
		uint8_t type = take_byte(&cursor);

		if (type == RECORD_TIME) {
			uint64_t ticks = take_fixed(&cursor, 8);

			if (!cursor_ok(&cursor) || !set_time(reading, ticks))
				break;
			type = take_byte(&cursor);
		}
		if (type == RECORD_ATTRIBUTES) {
			struct cursor fields = take_fields(&cursor);

			if (!decode_attributes(reading, fields.at, fields.end, fields.big_endian) ||
			    fields.malformed)
				break;
			continue;
		}
		if (type == RECORD_END_OF_CHUNK || type == RECORD_END_OF_FILE) {
			if (!record_is_end(type, cursor.at, cursor.end) ||
			    reading->outcome.events < file->events)
				break;
			reading->outcome.whole = type == RECORD_END_OF_FILE;
			return !reading->outcome.whole;
		}
		if (!decode_event(reading, type, &cursor))
			break;
		forget_attributes(reading);
		reading->outcome.events++;
	}
	record_file_reject(file, cursor.at > cursor.end);
	return false;
}

static void decode_file(struct reading *reading, const struct read_monitor *monitor)
{
	const struct archive *archive = reading->archive;
	char *path = archive_file_path(archive, reading->location, "evt");
	struct record_file file;
	struct cursor cursor;
	bool more = true;

	record_file_open(&file, path, archive->event_chunk_size);
	while (more && !reading->outcome.fault && record_file_next(&file, &cursor)) {
		size_t bytes = cursor.end - file.chunk;

		more = decode_chunk(reading, &file, cursor);
		if (monitor && !monitor->advance(monitor->user, bytes))
			break;
	}
	/* Some tools write no file for a location without events. */
	if (file.fault == FAULT_MISSING && !archive->native &&
	    !archive->trace->locations.items[reading->location].events)
		reading->outcome.whole = true;
	else if (!reading->outcome.fault)
		reading->outcome.fault = file.fault;
	record_file_close(&file);
	free(path);
}

void reading_run(struct reading *reading, const struct read_monitor *monitor)
{
	event_sink_complete(&reading->sink);
	reading->outcome.read = true;
	reading->outcome.lacks_definitions =
		!local_definitions_read(&reading->local, reading->archive, reading->location);
	reading->has_twins = reading->archive->kernel_twins.count && reading_is_stream(reading);
	nesting_start(reading);
	decode_file(reading, monitor);
	if (!reading->archive->native)
		foreign_cover(reading);
	nesting_finish(reading);
	reading->outcome.last_time = reading->time;
	local_definitions_free(&reading->local);
	free(reading->history);
}

static const char *peek_program(const struct archive *archive,
                                const struct local_definitions *local, struct cursor *cursor)
{
	uint8_t type = take_byte(cursor);
	struct cursor fields = take_fields(cursor);
	uint32_t name;

	if (type == RECORD_ATTRIBUTES) {
		type = take_byte(cursor);
		fields = take_fields(cursor);
	}
	name = id_get(&archive->strings,
	              local_to_global(local, OTF2_MAPPING_STRING, take_number(&fields)));
	return type == RECORD_PROGRAM_BEGIN && cursor_ok(&fields) && name != MAP_ABSENT
	               ? pool_text(&archive->trace->strings, name)
	               : NULL;
}

bool archive_peek(const struct archive *archive, uint32_t location, uint64_t *ticks,
                  const char **program)
{
	char *path = archive_file_path(archive, location, "evt");
	struct local_definitions local = { 0 };
	struct record_file file;
	struct cursor cursor;
	bool found;

	record_file_open(&file, path, PEEK_BYTES);
	found = record_file_next(&file, &cursor) && take_byte(&cursor) == RECORD_TIME;
	if (found) {
		/* A clock that cannot be corrected must not move everyone's origin. */
		found = local_definitions_read(&local, archive, location) ||
		        !archive->has_local_files;
		*ticks = local_correct(&local, take_fixed(&cursor, 8));
		found &= cursor_ok(&cursor);
		*program = peek_program(archive, &local, &cursor);
	}
	local_definitions_free(&local);
	record_file_close(&file);
	free(path);
	return found;
}
