/* Interned strings: equal texts get one id and one address, both stable. A zeroed pool is empty. */
#ifndef ACCPROF_BASE_POOL_H
#define ACCPROF_BASE_POOL_H

#include "formats/base/map.h"
#include "formats/base/vec.h"

struct pool {
	VEC(char *) texts; /* by id, dense from 0 */
	struct map by_hash;
	size_t bytes; /* about the memory that it takes */
};

uint32_t pool_id(struct pool *pool, const char *text);

static inline const char *pool_text(const struct pool *pool, uint32_t id)
{
	return id < pool->texts.count ? pool->texts.items[id] : "";
}

static inline const char *pool_intern(struct pool *pool, const char *text)
{
	return pool_text(pool, pool_id(pool, text));
}

/* Interns a text from malloc, and frees it. */
static inline const char *intern_owned(struct pool *pool, char *text)
{
	const char *interned = pool_intern(pool, text);

	free(text);
	return interned;
}

#define pool_format(pool, ...) intern_owned(pool, mem_format(__VA_ARGS__))

static inline const char *intern_part(struct pool *pool, const char *text, size_t length)
{
	return intern_owned(pool, mem_strndup(text, length));
}

/* "a, b or 3 more", interned in `pool`: at most `most` of the texts, with that conjunction. */
const char *pool_list(struct pool *pool, const struct pool *texts, size_t most, const char *word);

void pool_free(struct pool *pool);

#endif
