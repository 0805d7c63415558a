/*
 * Reads the symbol tables of loaded objects without the loader's help, so it also works while the
 * loader is in the middle of relocating them. It calls nothing outside the agent.
 */
#ifndef ACCPROF_AGENT_DYNAMIC_SYMBOLS_H
#define ACCPROF_AGENT_DYNAMIC_SYMBOLS_H

#include <link.h>
#include <stdint.h>

/* The head of a DT_GNU_HASH table. A Bloom filter, the buckets and the chains follow. */
struct gnu_hash {
	uint32_t bucket_count, first_symbol, filter_words, filter_shift;
	uint64_t filter[];
};

/* What an object's dynamic section says. A table that it lacks is NULL. */
struct dynamic_tables {
	uintptr_t bias;
	Elf64_Sym *symbols;
	const char *names;
	const struct gnu_hash *gnu_hash;
	const uint32_t *sysv_hash;
	const Elf64_Rela *relocations, *relocations_end; /* those that name a symbol */
};

/* The agent among the program's libraries. NULL for a copy of it in a dlmopen namespace. */
const struct link_map *dynamic_own_object(void);

struct dynamic_tables dynamic_tables(const struct link_map *object);

/* Each bucket is the index of its chain's first symbol, or 0. */
static inline const uint32_t *gnu_hash_buckets(const struct gnu_hash *table)
{
	return (const uint32_t *)(table->filter + table->filter_words);
}

/* The hash of a symbol's name, whose lowest bit says instead that the symbol ends its chain. */
static inline uint32_t gnu_hash_link(const struct gnu_hash *table, uint32_t symbol)
{
	return gnu_hash_buckets(table)[table->bucket_count + symbol - table->first_symbol];
}

uint32_t gnu_hash_of(const char *name);

/* The object's own definition of `name`, whose gnu_hash_of() is `hash`, or NULL. */
Elf64_Sym *dynamic_definition(const struct dynamic_tables *tables, const char *name, uint32_t hash);

/* The address of the first definition in `object` or in those that were loaded after it. */
void *dynamic_address(const struct link_map *object, const char *name);

/* A plain function of the vDSO or of the C library itself, past any tool's. NULL if it has none. */
void *system_function(const char *name);

#endif
