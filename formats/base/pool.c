#include "formats/base/pool.h"

#include <string.h>

enum { BYTES_PER_TEXT = 64 }; /* its places in the vector and the map, and malloc's own */

static uint64_t hash_text(const char *text)
{
	uint64_t hash = UINT64_C(0xcbf29ce484222325); /* FNV-1a */

	for (; *text; text++)
		hash = (hash ^ (unsigned char)*text) * UINT64_C(0x100000001b3);
	return hash;
}

uint32_t pool_id(struct pool *pool, const char *text)
{
	uint64_t key = hash_text(text);
	uint32_t id;

	/* Texts whose hashes collide take the following keys. */
	for (; (id = map_get(&pool->by_hash, key)) != MAP_ABSENT; key++)
		if (!strcmp(pool_text(pool, id), text))
			return id;
	id = pool->texts.count;
	vec_push(&pool->texts, mem_strdup(text));
	map_put(&pool->by_hash, key, id);
	pool->bytes += strlen(text) + BYTES_PER_TEXT;
	return id;
}

const char *pool_list(struct pool *pool, const struct pool *texts, size_t most, const char *word)
{
	size_t count = texts->texts.count, shown = count > most ? most : count;
	const char *list = pool_text(texts, 0);

	for (size_t i = 1; i < shown; i++)
		list = i + 1 == count
		               ? pool_format(pool, "%s %s %s", list, word, pool_text(texts, i))
		               : pool_format(pool, "%s, %s", list, pool_text(texts, i));
	return shown < count ? pool_format(pool, "%s %s %zu more", list, word, count - shown)
	                     : pool_intern(pool, list);
}

void pool_free(struct pool *pool)
{
	vec_each (text, &pool->texts)
		free(*text);
	vec_free(&pool->texts);
	map_free(&pool->by_hash);
	pool->bytes = 0;
}
