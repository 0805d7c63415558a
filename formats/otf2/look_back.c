#include "formats/otf2/look_back.h"

#include "formats/base/map.h"

enum { HISTORY_SIZE = 1024, MISS_SLOTS = 1024 };

/* These move on with every turn of a loop, so what repeats is the step from their previous value.
 */
#define STEPPED (ATTR_BIT(CORRELATION) | ATTR_BIT(HOST_ADDRESS) | ATTR_BIT(DEVICE_ADDRESS))

struct past_entry {
	uint32_t context, count;
	uint64_t present;
	uint64_t values[ATTR_COUNT]; /* `count` values or steps, in the order of the bits */
};

struct history {
	uint64_t count, distance;
	uint64_t previous[ATTR_COUNT]; /* of the stepped attributes; 0 for the others */
	uint64_t misses[MISS_SLOTS];   /* by hash: the number of an entry that came unforeseen */
	struct past_entry entries[HISTORY_SIZE];
};

struct history *history_new(void)
{
	return mem_zeroed(1, sizeof(struct history));
}

/* Makes room for the next entry. */
static struct past_entry *begin_entry(struct history *history, uint32_t context)
{
	struct past_entry *entry = &history->entries[++history->count % HISTORY_SIZE];

	entry->context = context;
	return entry;
}

/* The entry at that distance from the latest, or NULL. */
static const struct past_entry *look_back(const struct history *history, uint64_t distance)
{
	return distance && distance < history->count && distance < HISTORY_SIZE
	               ? &history->entries[(history->count - distance) % HISTORY_SIZE]
	               : NULL;
}

static void note_attributes(struct history *history, struct past_entry *entry,
                            const struct attributes *attributes)
{
	uint32_t count = 0;

	entry->present = attributes ? attributes->present : 0;
	for (uint64_t left = entry->present; left; left &= left - 1) {
		int key = __builtin_ctzll(left);

		entry->values[count++] = attributes->values[key] - history->previous[key];
		if (STEPPED >> key & 1)
			history->previous[key] = attributes->values[key];
	}
	entry->count = count;
}

static bool same_attributes(const struct past_entry *entry, const struct past_entry *earlier)
{
	if (entry->present != (earlier ? earlier->present : 0))
		return false;
	for (uint32_t i = 0; earlier && i < entry->count; i++)
		if (entry->values[i] != earlier->values[i])
			return false;
	return true;
}

/*
 * The distance to where an entry like this one last came unforeseen. In a loop that is one turn
 * ago, so the entries that follow will fit too.
 */
static uint64_t distance_to_last_miss(struct history *history, const struct past_entry *entry)
{
	uint64_t hash = map_hash(entry->present) + entry->context, *slot, distance;

	for (uint32_t i = 0; i < entry->count; i++)
		hash = map_hash(hash) + entry->values[i];
	slot = &history->misses[map_hash(hash) % MISS_SLOTS];
	distance = history->count - *slot;
	*slot = history->count;
	return look_back(history, distance) ? distance : LOOK_BACK_OFF;
}

struct abbreviation history_abbreviate(struct history *history, uint32_t context,
                                       const struct attributes *attributes)
{
	struct past_entry *entry = begin_entry(history, context);
	const struct past_entry *earlier = look_back(history, history->distance);
	uint64_t distance = 0;

	note_attributes(history, entry, attributes);
	/* The first `look_back` tells the reader where the history starts. */
	if (history->count == 1)
		return (struct abbreviation){ .distance = LOOK_BACK_OFF };
	if (!same_attributes(entry, earlier)) {
		distance = distance_to_last_miss(history, entry);
		earlier = look_back(history, distance);
		if (!same_attributes(entry, earlier)) {
			if (entry->present)
				return (struct abbreviation){ 0 };
			distance = LOOK_BACK_OFF;
			earlier = NULL;
		}
		history->distance = distance;
	}
	return (struct abbreviation){ distance, true, earlier && earlier->context == context };
}

uint32_t history_expand(struct history *history, uint64_t distance, uint32_t context,
                        struct attributes *attributes)
{
	struct past_entry *entry = begin_entry(history, context);
	const struct past_entry *earlier;

	if (distance)
		history->distance = distance;
	earlier = look_back(history, history->distance);
	if (earlier && context == TRACE_NONE)
		entry->context = earlier->context;
	if (earlier && !attributes->present) {
		const uint64_t *value = earlier->values;

		attributes->present = earlier->present;
		for (uint64_t left = earlier->present; left; left &= left - 1)
			attributes->values[__builtin_ctzll(left)] =
				*value++ + history->previous[__builtin_ctzll(left)];
	}
	note_attributes(history, entry, attributes);
	return entry->context;
}
