/* A thread's call counters, added up by routine. */
#include "record/finalise/conversion.h"

struct routine_calls {
	uint32_t region;
	uint64_t count;
};

/* The routine whose calls the counter counts exactly, or TRACE_NONE. */
static uint32_t routine_of(struct conversion *conversion, const struct spool_calls *counter)
{
	struct symbol_module *module = stacks_module(conversion->stacks, counter->head.id);

	if (!module || !counter->count)
		return TRACE_NONE;
	return symbols_counted_routine(module, counter->address, counter->by_mcount);
}

bool calls_reach_user(struct conversion *conversion, const struct spool_thread *thread)
{
	const struct spool_calls *counter;

	spool_each (counter, conversion->spool, thread->id, SPOOL_TYPE_BIT(SPOOL_CALLS))
		if (counter->count)
			return true;
	return false;
}

void calls_write(struct conversion *conversion, const struct spool_thread *thread)
{
	VEC(struct routine_calls) routines = { 0 };
	const struct spool_calls *counter;
	struct map places = { 0 };

	spool_each (counter, conversion->spool, thread->id, SPOOL_TYPE_BIT(SPOOL_CALLS)) {
		uint32_t region = routine_of(conversion, counter), place;
		/* Code built with both kinds of instrumentation counts each call twice. */
		uint64_t key = map_key(counter->by_mcount != 0, region);

		conversion->counted_calls += counter->count;
		if (region == TRACE_NONE)
			continue;
		place = map_index(&places, key, &routines, (struct routine_calls){ region, 0 });
		routines.items[place].count += counter->count;
	}
	vec_each (routine, &routines) {
		uint32_t by_entry = map_get(&places, map_key(false, routine->region));

		if (by_entry == MAP_ABSENT || routine == &routines.items[by_entry])
			archive_sink.calls(conversion->writer, 0, routine->region, routine->count);
	}
	map_free(&places);
	vec_free(&routines);
}
