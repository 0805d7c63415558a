/* From a file's ids to indices: an array for the usual dense ids, a map for the others. */
#ifndef ACCPROF_BASE_ID_TABLE_H
#define ACCPROF_BASE_ID_TABLE_H

#include "formats/base/map.h"
#include "formats/base/vec.h"

/* A zeroed one is empty. */
struct id_table {
	VEC(uint32_t) dense; /* the index plus 1 */
	struct map sparse;
	size_t count;
};

/* Returns the index, or MAP_ABSENT. */
static inline uint32_t id_get(const struct id_table *table, uint64_t id)
{
	if (id < table->dense.count && table->dense.items[id])
		return table->dense.items[id] - 1;
	return map_get(&table->sparse, id);
}

static inline void id_put(struct id_table *table, uint64_t id, uint32_t index)
{
	if (index == MAP_ABSENT)
		return;
	if (id < 1024 + 4 * table->count++) {
		vec_extend(&table->dense, id + 1);
		table->dense.items[id] = index + 1;
	} else {
		map_put(&table->sparse, id, index);
	}
}

static inline void id_table_free(struct id_table *table)
{
	vec_free(&table->dense);
	map_free(&table->sparse);
}

#endif
