/* Walks a spool's records, and lets only sound ones through. */
#include "formats/spool/reader.h"

#include <string.h>
#include <unistd.h>

/* How long after its last sign of life a process can still have written a record. */
#define SILENCE_MAX_NS (UINT64_C(3600) * 1000000000)

enum tail { TAIL_NONE, TAIL_TEXT, TAIL_ATTRIBUTES };

struct layout {
	uint16_t size; /* without the tail; 0 for a type that does not exist */
	uint8_t tail;
	bool timed; /* a host time follows the head */
};

static const struct layout layouts[SPOOL_TYPE_LIMIT] = {
	[SPOOL_NAME] = { offsetof(struct spool_name, text), TAIL_TEXT, false },
	[SPOOL_MODULE] = { offsetof(struct spool_module, path), TAIL_TEXT, false },
	[SPOOL_PATH] = { sizeof(struct spool_path), TAIL_NONE, false },
	[SPOOL_REGION] = { sizeof(struct spool_region), TAIL_NONE, false },
	[SPOOL_THREAD_BEGIN] = { sizeof(struct spool_thread_begin), TAIL_NONE, true },
	[SPOOL_THREAD_END] = { sizeof(struct spool_thread_end), TAIL_NONE, true },
	[SPOOL_SAMPLE] = { sizeof(struct spool_sample), TAIL_NONE, true },
	[SPOOL_ENTER] = { sizeof(struct spool_enter), TAIL_ATTRIBUTES, true },
	[SPOOL_LEAVE] = { sizeof(struct spool_leave), TAIL_ATTRIBUTES, true },
	[SPOOL_SWITCH] = { sizeof(struct spool_switch), TAIL_NONE, true },
	[SPOOL_NOTE] = { offsetof(struct spool_note, text), TAIL_TEXT, true },
	[SPOOL_DEVICE] = { sizeof(struct spool_device), TAIL_NONE, false },
	[SPOOL_GPU_WORK] = { sizeof(struct spool_gpu_work), TAIL_ATTRIBUTES, false },
	[SPOOL_COMMUNICATOR] = { sizeof(struct spool_communicator), TAIL_NONE, false },
	[SPOOL_MESSAGE] = { sizeof(struct spool_message), TAIL_NONE, true },
	[SPOOL_CALLS] = { sizeof(struct spool_calls), TAIL_NONE, false },
	[SPOOL_TOTAL] = { sizeof(struct spool_total), TAIL_ATTRIBUTES, false },
	[SPOOL_DEVICE_LIMITS] = { sizeof(struct spool_device_limits), TAIL_NONE, false },
	[SPOOL_CUBIN] = { sizeof(struct spool_cubin), TAIL_NONE, false },
	[SPOOL_GPU_SAMPLES] = { sizeof(struct spool_gpu_samples), TAIL_NONE, true },
	[SPOOL_GPU_ROUND] = { sizeof(struct spool_gpu_round), TAIL_NONE, true },
	[SPOOL_GPU_COUNTERS] = { sizeof(struct spool_gpu_counters), TAIL_NONE, true },
	[SPOOL_SIGHTING] = { sizeof(struct spool_sighting), TAIL_NONE, false },
	[SPOOL_CLAUSES] = { sizeof(struct spool_clauses), TAIL_NONE, false },
	[SPOOL_MEMORY_LEVEL] = { sizeof(struct spool_memory_level), TAIL_NONE, true },
	[SPOOL_HOLDING] = { sizeof(struct spool_holding), TAIL_ATTRIBUTES, true },
};

/* Whether there is a value for each bit. */
static inline bool attributes_fit(const uint64_t *words, size_t size)
{
	uint64_t left = size ? *words : 0;

	for (size_t count = size / sizeof(*words); left && count > 1; count--)
		left &= left - 1;
	return !left;
}

static inline bool tail_is_sound(enum tail tail, const void *start, size_t size)
{
	if (tail == TAIL_TEXT)
		return memchr(start, '\0', size) != NULL;
	return tail != TAIL_ATTRIBUTES || attributes_fit(start, size);
}

static bool weights_fit(const struct weights *weights, uint64_t limit)
{
	return weights->cpu <= limit && weights->blocked <= limit && weights->preempted <= limit;
}

static bool fields_are_sound(const struct spool_header *header, const void *record)
{
	const struct spool_record *head = record;
	const struct spool_module *module = record;
	const struct spool_path *path = record;
	const struct spool_region *region = record;
	const struct spool_sample *sample = record;
	const struct spool_note *note = record;
	const struct spool_communicator *communicator = record;
	const struct spool_message *message = record;
	const struct spool_clauses *table = record;

	switch (head->type) {
	case SPOOL_MODULE:
		return module->build_id_size <= sizeof(module->build_id);
	case SPOOL_PATH:
		return path->parent < head->id;
	case SPOOL_REGION:
		return region->role < REGION_ROLE_COUNT && region->action < ACTION_COUNT &&
		       region->paradigm < PARADIGM_COUNT;
	case SPOOL_SAMPLE:
		return weights_fit(&sample->weights,
		                   header->alive - header->begin + SILENCE_MAX_NS);
	case SPOOL_SIGHTING:
		return ((const struct spool_sighting *)record)->claim <= SILENCE_MAX_NS;
	case SPOOL_NOTE:
		if (head->id == SPOOL_NOTE_MEASURED || head->id == SPOOL_NOTE_NOT_MEASURED)
			return note->measure < MEASURE_COUNT;
		return head->id == SPOOL_NOTE_WARNING || head->id == SPOOL_NOTE_FACT ||
		       head->id == SPOOL_NOTE_OWN_CODE;
	case SPOOL_COMMUNICATOR:
		return sizeof(*communicator) +
		               communicator->run_count * sizeof(communicator->runs[0]) <=
		       head->size;
	case SPOOL_CLAUSES:
		return sizeof(*table) + table->count * sizeof(table->clauses[0]) <= head->size;
	case SPOOL_TOTAL:
		return ((const struct spool_total *)record)->type < SPOOL_TOTAL;
	case SPOOL_CUBIN:
		return head->id <= head->size - sizeof(struct spool_cubin);
	case SPOOL_MESSAGE:
		return message->message.kind <= MESSAGE_ICOLLECTIVE_COMPLETE;
	default:
		return true;
	}
}

static inline bool fits_layout(const struct spool_header *header, const struct spool_record *head,
                               const struct layout *layout)
{
	if (!layout->size || head->size < layout->size)
		return false;
	if (layout->timed && *(const uint64_t *)(head + 1) > header->alive + SILENCE_MAX_NS)
		return false;
	return tail_is_sound(layout->tail, (const char *)head + layout->size,
	                     head->size - layout->size);
}

static __attribute__((noinline)) bool other_is_sound(const struct spool_header *header,
                                                     const struct spool_record *head)
{
	return fits_layout(header, head, &layouts[head->type]) && fields_are_sound(header, head);
}

/* Most records are entries and leaves, so the compiler is given their layouts. */
static inline bool is_sound(const struct spool_header *header, const struct spool_record *head)
{
	if (head->type == SPOOL_LEAVE)
		return fits_layout(header, head, &layouts[SPOOL_LEAVE]);
	if (head->type == SPOOL_ENTER)
		return fits_layout(header, head, &layouts[SPOOL_ENTER]);
	return other_is_sound(header, head);
}

/* The first extent whose stream is not below `stream`. */
static size_t first_extent(const struct spool *spool, uint64_t stream)
{
	size_t low = 0, high = spool->extents.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (spool->extents.items[middle].stream < stream)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

struct spool_cursor spool_cursor_open(const struct spool *spool, uint32_t stream, uint32_t types)
{
	bool any = stream == SPOOL_ANY_STREAM;

	return (struct spool_cursor){
		.spool = spool,
		.types = types,
		.extent = any ? 0 : first_extent(spool, stream),
		.extent_end =
			any ? spool->extents.count : first_extent(spool, stream + UINT64_C(1)),
	};
}

/* Reads rather than maps: memory stays flat, and a file that shrinks raises no SIGBUS. */
static __attribute__((noinline)) bool load_next_extent(struct spool_cursor *cursor)
{
	while (cursor->extent < cursor->extent_end) {
		const struct spool_extent *extent = &cursor->spool->extents.items[cursor->extent++];
		ssize_t size;

		if (!(extent->types & cursor->types))
			continue;
		vec_reserve(&cursor->bytes, extent->size);
		size = pread(cursor->spool->fd, cursor->bytes.items, extent->size,
		             (off_t)extent->offset);
		cursor->damaged += size != (ssize_t)extent->size;
		cursor->bytes.count = size > 0 ? (size_t)size : 0;
		cursor->position = 0;
		return true;
	}
	return false;
}

/* Gives the repeated record the repeat's time, in our copy of the chunk. NULL if there is none. */
static const struct spool_record *take_repeat(struct spool_cursor *cursor)
{
	const struct spool_repeat *repeat = (void *)(cursor->bytes.items + cursor->position);
	size_t start = repeat->original * sizeof(uint64_t) - sizeof(struct spool_chunk);
	size_t end = cursor->position;
	struct spool_record *original;

	cursor->position += sizeof(*repeat);
	cursor->event_time += spool_repeat_passed(repeat);
	if (start > end || end - start < sizeof(struct spool_leave))
		return NULL;
	original = (struct spool_record *)(cursor->bytes.items + start);
	if (!spool_can_repeat(original->type) || original->size < sizeof(struct spool_leave) ||
	    original->size % 8 || original->size > end - start)
		return NULL;
	*(uint64_t *)(original + 1) = cursor->event_time;
	return original;
}

/* NULL if it has no proper head, which leaves no way to find the chunk's next record. */
static const struct spool_record *take_record(struct spool_cursor *cursor)
{
	size_t start = (cursor->position + 7) / 8 * 8;
	const struct spool_record *head = (void *)(cursor->bytes.items + start);

	cursor->position = cursor->bytes.count;
	if (start + sizeof(*head) > cursor->bytes.count || !head->size || head->size % 8 ||
	    start + head->size > cursor->bytes.count || head->type >= SPOOL_TYPE_LIMIT)
		return NULL;
	cursor->position = start + head->size;
	if (spool_can_repeat(head->type) && head->size > sizeof(*head))
		cursor->event_time = *(const uint64_t *)(head + 1);
	return head;
}

const void *spool_next(struct spool_cursor *cursor)
{
	while (cursor->position < cursor->bytes.count || load_next_extent(cursor)) {
		const struct spool_record *head;

		if (cursor->position == cursor->bytes.count)
			continue;
		if (cursor->bytes.count - cursor->position >= sizeof(struct spool_repeat) &&
		    spool_is_repeat((void *)(cursor->bytes.items + cursor->position)))
			head = take_repeat(cursor);
		else
			head = take_record(cursor);
		if (head && !(cursor->types & SPOOL_TYPE_BIT(head->type)))
			continue;
		if (head && is_sound(&cursor->spool->header, head))
			return head;
		cursor->damaged++;
	}
	return NULL;
}

void spool_cursor_close(struct spool_cursor *cursor)
{
	vec_free(&cursor->bytes);
}
