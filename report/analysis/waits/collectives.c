/*
 * Every member of a communicator starts its collectives in the same order. So one sort numbers each
 * rank's parts, and a second brings those with the same number together.
 */
#include "report/analysis/waits/wait_analysis.h"

struct collective {
	VEC(struct participation) parts;
	uint64_t key[2];
};

/* `order` is the rank in the first sort and the number in the second. */
static struct sort_record pack(const struct participation *part, uint64_t order)
{
	return (struct sort_record){
		{ map_key(part->communicator, part->non_blocking), order, part->arrival.time,
		  map_key(part->arrival.location, part->dependence) },
		{ part->waiter.begin, part->waiter.end,
		  map_key(part->waiter.path, part->arrival.path),
		  map_key(part->arrival.busy_region, part->root) },
	};
}

static struct participation unpack(const struct sort_record *record)
{
	uint32_t location = record->key[3] >> 32;

	return (struct participation){
		.communicator = record->key[0] >> 32,
		.non_blocking = record->key[0] & 1,
		.dependence = (uint32_t)record->key[3],
		.root = record->value[3],
		.arrival = { record->key[2], location, record->value[2], record->value[3] >> 32 },
		.waiter = { record->value[0], record->value[1], location, record->value[2] >> 32 },
	};
}

void collectives_add(const struct wait_analysis *analysis, struct sort_batch *batch,
                     const struct participation *part)
{
	struct sort_record record = pack(part, analysis_rank(analysis, part->arrival.location));

	sorter_add(batch, &record);
}

/* Whether the record starts a new group, which `key` then names. */
static bool starts_group(uint64_t key[2], const struct sort_record *record)
{
	bool starts = key[0] != record->key[0] || key[1] != record->key[1];

	key[0] = record->key[0];
	key[1] = record->key[1];
	return starts;
}

static void number_parts(struct sorter *by_rank, struct sorter *by_number)
{
	struct sort_batch *batch = sorter_borrow(by_number);
	uint64_t key[2] = { 0 }, number = 0;

	for (const struct sort_record *next; (next = sorter_next(by_rank));) {
		struct sort_record record = *next;

		if (starts_group(key, &record))
			number = 0;
		record.key[1] = number++;
		sorter_add(batch, &record);
	}
	sorter_give_back(batch);
}

static const struct participation *find_rank(const struct wait_analysis *analysis,
                                             const struct collective *collective, uint32_t rank)
{
	vec_each (part, &collective->parts)
		if (analysis_rank(analysis, part->arrival.location) == rank)
			return part;
	return NULL;
}

/*
 * Large data moves only when both ends are there, so any member may have waited for the last one
 * that arrived during its call. That is not certain enough to count as its waiting time.
 */
static void tell_of_latecomer(const struct wait_analysis *analysis,
                              const struct collective *collective, const struct participation *part)
{
	const struct participation *late = collective->parts.items;

	for (size_t count = collective->parts.count; count > 1; count -= count / 2)
		if (late[count / 2].arrival.time < part->waiter.end)
			late += count / 2;
	if (late->arrival.time > part->waiter.begin && late->arrival.time < part->waiter.end)
		analysis->listener.waited(
			analysis->listener.user, part->waiter.location,
			(struct interval){ part->waiter.begin, late->arrival.time },
			late->arrival.location);
}

/* The parts are in order of arrival. On an inter-communicator only one side names the root. */
static void add_waits(const struct wait_analysis *analysis, const struct collective *collective,
                      struct sort_batch *waits)
{
	const struct participation *last = vec_last(&collective->parts), *root = NULL;
	uint32_t root_rank = TRACE_NONE;

	vec_each (part, &collective->parts) {
		/* Recording began at different points of the sequence on these ranks. */
		if (part->dependence != last->dependence)
			return;
		if (part->root != TRACE_NONE)
			root_rank = part->root;
	}
	if (last->dependence != ON_EVERYONE && !(root = find_rank(analysis, collective, root_rank)))
		return;
	vec_each (part, &collective->parts) {
		const struct participation *awaited = last->dependence == ON_ROOT ? root : last;

		if (part != awaited && (last->dependence != ROOT_ON_EVERYONE || part == root))
			waits_add(analysis, waits, DELAY_COLLECTIVE, &part->waiter,
			          &awaited->arrival);
		if (last->dependence != ON_EVERYONE && analysis->listener.waited)
			tell_of_latecomer(analysis, collective, part);
	}
}

int collectives_join(struct wait_analysis *analysis, struct error *error)
{
	struct sorter *by_number = sorter_new();
	struct sort_batch *waits = sorter_borrow(analysis->waits);
	struct collective collective = { 0 };
	const struct sort_record *record;
	int result;

	number_parts(analysis->participations, by_number);
	do {
		record = sorter_next(by_number);
		if ((!record || starts_group(collective.key, record)) && collective.parts.count) {
			add_waits(analysis, &collective, waits);
			collective.parts.count = 0;
		}
		if (record)
			vec_push(&collective.parts, unpack(record));
	} while (record);
	result = sorter_check(analysis->participations, error) || sorter_check(by_number, error);
	sorter_give_back(waits);
	sorter_free(by_number);
	vec_free(&collective.parts);
	return -result;
}
