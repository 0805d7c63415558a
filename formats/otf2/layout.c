#include "formats/otf2/layout.h"

/* Returns how often the key was counted before. */
static uint32_t count(struct map *counts, uint32_t key)
{
	uint32_t before = map_get(counts, key) + 1; /* MAP_ABSENT becomes 0 */

	map_put(counts, key, before);
	return before;
}

void layout_update(struct layout *layout, const struct trace *trace)
{
	for (size_t i = layout->places.count; i < trace->locations.count; i++) {
		const struct location *location = &trace->locations.items[i];
		uint32_t rank = layout_rank(&trace->processes.items[location->process]);
		struct place place = { .id = map_key(count(&layout->locations_of_rank, rank),
			                             rank) };

		if (location->kind == LOCATION_STREAM)
			place.window_rank =
				1 + count(&layout->streams_of_process, location->process);
		vec_push(&layout->places, place);
	}
}

void layout_free(struct layout *layout)
{
	vec_free(&layout->places);
	map_free(&layout->locations_of_rank);
	map_free(&layout->streams_of_process);
}
