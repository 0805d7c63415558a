#include "record/symbols/image.h"

#include <string.h>
#include <zlib.h>

#include "formats/base/order.h"
#include "formats/base/search.h"
#include "formats/spool/code_layout.h"

static uint64_t code_layout(Elf *elf)
{
	size_t size;
	const char *bytes = elf_rawfile(elf, &size);
	uint64_t sum = 0;
	GElf_Phdr segment;

	for (int i = 0; bytes && gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_offset <= size && segment.p_filesz <= size - segment.p_offset)
			sum = code_layout_add(sum, &segment, bytes + segment.p_offset);
	return sum;
}

static bool is_wanted_file(Elf *elf, const struct file_identity *wanted)
{
	if (wanted->build_id_size)
		return elf_has_build_id(elf, wanted->build_id, wanted->build_id_size);
	return !wanted->code_layout || wanted->code_layout == code_layout(elf);
}

/* Debug files are looked for on this machine only: a debuginfod query can stall a compute node. */
int image_open(struct image *image, const char *path, const struct file_identity *wanted,
               struct error *error)
{
	int failure;

	elf_version(EV_CURRENT);
	failure = elf_file_open(&image->file, path);
	if (!failure && !is_wanted_file(image->file.elf, wanted))
		elf_file_close(&image->file);
	if (elf_has_dwarf(image->file.elf))
		return 0;
	if (wanted->build_id_size)
		elf_file_open_by_build_id(&image->debug_file, wanted->build_id,
		                          wanted->build_id_size);
	if (image->file.elf)
		elf_file_open_by_debug_link(&image->debug_file, &image->file, wanted->build_id,
		                            wanted->build_id_size);
	if (image->file.elf || image->debug_file.elf)
		return 0;
	if (failure)
		return error_set(error, "cannot be read (%s)", strerror(failure));
	return error_set(error, "was rebuilt after the run began");
}

void image_close(struct image *image)
{
	elf_file_close(&image->file);
	elf_file_close(&image->debug_file);
	vec_free(&image->functions.symbols);
	vec_free(&image->variables.symbols);
	map_free(&image->by_name);
	vec_free(&image->imports);
}

bool image_section(const struct image *image, const char *name, GElf_Shdr *header,
                   const uint8_t **bytes)
{
	Elf *elf = image->file.elf ? image->file.elf : image->debug_file.elf;
	Elf_Scn *section = elf_find_section(elf, name, header);
	Elf_Data *data;

	if (!section || !bytes)
		return section;
	data = elf_rawdata(section, NULL);
	*bytes = data && data->d_size == header->sh_size ? data->d_buf : NULL;
	return *bytes;
}

const uint8_t *image_code(const struct image *image, uint64_t address, uint64_t size)
{
	size_t file_size;
	const char *bytes = image->file.elf ? elf_rawfile(image->file.elf, &file_size) : NULL;
	GElf_Phdr segment;

	for (int i = 0; bytes && gelf_getphdr(image->file.elf, i, &segment); i++) {
		uint64_t offset = address - segment.p_vaddr;

		if (segment.p_type == PT_LOAD && segment.p_flags & PF_X &&
		    offset < segment.p_filesz && size <= segment.p_filesz - offset &&
		    segment.p_offset <= file_size &&
		    segment.p_filesz <= file_size - segment.p_offset)
			return (const uint8_t *)bytes + segment.p_offset + offset;
	}
	return NULL;
}

/* Lower is better known: "read" before "__read" before a local "__GI___libc_read". */
static size_t obscurity(const struct elf_symbol *symbol)
{
	return (size_t)!symbol->size << 24 | (size_t)!symbol->global << 20 |
	       strspn(symbol->name, "_") << 16 | strcspn(symbol->name, "@");
}

static int compare_symbols(const void *left, const void *right)
{
	const struct elf_symbol *a = left, *b = right;

	if (a->address != b->address)
		return ORDER(a->address, b->address);
	return ORDER(obscurity(b), obscurity(a)) ?: strcmp(b->name, a->name);
}

/* Hand-written code may give no size: it then reaches to the next symbol or its section's end. */
static uint64_t room_in_section(Elf *elf, const GElf_Sym *symbol)
{
	GElf_Shdr header;

	if (!gelf_getshdr(elf_getscn(elf, symbol->st_shndx), &header))
		return 0;
	return header.sh_addr + header.sh_size - symbol->st_value;
}

static bool read_table(Elf *elf, const char *section_name, int type, struct symbol_table *table)
{
	GElf_Shdr header;
	Elf_Scn *section = elf_find_section(elf, section_name, &header);
	Elf_Data *data =
		section && header.sh_type != SHT_NOBITS ? elf_getdata(section, NULL) : NULL;
	const char *file = "";
	GElf_Sym symbol;

	for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
		const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
		bool global = GELF_ST_BIND(symbol.st_info) != STB_LOCAL;

		if (name && GELF_ST_TYPE(symbol.st_info) == STT_FILE)
			file = name;
		if (!name || !*name || GELF_ST_TYPE(symbol.st_info) != type ||
		    symbol.st_shndx == SHN_UNDEF)
			continue;
		if (!symbol.st_size && type == STT_FUNC && header.sh_type == SHT_SYMTAB)
			symbol.st_size = room_in_section(elf, &symbol);
		vec_push(&table->symbols,
		         (struct elf_symbol){ symbol.st_value, symbol.st_size, name,
		                              global ? "" : file, .global = global });
	}
	return data;
}

static void load(struct image *image, struct symbol_table *table)
{
	int type = table == &image->functions ? STT_FUNC : STT_OBJECT;

	if (table->loaded)
		return;
	table->loaded = true;
	image->stripped = !read_table(image->file.elf, ".symtab", type, table) &&
	                  !read_table(image->debug_file.elf, ".symtab", type, table);
	if (image->stripped)
		read_table(image->file.elf, ".dynsym", type, table);
	vec_sort(&table->symbols, compare_symbols);
}

struct elf_symbol *symbol_at(struct image *image, struct symbol_table *table, uint64_t address)
{
	struct elf_symbol *found;

	load(image, table);
	found = last_at_or_below(&table->symbols, address);
	return found && address - found->address < found->size ? found : NULL;
}

struct elf_symbol *image_function_at(struct image *image, uint64_t address)
{
	return symbol_at(image, &image->functions, address);
}

const struct elf_symbol *image_variable_at(struct image *image, uint64_t address)
{
	return symbol_at(image, &image->variables, address);
}

static uint32_t hash(const char *text)
{
	return crc32_z(0, (const Bytef *)text, strlen(text));
}

/* The key under which the function is, or would be. Those that collide take the following keys. */
static uint64_t find_key(const struct image *image, const char *file, const char *name)
{
	uint64_t key = map_key(hash(name), file ? hash(file) : UINT32_MAX / 2);

	for (uint32_t i; (i = map_get(&image->by_name, key)) != MAP_ABSENT; key++) {
		const struct elf_symbol *symbol = &image->functions.symbols.items[i];

		if (!strcmp(symbol->name, name) && (!file || !strcmp(symbol->file, file)))
			break;
	}
	return key;
}

struct elf_symbol *image_function_named(struct image *image, const char *file, const char *name)
{
	struct elf_symbol *symbols;
	uint32_t found;

	load(image, &image->functions);
	symbols = image->functions.symbols.items;
	if (!image->by_name.count)
		for (size_t i = image->functions.symbols.count; i--;) {
			map_put(&image->by_name, find_key(image, NULL, symbols[i].name), i);
			map_put(&image->by_name, find_key(image, symbols[i].file, symbols[i].name),
			        i);
		}
	found = map_get(&image->by_name, find_key(image, file, name));
	return found == MAP_ABSENT ? NULL : &symbols[found];
}
