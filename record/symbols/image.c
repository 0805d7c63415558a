#include "record/symbols/image.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>
#include <zlib.h>

#include "formats/base/order.h"
#include "formats/base/search.h"
#include "formats/base/text.h"
#include "formats/spool/code_layout.h"

#define DEBUG_ROOT "/usr/lib/debug"

static void file_close(struct elf_file *file)
{
	if (file->elf) {
		elf_end(file->elf);
		close(file->descriptor);
	}
	file->elf = NULL;
}

/* Returns 0 or an errno. */
static int file_open(struct elf_file *file, const char *path)
{
	file->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (file->descriptor < 0)
		return errno;
	file->elf = elf_begin(file->descriptor, ELF_C_READ_MMAP, NULL);
	if (!file->elf)
		close(file->descriptor);
	else if (elf_kind(file->elf) != ELF_K_ELF)
		file_close(file);
	return file->elf ? 0 : ENOEXEC;
}

static bool has_build_id(Elf *elf, const uint8_t *id, size_t size)
{
	const void *own;

	return dwelf_elf_gnu_build_id(elf, &own) >= (ssize_t)size && !memcmp(own, id, size);
}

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
		return has_build_id(elf, wanted->build_id, wanted->build_id_size);
	return !wanted->code_layout || wanted->code_layout == code_layout(elf);
}

static Elf_Scn *find_section(Elf *elf, const char *name, GElf_Shdr *header)
{
	size_t names;

	if (!elf || elf_getshdrstrndx(elf, &names))
		return NULL;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		const char *own = gelf_getshdr(section, header)
		                          ? elf_strptr(elf, names, header->sh_name)
		                          : NULL;

		if (own && !strcmp(own, name))
			return section;
	}
	return NULL;
}

static bool has_dwarf(Elf *elf)
{
	GElf_Shdr header;

	return find_section(elf, ".debug_info", &header) ||
	       find_section(elf, ".zdebug_info", &header);
}

static void open_by_build_id(struct elf_file *file, const uint8_t *id, size_t size)
{
	char *digits = mem_zeroed(2 * size + 1, 1), *path;

	for (size_t i = 0; i < size; i++)
		sprintf(digits + 2 * i, "%02x", id[i]);
	path = mem_format(DEBUG_ROOT "/.build-id/%.2s/%s.debug", digits, digits + 2);
	if (!file_open(file, path) && !has_build_id(file->elf, id, size))
		file_close(file);
	free(path);
	free(digits);
}

static bool has_checksum(Elf *elf, GElf_Word checksum)
{
	size_t size;
	const char *bytes = elf_rawfile(elf, &size);

	return bytes && crc32_z(0, (const Bytef *)bytes, size) == checksum;
}

/* Looks where gdb does. A build id, where there is one, saves reading the whole candidate. */
static void open_by_debug_link(struct image *image, const char *path, const uint8_t *id,
                               size_t id_size)
{
	static const struct {
		const char *root, *folder;
	} places[] = { { "", "" }, { "", ".debug/" }, { DEBUG_ROOT, "" } };
	struct elf_file *file = &image->debug_file;
	GElf_Word checksum;
	const char *link = dwelf_elf_gnu_debuglink(image->file.elf, &checksum);

	for (size_t i = 0; link && !file->elf && i < COUNT_OF(places); i++) {
		char *candidate =
			mem_format("%s%.*s%s%s", places[i].root, (int)(file_name(path) - path),
		                   path, places[i].folder, link);

		if (!file_open(file, candidate) && !(id_size ? has_build_id(file->elf, id, id_size)
		                                             : has_checksum(file->elf, checksum)))
			file_close(file);
		free(candidate);
	}
}

/* Debug files are looked for on this machine only: a debuginfod query can stall a compute node. */
int image_open(struct image *image, const char *path, const struct file_identity *wanted,
               struct error *error)
{
	int failure;

	elf_version(EV_CURRENT);
	failure = file_open(&image->file, path);
	if (!failure && !is_wanted_file(image->file.elf, wanted))
		file_close(&image->file);
	if (has_dwarf(image->file.elf))
		return 0;
	if (wanted->build_id_size)
		open_by_build_id(&image->debug_file, wanted->build_id, wanted->build_id_size);
	if (image->file.elf)
		open_by_debug_link(image, path, wanted->build_id, wanted->build_id_size);
	if (image->file.elf || image->debug_file.elf)
		return 0;
	if (failure)
		return error_set(error, "cannot be read (%s)", strerror(failure));
	return error_set(error, "was rebuilt after the run began");
}

void image_close(struct image *image)
{
	file_close(&image->file);
	file_close(&image->debug_file);
	vec_free(&image->functions.symbols);
	vec_free(&image->variables.symbols);
	map_free(&image->by_name);
}

Dwarf *image_dwarf(const struct image *image)
{
	Elf *elf = image->debug_file.elf ? image->debug_file.elf : image->file.elf;

	return has_dwarf(elf) ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL;
}

bool image_section(const struct image *image, const char *name, GElf_Shdr *header,
                   const uint8_t **bytes)
{
	Elf *elf = image->file.elf ? image->file.elf : image->debug_file.elf;
	Elf_Scn *section = find_section(elf, name, header);
	Elf_Data *data;

	if (!section || !bytes)
		return section;
	data = elf_rawdata(section, NULL);
	*bytes = data && data->d_size == header->sh_size ? data->d_buf : NULL;
	return *bytes;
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
	Elf_Scn *section = find_section(elf, section_name, &header);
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

static struct elf_symbol *symbol_at(struct image *image, struct symbol_table *table,
                                    uint64_t address)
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
