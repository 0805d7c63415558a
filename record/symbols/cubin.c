#include "record/symbols/cubin.h"

#include <elfutils/libdw.h>
#include <elfutils/version.h>
#include <gelf.h>
#include <string.h>

#include "formats/base/order.h"
#include "formats/base/search.h"

/* Each function starts at 0 in a section of its own, so an address here is section << 32 | offset.
 */
struct function {
	uint64_t address, size;
	const char *symbol;
};

struct row {
	uint64_t address;
	size_t order;
	Dwarf_Lines *table;
	Dwarf_Line *line; /* NULL where a function's code ends */
};

struct extent {
	uint32_t first, last;
};

struct cubin {
	char *bytes;
	Elf *elf;
	Dwarf *dwarf;
	Elf_Data *symbols;
	size_t names;                   /* the section */
	VEC(struct function) functions; /* by address */
	struct pool texts;
	struct map addresses;    /* the id of a symbol -> its function */
	VEC(struct row) rows;    /* by address */
	struct map extent_index; /* by the ids of a function and a file */
	VEC(struct extent) extents;
};

/* False unless the symbol is a function with code in this module. */
static bool read_function(const struct cubin *cubin, size_t index, struct function *function)
{
	GElf_Sym symbol;

	if (!gelf_getsym(cubin->symbols, index, &symbol) || !symbol.st_shndx ||
	    GELF_ST_TYPE(symbol.st_info) != STT_FUNC)
		return false;
	*function = (struct function){ map_key(symbol.st_shndx, symbol.st_value), symbol.st_size,
		                       elf_strptr(cubin->elf, cubin->names, symbol.st_name) };
	return function->symbol != NULL;
}

static int compare_functions(const void *left, const void *right)
{
	const struct function *a = left, *b = right;

	return ORDER(a->address, b->address);
}

static void read_functions(struct cubin *cubin)
{
	struct function function;
	GElf_Shdr header;

	for (Elf_Scn *section = NULL;
	     !cubin->symbols && (section = elf_nextscn(cubin->elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_type == SHT_SYMTAB) {
			cubin->symbols = elf_getdata(section, NULL);
			cubin->names = header.sh_link;
		}
	for (size_t i = 0; cubin->symbols && i < cubin->symbols->d_size / sizeof(Elf64_Sym); i++)
		if (read_function(cubin, i, &function))
			vec_push(&cubin->functions, function);
	vec_sort(&cubin->functions, compare_functions);
	vec_each (each, &cubin->functions)
		map_put(&cubin->addresses, pool_id(&cubin->texts, each->symbol),
		        each - cubin->functions.items);
}

static const struct function *function_named(struct cubin *cubin, const char *symbol)
{
	uint32_t index = map_get(&cubin->addresses, pool_id(&cubin->texts, symbol));

	return index == MAP_ABSENT ? NULL : &cubin->functions.items[index];
}

typedef void relocation_visitor(void *user, const GElf_Rela *entry, const struct function *target);

static bool read_relocation(Elf_Data *entries, int index, GElf_Rela *entry)
{
	GElf_Rel plain;

	if (entries->d_type == ELF_T_RELA)
		return gelf_getrela(entries, index, entry);
	if (!gelf_getrel(entries, index, &plain))
		return false;
	*entry = (GElf_Rela){ plain.r_offset, plain.r_info, 0 };
	return true;
}

/* Visits the places in a section that refer to functions. */
static void each_relocation(const struct cubin *cubin, size_t of_section, relocation_visitor *visit,
                            void *user)
{
	struct function target;
	GElf_Shdr header;
	GElf_Rela entry;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(cubin->elf, section));) {
		Elf_Data *entries = NULL;

		if (gelf_getshdr(section, &header) && header.sh_info == of_section &&
		    (header.sh_type == SHT_RELA || header.sh_type == SHT_REL))
			entries = elf_getdata(section, NULL);
		for (int i = 0; entries && read_relocation(entries, i, &entry); i++)
			if (read_function(cubin, GELF_R_SYM(entry.r_info), &target))
				visit(user, &entry, &target);
	}
}

static void relocate(void *user, const GElf_Rela *entry, const struct function *target)
{
	Elf_Data *lines = user;
	uint64_t address;

	if (!lines || !lines->d_buf || entry->r_offset > lines->d_size ||
	    lines->d_size - entry->r_offset < sizeof(address))
		return;
	memcpy(&address, (char *)lines->d_buf + entry->r_offset, sizeof(address));
	address = target->address + (entry->r_addend ? (uint64_t)entry->r_addend : address);
	memcpy((char *)lines->d_buf + entry->r_offset, &address, sizeof(address));
}

static void relocate_lines(struct cubin *cubin)
{
	size_t names = 0;
	GElf_Shdr header;

	elf_getshdrstrndx(cubin->elf, &names);
	for (Elf_Scn *section = NULL; (section = elf_nextscn(cubin->elf, section));) {
		const char *name = gelf_getshdr(section, &header)
		                           ? elf_strptr(cubin->elf, names, header.sh_name)
		                           : NULL;

		if (name && !strcmp(name, ".debug_line"))
			each_relocation(cubin, elf_ndxscn(section), relocate,
			                elf_getdata(section, NULL));
	}
}

static int compare_rows(const void *left, const void *right)
{
	const struct row *a = left, *b = right;

	return ORDER(a->address, b->address) ?: ORDER(a->order, b->order);
}

static void read_rows(struct cubin *cubin)
{
	Dwarf_CU *unit = NULL;
	Dwarf_Lines *table;
	size_t count;

	for (Dwarf_Off offset = 0;
	     !dwarf_next_lines(cubin->dwarf, offset, &offset, &unit, NULL, NULL, &table, &count);)
		for (size_t i = 0; i < count; i++) {
			struct row row = { .order = cubin->rows.count,
				           .table = table,
				           .line = dwarf_onesrcline(table, i) };
			bool ends = true;

			dwarf_lineaddr(row.line, &row.address);
			dwarf_lineendsequence(row.line, &ends);
			row.line = ends ? NULL : row.line;
			vec_push(&cubin->rows, row);
		}
	vec_sort(&cubin->rows, compare_rows);
}

/* nvcc keeps a function that is not inlined inside its kernel, and calls it "$kernel$function". */
static const char *function_at(const struct cubin *cubin, uint64_t address)
{
	const struct function *function = last_at_or_below(&cubin->functions, address);

	while (function && address - function->address >= function->size)
		function = function > cubin->functions.items &&
		                           function[-1].address >> 32 == address >> 32
		                   ? function - 1
		                   : NULL;
	if (!function)
		return NULL;
	return *function->symbol == '$' ? strrchr(function->symbol, '$') + 1 : function->symbol;
}

/* Moves the row on to the call that it was inlined at, or ends it. False if it has no line. */
static bool read_frame(const struct cubin *cubin, struct row *row, struct cubin_frame *frame)
{
	Dwarf_Line *line = row->line;
	int number = 0;

	if (!line || dwarf_lineno(line, &number) || number <= 0)
		return false;
	*frame = (struct cubin_frame){ function_at(cubin, row->address),
		                       dwarf_linesrc(line, NULL, NULL), .line = number };
	row->line = NULL;
#if _ELFUTILS_PREREQ(0, 186)
	row->line = dwarf_linecontext(row->table, line);
	if (row->line)
		frame->function = dwarf_linefunctionname(cubin->dwarf, line);
#endif
	return frame->function && frame->file;
}

static struct extent *extent_of(struct cubin *cubin, const struct cubin_frame *frame)
{
	uint64_t key = map_key(pool_id(&cubin->texts, frame->function),
	                       pool_id(&cubin->texts, frame->file));
	uint32_t index = map_index(&cubin->extent_index, key, &cubin->extents,
	                           (struct extent){ frame->line, frame->line });

	return &cubin->extents.items[index];
}

static void measure_functions(struct cubin *cubin)
{
	vec_each (each, &cubin->rows) {
		struct cubin_frame frame;
		struct row row = *each;
		struct extent *extent;

		if (!read_frame(cubin, &row, &frame))
			continue;
		extent = extent_of(cubin, &frame);
		*extent = (struct extent){ MIN(extent->first, frame.line),
			                   MAX(extent->last, frame.line) };
	}
}

struct cubin *cubin_open(char *bytes, size_t size)
{
	struct cubin *cubin = mem_zeroed(1, sizeof(*cubin));

	elf_version(EV_CURRENT);
	cubin->bytes = bytes;
	cubin->elf = elf_memory(bytes, size);
	read_functions(cubin);
	if (!cubin->functions.count)
		return cubin;
	relocate_lines(cubin);
	cubin->dwarf = dwarf_begin_elf(cubin->elf, DWARF_C_READ, NULL);
	if (cubin->dwarf)
		read_rows(cubin);
	measure_functions(cubin);
	return cubin;
}

void cubin_close(struct cubin *cubin)
{
	if (!cubin)
		return;
	dwarf_end(cubin->dwarf);
	elf_end(cubin->elf);
	free(cubin->bytes);
	vec_free(&cubin->functions);
	vec_free(&cubin->rows);
	vec_free(&cubin->extents);
	map_free(&cubin->addresses);
	map_free(&cubin->extent_index);
	pool_free(&cubin->texts);
	free(cubin);
}

bool cubin_has_function(struct cubin *cubin, const char *function)
{
	return function_named(cubin, function) != NULL;
}

size_t cubin_frames(struct cubin *cubin, const char *function, uint64_t offset,
                    struct cubin_frame *frames, size_t capacity)
{
	const struct function *found = function_named(cubin, function);
	const struct row *last = found && offset < found->size
	                                 ? last_at_or_below(&cubin->rows, found->address + offset)
	                                 : NULL;
	size_t count = 0;
	struct row row;

	if (!last || last->address < found->address)
		return 0;
	row = *last;
	for (; count < capacity && read_frame(cubin, &row, &frames[count]); count++) {
		frames[count].first_line = extent_of(cubin, &frames[count])->first;
		frames[count].last_line = extent_of(cubin, &frames[count])->last;
	}
	return count;
}

struct callee_search {
	size_t section;
	struct cubin_names *found;
};

static void add_callee(void *user, const GElf_Rela *entry, const struct function *target)
{
	struct callee_search *search = user;

	if (target->address >> 32 == search->section)
		return;
	vec_each (known, &search->found->all)
		if (*known == target->symbol)
			return;
	vec_push(&search->found->all, target->symbol);
}

void cubin_callees(struct cubin *cubin, const char *function, struct cubin_names *callees)
{
	const struct function *found = function_named(cubin, function);

	if (found)
		each_relocation(cubin, found->address >> 32, add_callee,
		                &(struct callee_search){ found->address >> 32, callees });
}
