/*
 * One location being read. decode.c and decode_fields.c take its records apart; nesting.c makes of
 * them what the model promises; foreign_time.c gives other tools' samples their weights.
 */
#ifndef ACCPROF_OTF2_READING_H
#define ACCPROF_OTF2_READING_H

#include "formats/otf2/local_definitions.h"
#include "formats/otf2/look_back.h"
#include "formats/otf2/record_file.h"

enum { KNOWN_IDS = 1024 };

struct frame {
	uint32_t region, context;
};

/* An OpenMP task that is running, or lies under one that is; its frames start at `depth`. */
struct task {
	uint64_t key;
	size_t depth;
};

/* The frames of a task that was switched out before it ended. */
struct parked_task {
	VEC(struct frame) frames;
};

struct reading {
	const struct archive *archive;
	uint32_t location;
	struct event_sink sink; /* no callback is NULL */
	void *user;
	struct location_outcome outcome;
	struct local_definitions local;
	/* What its first ids stand for, plus 1, once that has been looked up. */
	uint32_t known_regions[KNOWN_IDS], known_contexts[KNOWN_IDS], known_fields[KNOWN_IDS];
	uint64_t time;
	bool off, was_off, has_twins;
	bool marks_bodies; /* some data constructs are one region with their bodies */

	/* What the attribute list before the current record held. */
	struct attributes attributes;
	uint64_t extras[READ_FIELD_COUNT - ATTR_COUNT];
	bool has_extras;

	struct history *history; /* from the first `look_back` on */
	bool in_bare_copy;       /* one that has only its RMA records */

	VEC(struct frame) stack;
	/* By region: the depth at which a repair closed it, whose own leave may still come. */
	struct map closed_early;
	uint64_t entries;
	const struct link *link; /* the next to apply */
	uint64_t link_ordinal;   /* its ordinal, or UINT64_MAX */

	VEC(struct task) tasks;
	VEC(struct parked_task) parked;
	struct map parked_by_key;

	/* For samples without weights. */
	uint64_t covered_until;
	size_t clocked_depth; /* of the outermost clocked region, or 0 */
};

/* One of the fields from FIELD_CPU on, or 0. Those that refer to a definition are 1 more. */
static inline uint64_t reading_extra(const struct reading *reading, unsigned field)
{
	return reading->extras[field - ATTR_COUNT];
}

static inline bool reading_is_stream(const struct reading *reading)
{
	return reading->archive->trace->locations.items[reading->location].kind == LOCATION_STREAM;
}

/* Set `archive`, `location`, `sink` and `user` in a zeroed one; the outcome stays in it. */
void reading_run(struct reading *reading, const struct read_monitor *monitor);

/* The model's index for one of the location's ids, or TRACE_NONE, which is counted. */
static inline uint32_t reading_resolve(struct reading *reading, OTF2_MappingType type,
                                       const struct id_table *table, uint64_t id)
{
	uint32_t index = id_get(table, local_to_global(&reading->local, type, id));

	if (__builtin_expect(index == MAP_ABSENT, 0))
		reading->outcome.repairs[REPAIR_UNDEFINED]++;
	return index;
}

/* The same, in one step from the second time on. `known` is the reading's array for the table. */
static inline uint32_t reading_recall(struct reading *reading, uint32_t *known,
                                      OTF2_MappingType type, const struct id_table *table,
                                      uint64_t id)
{
	uint32_t index;

	if (__builtin_expect(id < KNOWN_IDS && known[id], 1))
		return known[id] - 1;
	index = reading_resolve(reading, type, table, id);
	if (id < KNOWN_IDS)
		known[id] = index + 1;
	return index;
}

/* False if the list is malformed. A cursor, passed whole, would go through memory. */
bool decode_attributes(struct reading *reading, const uint8_t *start, const uint8_t *end,
                       bool big_endian);

/* Each leaves the cursor malformed or past its end, and delivers nothing, if the record is. */

void decode_message(struct reading *reading, enum message_kind kind, struct cursor *fields);
void decode_metric(struct reading *reading, struct cursor *fields);
void decode_transfer(struct reading *reading, bool put, struct cursor *fields);

void nesting_start(struct reading *reading);
void nesting_apply_link(struct reading *reading);
bool nesting_grow(struct reading *reading); /* false at the limit of depth */
bool nesting_is_in_body(const struct reading *reading, uint32_t region);
void nesting_repair_leave(struct reading *reading, uint32_t region);
void nesting_end_transfer(struct reading *reading);
void nesting_finish(struct reading *reading);

/* A team's start and end bracket its tasks. Key 0 is the team's implicit task. */
void nesting_begin_team(struct reading *reading);
void nesting_end_team(struct reading *reading);
void nesting_switch_task(struct reading *reading, uint64_t key);
void nesting_complete_task(struct reading *reading, uint64_t key);

static inline const struct attributes *reading_attributes(const struct reading *reading)
{
	return reading->attributes.present ? &reading->attributes : NULL;
}

static inline void nesting_enter(struct reading *reading, uint32_t region, uint32_t context)
{
	struct entry entry = { .time = reading->time, .region = region, .context = context };

	if (reading->stack.count == reading->stack.capacity && !nesting_grow(reading))
		return;
	if (reading->entries++ == reading->link_ordinal)
		nesting_apply_link(reading);
	entry.attributes = reading_attributes(reading);
	entry.in_body = reading->marks_bodies && nesting_is_in_body(reading, region);
	reading->stack.items[reading->stack.count++] = (struct frame){ region, context };
	reading->sink.enter(reading->user, &entry);
}

static inline void nesting_leave(struct reading *reading, uint32_t region)
{
	if (!reading->stack.count || vec_last(&reading->stack)->region != region) {
		nesting_repair_leave(reading, region);
		return;
	}
	reading->stack.count--;
	reading->sink.leave(reading->user, reading->time, reading_attributes(reading));
}

/* For calling contexts in other tools' traces, in place of the two above. */
void foreign_enter(struct reading *reading, uint32_t context);
void foreign_leave(struct reading *reading, uint32_t context);
void foreign_sample(struct reading *reading, uint32_t context, uint64_t period);

/* Gives the time up to now to the innermost entered context, before something changes. */
void foreign_cover(struct reading *reading);

#endif
