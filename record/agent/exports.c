/*
 * A wrapper exists for the program only while the function behind it does. Programs ask whether
 * there is an MPI_Send_c or a GOMP_parallel, by a weak reference, by dlsym, or by seeing whether a
 * plug-in loads, and they must get the true answer.
 *
 * So the agent edits its own symbol table as libraries come and go. The loader passes over a symbol
 * whose type is neither code nor data, and the type thus serves as the switch.
 *
 * All of this runs inside the loader, at first before the program is relocated. It must call
 * nothing outside the agent.
 */
#include "record/agent/exports.h"

#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>

#include "record/agent/definitions.h"
#include "record/agent/dynamic_symbols.h"
#include "record/agent/id_cache.h"
#include "record/agent/memory.h"
#include "record/agent/spinlock.h"
#include "record/agent/unwind/machine.h"
#include "record/common/system_call.h"

/* Exports with this prefix are the agent's own, and wrap nothing. */
#define OWN_PREFIX "accprof_"
#define HIDDEN_TYPE STT_FILE

/* More than the agent has. */
enum { SYMBOLS_MAX = 4096 };

/* What a name means in the first library that has it. */
enum meaning { UNDEFINED, FUNCTION, VARIABLE };

extern AGENT_HIDDEN const Elf64_Ehdr __ehdr_start;
extern AGENT_HIDDEN char _end[];

static struct {
	const struct link_map *object;
	struct dynamic_tables tables;
	size_t tables_size; /* of the agent's first segment, which holds them */
	void (*finalize)(void *library);
} own;

/* The libraries that the switches stand for. */
static struct {
	struct spinlock lock;
	const struct link_map *last;
	uint64_t hash;
	bool has_hidden;               /* a wrapper that libraries may be bound to */
	uint8_t meanings[SYMBOLS_MAX]; /* by the index of the agent's symbol */
} seen;

static bool protect_tables(int protection)
{
	return !system_call(SYS_mprotect, &__ehdr_start, own.tables_size, protection);
}

static void set_type(Elf64_Sym *symbol, int type)
{
	symbol->st_info = ELF64_ST_INFO(ELF64_ST_BIND(symbol->st_info), type);
}

static int type_of(const Elf64_Sym *symbol)
{
	return ELF64_ST_TYPE(symbol->st_info);
}

/* Assembly often leaves a function's type out. */
static enum meaning meaning_of(const Elf64_Sym *symbol)
{
	if (!symbol)
		return UNDEFINED;
	return type_of(symbol) == STT_OBJECT || type_of(symbol) == STT_TLS ? VARIABLE : FUNCTION;
}

/* Calls `visit` with the index of each of the agent's exports and the hash of its name. */
AGENT_INLINE void each_export(void (*visit)(uint32_t, uint32_t, const void *), const void *with)
{
	const struct gnu_hash *table = own.tables.gnu_hash;

	for (uint32_t bucket = 0; bucket < table->bucket_count; bucket++) {
		uint32_t index = gnu_hash_buckets(table)[bucket];

		while (index && index < SYMBOLS_MAX) {
			uint32_t link = gnu_hash_link(table, index), even = link & ~1U;

			visit(index, even + (even % table->bucket_count != bucket), with);
			index = link & 1 ? 0 : index + 1;
		}
	}
}

static const char *own_name(uint32_t index)
{
	return own.tables.names + own.tables.symbols[index].st_name;
}

static void learn_meaning(uint32_t index, uint32_t hash, const void *library)
{
	if (seen.meanings[index] == UNDEFINED)
		seen.meanings[index] =
			meaning_of(dynamic_definition(library, own_name(index), hash));
}

static void set_switch(uint32_t index, uint32_t hash, const void *unused)
{
	Elf64_Sym *symbol = &own.tables.symbols[index];
	int before = type_of(symbol);

	if ((type_of(symbol) == STT_FUNC || type_of(symbol) == HIDDEN_TYPE) &&
	    memcmp(own_name(index), OWN_PREFIX, strlen(OWN_PREFIX)) != 0)
		set_type(symbol, seen.meanings[index] == FUNCTION ? STT_FUNC : HIDDEN_TYPE);
	seen.has_hidden |= before == STT_FUNC && type_of(symbol) == HIDDEN_TYPE;
}

/* The loader may have made the page read-only. A system call that writes there tells. */
static void overwrite(uintptr_t *slot, uintptr_t value)
{
	uintptr_t page = memory_page_of((uintptr_t)slot), size = memory_page_size();
	bool sealed = system_call(SYS_rt_sigprocmask, SIG_BLOCK, NULL, slot, 8) == -EFAULT;

	if (sealed && system_call(SYS_mprotect, page, size, PROT_READ | PROT_WRITE))
		return;
	*slot = value;
	if (sealed)
		system_call(SYS_mprotect, page, size, PROT_READ);
}

/* Gives a library that was bound before a wrapper was hidden what it would have found alone. */
static void rebind(const struct link_map *object)
{
	struct dynamic_tables library = dynamic_tables(object);

	for (const Elf64_Rela *at = library.relocations; at < library.relocations_end; at++) {
		uintptr_t *slot = (uintptr_t *)(library.bias + at->r_offset);
		const Elf64_Sym *wrapper;
		const char *name;

		if (!machine_relocates_address(ELF64_R_TYPE(at->r_info)) ||
		    *slot - at->r_addend < (uintptr_t)&__ehdr_start ||
		    *slot - at->r_addend >= (uintptr_t)_end)
			continue;
		name = library.names + library.symbols[ELF64_R_SYM(at->r_info)].st_name;
		wrapper = dynamic_definition(&own.tables, name, gnu_hash_of(name));
		if (wrapper && type_of(wrapper) == HIDDEN_TYPE)
			overwrite(slot, (uintptr_t)exports_next(name) + at->r_addend);
	}
}

/* Those before the agent do not count: a call reaches a wrapper only if it has got past them. */
static void follow_libraries(void)
{
	const struct link_map *known = own.object, *last = own.object;
	uint64_t hash = 0;

	for (const struct link_map *object = last->l_next; object; object = object->l_next) {
		hash = hash_words(hash,
		                  hash_words((uintptr_t)object->l_ld, hash_text(object->l_name)));
		if (object == seen.last && hash == seen.hash)
			known = object;
		last = object;
	}
	if (known == last || !protect_tables(PROT_READ | PROT_WRITE))
		return;
	if (known == own.object) /* one was unloaded */
		memset(seen.meanings, UNDEFINED, sizeof(seen.meanings));
	for (const struct link_map *object = known->l_next; object; object = object->l_next) {
		struct dynamic_tables library = dynamic_tables(object);

		each_export(learn_meaning, &library);
	}
	each_export(set_switch, NULL);
	protect_tables(PROT_READ);
	/* A dlopen that fails unloads unseen, which shows only when the next library is half bound.
	 */
	for (const struct link_map *object = own.object->l_next; object && seen.has_hidden;
	     object = object->l_next)
		rebind(object);
	seen.has_hidden = false;
	seen.last = last;
	seen.hash = hash;
}

/*
 * dlopen has no hook between mapping libraries and binding their references. But the start-up code
 * of every library refers to __cxa_finalize, and a library is bound before those that depend on it.
 * So that export is made an indirect function, and this is its resolver.
 */
static void *on_library_bound(void)
{
	if (spinlock_try(&seen.lock)) {
		follow_libraries();
		spinlock_release(&seen.lock);
	}
	return own.finalize;
}

/* Serves the libraries that were bound before the agent, which could not run a resolver yet. */
AGENT_EXPORT void __cxa_finalize(void *library)
{
	if (!own.finalize)
		own.finalize = system_function("__cxa_finalize");
	own.finalize(library);
}

/* The look-up runs the resolver, and holds the loader's lock meanwhile. */
void exports_update(void)
{
	(void)dlsym(RTLD_DEFAULT, "__cxa_finalize");
}

void *exports_next(const char *name)
{
	return own.object ? dynamic_address(own.object->l_next, name) : system_function(name);
}

static void take_over_finalize(void)
{
	const char *name = "__cxa_finalize";
	Elf64_Sym *symbol = dynamic_definition(&own.tables, name, gnu_hash_of(name));

	own.finalize = exports_next(name) ?: system_function(name);
	if (!protect_tables(PROT_READ | PROT_WRITE))
		return;
	symbol->st_value = (uintptr_t)on_library_bound - own.tables.bias;
	set_type(symbol, STT_GNU_IFUNC);
	protect_tables(PROT_READ);
}

static void start(void)
{
	const Elf64_Phdr *segment = (const void *)((char *)&__ehdr_start + __ehdr_start.e_phoff);

	own.object = dynamic_own_object();
	if (!own.object)
		return;
	while (segment->p_type != PT_LOAD)
		segment++;
	own.tables = dynamic_tables(own.object);
	own.tables_size = segment->p_memsz;
	follow_libraries();
	take_over_finalize();
}

/*
 * A constructor would come too late: those of the program's libraries run before the agent's. The
 * resolver of an indirect function runs when the agent is relocated.
 */
static void (*resolve_start(void))(void)
{
	start();
	return start;
}

static void indirect_start(void) __attribute__((ifunc("resolve_start")));
static void (*const needs_resolving)(void) __attribute__((used)) = indirect_start;
