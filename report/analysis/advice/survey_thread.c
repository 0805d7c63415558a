/* Follows one host thread for the survey. */
#include <string.h>

#include "formats/base/order.h"
#include "report/analysis/advice/surveyor.h"

enum {
	/* A wait is "at once" within this many nanoseconds, or this part of its length. */
	AT_ONCE = 20000,
	AT_ONCE_PART = 20,
	MOST_DOWNLOADS = 32,
	NO_QUEUE = INT32_MIN,
};

/* An operation as it ran once. */
struct step {
	uint32_t operation;
	int64_t queue;
	uint64_t begin, end;
};

/* The steps of a staged exchange since the last kernel. */
struct exchange {
	uint32_t unsent[MOST_DOWNLOADS], unsent_count;
	uint32_t download; /* the latest that a send followed, or TRACE_NONE */
	bool received;
};

struct thread_reader {
	struct surveyor *surveyor;
	bool is_main;
	uint32_t depth, step_depth; /* the latter is 0 outside an operation */
	struct step step, previous;
	uint64_t async_steps; /* since the last wait */
	struct exchange exchange;
	size_t next_busy;
	uint64_t preempted;
};

static const struct operation *operation_of(const struct thread_reader *reader,
                                            const struct step *step)
{
	return &reader->surveyor->operations->all.items[step->operation];
}

static void note_prediction(struct surveyor *surveyor, const struct entry *entry,
                            enum attribute key, enum direction direction)
{
	surveyor_add_movement(
		surveyor,
		(struct movement){ .context = entry->context,
	                           .direction = direction,
	                           .address = attribute_or(entry->attributes, ATTR_HOST_ADDRESS, 0),
	                           .bytes = attribute_or(entry->attributes, key, 0),
	                           .variable = "" });
}

static void on_enter(void *user, const struct entry *entry)
{
	struct thread_reader *reader = user;
	uint32_t operation;

	reader->depth++;
	if (reader->step_depth)
		return;
	operation = surveyor_operation(reader->surveyor, entry->context);
	if (operation == TRACE_NONE)
		return;
	reader->step_depth = reader->depth;
	reader->step =
		(struct step){ .operation = operation,
		               .queue = attribute_or(entry->attributes, ATTR_QUEUE, NO_QUEUE),
		               .begin = entry->time };
	note_prediction(reader->surveyor, entry, ATTR_PREDICTED_TO_DEVICE, DIRECTION_TO_DEVICE);
	note_prediction(reader->surveyor, entry, ATTR_PREDICTED_TO_HOST, DIRECTION_TO_HOST);
}

/* Several async steps in a row do run ahead of the host, so only a lone one counts. */
static void follow_queue(struct thread_reader *reader)
{
	const struct step *step = &reader->step, *previous = &reader->previous;
	uint64_t length = step->end - step->begin;

	if (!operation_waits(operation_of(reader, step))) {
		reader->async_steps += step->queue != NO_QUEUE;
		return;
	}
	if (reader->async_steps == 1 && previous->queue != NO_QUEUE &&
	    step->begin - previous->end <= MAX(AT_ONCE, length / AT_ONCE_PART)) {
		struct sequence *sequence = &reader->surveyor->sequences[previous->operation];

		sequence->waited_at_once++;
		sequence->waiting_time += length;
		sequence->wait = step->operation;
	}
	reader->async_steps = 0;
}

static void follow_exchange(struct thread_reader *reader)
{
	const struct operation *operation = operation_of(reader, &reader->step);
	struct sequence *sequence = &reader->surveyor->sequences[reader->step.operation];
	struct exchange *exchange = &reader->exchange;

	if (operation_computes(operation)) {
		/* Interior work may overlap the messages, so an exchange under way goes on. */
		exchange->unsent_count = 0;
		if (exchange->received)
			exchange->download = TRACE_NONE;
		exchange->received = false;
	} else if (operation->to_host && exchange->unsent_count < MOST_DOWNLOADS) {
		exchange->unsent[exchange->unsent_count++] = reader->step.operation;
	} else if (operation->to_device && exchange->received && exchange->download != TRACE_NONE) {
		sequence->staged++;
		sequence->download = exchange->download;
	}
}

static void on_leave(void *user, uint64_t time, const struct attributes *attributes)
{
	struct thread_reader *reader = user;

	if (reader->depth-- != reader->step_depth)
		return;
	reader->step_depth = 0;
	reader->step.end = time;
	follow_queue(reader);
	follow_exchange(reader);
	reader->previous = reader->step;
}

static void on_message(void *user, uint64_t time, const struct message *message)
{
	struct thread_reader *reader = user;
	struct sequence *sequences = reader->surveyor->sequences;
	struct exchange *exchange = &reader->exchange;

	exchange->received |= message->kind == MESSAGE_RECEIVE || message->kind == MESSAGE_IRECEIVE;
	if (message->kind != MESSAGE_SEND && message->kind != MESSAGE_ISEND)
		return;
	for (uint32_t i = 0; i < exchange->unsent_count; i++) {
		exchange->download = exchange->unsent[i];
		sequences[exchange->download].staged++;
	}
	exchange->unsent_count = 0;
	if (exchange->download != TRACE_NONE)
		sequences[exchange->download].message_bytes += message->bytes;
}

static bool is_service(const char *function)
{
	static const char *const parts[] = { "_gfortran_st_", "_gfortran_transfer_",
		                             "printf",        "scanf",
		                             "write",         "fread",
		                             "fgets",         "fputs",
		                             "fflush",        "stream",
		                             "alloc",         "free",
		                             "munmap" };

	for (size_t i = 0; i < COUNT_OF(parts); i++)
		if (strstr(function, parts[i]))
			return true;
	return !strcmp(function, "read") || !strcmp(function, "__libc_read");
}

/* A sample belongs to the innermost user routine, where a change could be made. */
static struct sampled_place describe_place(const struct surveyor *surveyor, uint32_t context)
{
	const struct trace *trace = surveyor->trace;
	struct sampled_place place = { .context = context };

	while (context < trace->contexts.count) {
		const struct context *node = &trace->contexts.items[context];
		const struct region *region = &trace->regions.items[node->region];

		if (region->role == REGION_USER) {
			place.time.routine = routine_of_region(surveyor->operations, node->region);
			place.time.line = node->line;
			place.time.file = place.time.routine == TRACE_NONE ? NULL : node->file;
			break;
		}
		place.in_library |= role_is(region->role, IS_ROUTINE);
		place.in_service |= region->role == REGION_SYSTEM_FRAME && is_service(region->name);
		place.in_runtime |= role_runtime(region->role) != RUNTIME_NONE;
		context = node->parent;
	}
	return place;
}

static struct sampled_place *find_place(struct surveyor *surveyor, uint32_t context)
{
	uint32_t index = map_get(&surveyor->place_index, context);

	if (index != MAP_ABSENT)
		return &surveyor->places.items[index];
	map_put(&surveyor->place_index, context, surveyor->places.count);
	vec_push(&surveyor->places, describe_place(surveyor, context));
	return vec_last(&surveyor->places);
}

static bool is_between_gpu_work(struct thread_reader *reader, uint64_t time)
{
	const struct interval *busy = reader->surveyor->busy.items;
	size_t count = reader->surveyor->busy.count;

	while (reader->next_busy < count && busy[reader->next_busy].end < time)
		reader->next_busy++;
	return reader->next_busy && reader->next_busy < count &&
	       time <= busy[reader->next_busy].begin;
}

static void on_sample(void *user, const struct sample *sample)
{
	struct thread_reader *reader = user;
	uint64_t running = sample->weights.cpu + sample->weights.preempted;
	struct sampled_place *place;

	if (sample->idle || sample->context >= reader->surveyor->trace->contexts.count)
		return;
	reader->preempted += sample->weights.preempted;
	place = find_place(reader->surveyor, sample->context);
	/* A region's last stretch may be sampled just after it is left, at the same place. */
	place->in_region |= reader->step_depth;
	if (place->in_runtime)
		return;
	if (!place->in_library && (place->in_region || place->in_service))
		place->time.unportable += running;
	if (!reader->is_main || place->in_region || !is_between_gpu_work(reader, sample->time))
		return;
	if (place->in_service || place->in_library)
		place->time.idle_otherwise += running;
	else
		place->time.idle_computing += running;
	place->time.idle_otherwise += sample->weights.blocked;
}

uint64_t surveyor_read_thread(struct surveyor *surveyor, uint32_t location, bool is_main)
{
	struct event_sink sink = {
		.enter = on_enter, .leave = on_leave, .sample = on_sample, .message = on_message
	};
	struct thread_reader reader = { .surveyor = surveyor,
		                        .is_main = is_main,
		                        .previous.queue = NO_QUEUE,
		                        .exchange.download = TRACE_NONE };

	input_read_location(surveyor->input, location, &sink, &reader);
	return reader.preempted;
}
