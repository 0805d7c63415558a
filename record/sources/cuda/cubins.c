#include "record/sources/cuda/cubins.h"

#include <elf.h>
#include <string.h>
#include <sys/param.h>

#include "record/agent/definitions.h"
#include "record/sources/cuda/library.h"

/* A slot holds a hash of a kernel's name above its bytes. Activity records give those as 0. */
enum { SLOTS = 1 << 17, PROBES_MAX = 64, BYTES_BITS = 20 };
#define BYTES_MASK ((UINT64_C(1) << BYTES_BITS) - 1)

/* The section .nv.info is a list of these. Only one format has anything after the head. */
struct info {
	uint8_t format, attribute;
	uint16_t size;
	uint32_t symbol, value;
};
enum { INFO_HEAD = 4, INFO_SIZED = 4, INFO_STACK_SIZE = 0x12 };

enum { PIECE_SIZE = SPOOL_RECORD_MAX / 2 - 64 };

struct section {
	const char *bytes;
	size_t size;
};

static uint64_t slots[SLOTS];
static uint64_t last_kept; /* each context loads a program's module again */

static uint64_t key_of(const char *kernel)
{
	return (hash_text(kernel) | UINT64_C(1) << 63) & ~BYTES_MASK;
}

/* The slot that has the key, or a free one. NULL if the table is too full. */
static uint64_t *slot_of(uint64_t key)
{
	for (size_t i = 0; i < PROBES_MAX; i++) {
		uint64_t *slot = &slots[((key >> BYTES_BITS) + i) % SLOTS];
		uint64_t held = __atomic_load_n(slot, __ATOMIC_RELAXED);

		if (!held || (held & ~BYTES_MASK) == key)
			return slot;
	}
	return NULL;
}

bool cubins_local_bytes(const char *kernel, uint64_t *bytes)
{
	uint64_t key = key_of(kernel), *slot = slot_of(key);
	uint64_t held = slot ? __atomic_load_n(slot, __ATOMIC_RELAXED) : 0;

	*bytes = held & BYTES_MASK;
	return held - *bytes == key;
}

/* False if it would lie outside the section. */
static bool read_item(struct section section, uint64_t offset, void *item, size_t size)
{
	if (offset > section.size || size > section.size - offset)
		return false;
	memcpy(item, section.bytes + offset, size);
	return true;
}

static const char *text_at(struct section texts, uint32_t offset)
{
	return offset < texts.size && !texts.bytes[texts.size - 1] ? texts.bytes + offset : "";
}

/* Empty if there is no such section. */
static struct section section_at(struct section file, const Elf64_Ehdr *header, size_t index,
                                 uint32_t *name)
{
	Elf64_Shdr found;

	if (!read_item(file, header->e_shoff + index * sizeof(found), &found, sizeof(found)) ||
	    found.sh_offset > file.size || found.sh_size > file.size - found.sh_offset)
		return (struct section){ 0 };
	*name = found.sh_name;
	return (struct section){ file.bytes + found.sh_offset, found.sh_size };
}

static struct section section_named(struct section file, const char *wanted)
{
	struct section names;
	Elf64_Ehdr header;
	uint32_t name = 0;

	if (!read_item(file, 0, &header, sizeof(header)) ||
	    memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64)
		return (struct section){ 0 };
	names = section_at(file, &header, header.e_shstrndx, &name);
	for (size_t i = 1; i < header.e_shnum; i++) {
		struct section section = section_at(file, &header, i, &name);

		if (section.size && !strcmp(text_at(names, name), wanted))
			return section;
	}
	return (struct section){ 0 };
}

static void take_stack_sizes(struct section file)
{
	struct section infos = section_named(file, ".nv.info");
	struct section symbols = section_named(file, ".symtab");
	struct section names = section_named(file, ".strtab");
	struct info info;
	Elf64_Sym symbol;

	for (size_t at = 0; read_item(infos, at, &info, sizeof(info));
	     at += INFO_HEAD + (info.format == INFO_SIZED ? info.size : 0)) {
		uint64_t key, *slot;

		/* A kernel that recurses has no bound, which reads as -1. */
		if (info.format != INFO_SIZED || info.attribute != INFO_STACK_SIZE ||
		    info.value > BYTES_MASK ||
		    !read_item(symbols, info.symbol * sizeof(symbol), &symbol, sizeof(symbol)))
			continue;
		key = key_of(text_at(names, symbol.st_name));
		slot = slot_of(key);
		if (slot)
			__atomic_store_n(slot, key | info.value, __ATOMIC_RELAXED);
	}
}

/* Now, as its memory is the driver's, and goes when the module does. */
static void keep(struct section file)
{
	struct checksum_call call = { sizeof(call), file.size, file.bytes, 0 };
	struct thread *thread;

	if (cupti.checksum(&call) != RESULT_SUCCESS ||
	    __atomic_exchange_n(&last_kept, call.checksum, __ATOMIC_RELAXED) == call.checksum ||
	    !(thread = agent_enter()))
		return;
	for (size_t offset = 0; offset < file.size; offset += PIECE_SIZE) {
		size_t size = MIN(file.size - offset, PIECE_SIZE);
		struct spool_cubin *piece =
			agent_record(thread, SPOOL_CUBIN, size, sizeof(*piece) + size);

		if (!piece)
			break;
		piece->checksum = call.checksum;
		piece->size = file.size;
		piece->offset = offset;
		memcpy(piece->bytes, file.bytes + offset, size);
		agent_commit(thread);
	}
	agent_leave(thread);
}

void cubins_take(const struct module_data *module, bool keeps_lines)
{
	struct section file = { module->cubin, module->cubin ? module->size : 0 };

	take_stack_sizes(file);
	if (keeps_lines && section_named(file, ".debug_line").size)
		keep(file);
}
