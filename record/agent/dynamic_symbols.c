#include "record/agent/dynamic_symbols.h"

#include <stdbool.h>
#include <string.h>

static uintptr_t dynamic_value(const struct link_map *object, Elf64_Sxword tag)
{
	for (const Elf64_Dyn *entry = object->l_ld; entry && entry->d_tag != DT_NULL; entry++)
		if (entry->d_tag == tag)
			return entry->d_un.d_val;
	return 0;
}

/* The loader turns these entries into addresses only where it can write them. */
static void *dynamic_pointer(const struct link_map *object, Elf64_Sxword tag)
{
	uintptr_t value = dynamic_value(object, tag);

	return (void *)(value && value < object->l_addr ? value + object->l_addr : value);
}

const struct link_map *dynamic_own_object(void)
{
	const struct link_map *object = _r_debug.r_map;

	while (object && object->l_ld != _DYNAMIC)
		object = object->l_next;
	return object;
}

struct dynamic_tables dynamic_tables(const struct link_map *object)
{
	const Elf64_Rela *relocations = dynamic_pointer(object, DT_RELA);
	struct dynamic_tables tables = { .bias = object->l_addr,
		                         .symbols = dynamic_pointer(object, DT_SYMTAB),
		                         .names = dynamic_pointer(object, DT_STRTAB),
		                         .gnu_hash = dynamic_pointer(object, DT_GNU_HASH),
		                         .sysv_hash = dynamic_pointer(object, DT_HASH) };

	if (relocations) {
		tables.relocations = relocations + dynamic_value(object, DT_RELACOUNT);
		tables.relocations_end =
			relocations + dynamic_value(object, DT_RELASZ) / sizeof(*relocations);
	}
	return tables;
}

uint32_t gnu_hash_of(const char *name)
{
	uint32_t hash = 5381;

	while (*name)
		hash = hash * 33 + (uint8_t)*name++;
	return hash;
}

static uint32_t sysv_hash_of(const char *name)
{
	uint32_t hash = 0;

	while (*name) {
		hash = hash * 16 + (uint8_t)*name++;
		hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
	}
	return hash;
}

static bool defines(const struct dynamic_tables *tables, uint32_t index, const char *name)
{
	const Elf64_Sym *symbol = &tables->symbols[index];

	return symbol->st_shndx != SHN_UNDEF && !strcmp(tables->names + symbol->st_name, name);
}

static uint32_t search_gnu(const struct dynamic_tables *tables, const char *name, uint32_t hash)
{
	const struct gnu_hash *table = tables->gnu_hash;
	uint64_t filter = table->filter[hash / 64 & (table->filter_words - 1)];

	if (!(filter >> hash % 64 & filter >> (hash >> table->filter_shift) % 64 & 1))
		return 0;
	for (uint32_t index = gnu_hash_buckets(table)[hash % table->bucket_count]; index;) {
		uint32_t link = gnu_hash_link(table, index);

		if ((link ^ hash) <= 1 && defines(tables, index, name))
			return index;
		index = link & 1 ? 0 : index + 1;
	}
	return 0;
}

/* The table holds the numbers of buckets and of symbols, the buckets, and a link for each symbol.
 */
static uint32_t search_sysv(const struct dynamic_tables *tables, const char *name)
{
	const uint32_t bucket_count = tables->sysv_hash[0], *buckets = tables->sysv_hash + 2;
	uint32_t index = buckets[sysv_hash_of(name) % bucket_count];

	while (index && !defines(tables, index, name))
		index = buckets[bucket_count + index];
	return index;
}

Elf64_Sym *dynamic_definition(const struct dynamic_tables *tables, const char *name, uint32_t hash)
{
	uint32_t index = 0;

	if (!tables->symbols || !tables->names)
		return NULL;
	if (tables->gnu_hash && tables->gnu_hash->bucket_count)
		index = search_gnu(tables, name, hash);
	else if (tables->sysv_hash && tables->sysv_hash[0])
		index = search_sysv(tables, name);
	return index ? &tables->symbols[index] : NULL;
}

static void *address_in(const struct link_map *object, const char *name)
{
	struct dynamic_tables tables = dynamic_tables(object);
	const Elf64_Sym *symbol = dynamic_definition(&tables, name, gnu_hash_of(name));

	return symbol ? (void *)(tables.bias + symbol->st_value) : NULL;
}

void *dynamic_address(const struct link_map *object, const char *name)
{
	void *address = NULL;

	for (; object && !address; object = object->l_next)
		address = address_in(object, name);
	return address;
}

void *system_function(const char *name)
{
	void *function = NULL;

	/* The vDSO comes right after the program. In glibc 2.17 neither has a name. */
	for (const struct link_map *object = _r_debug.r_map; object; object = object->l_next) {
		if (address_in(object, "gnu_get_libc_version"))
			return function ?: address_in(object, name);
		if (!strcmp(object->l_name, "linux-vdso.so.1") ||
		    (object->l_prev && !*object->l_name))
			function = address_in(object, name);
	}
	return function;
}
