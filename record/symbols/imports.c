/* What an image asks of the loader. */
#include "formats/base/order.h"
#include "formats/base/search.h"
#include "formats/names/classes.h"
#include "record/symbols/image.h"

struct dynamic_symbols {
	Elf *elf;
	Elf_Data *data;
	size_t names;
};

static struct dynamic_symbols dynamic_symbols(const struct image *image)
{
	GElf_Shdr header = { 0 };
	Elf_Scn *section = elf_find_section(image->file.elf, ".dynsym", &header);

	return (struct dynamic_symbols){ image->file.elf,
		                         section ? elf_getdata(section, NULL) : NULL,
		                         header.sh_link };
}

/* NULL beyond the last. */
static const char *symbol_name(const struct dynamic_symbols *symbols, int index)
{
	GElf_Sym symbol;

	if (!symbols->data || !gelf_getsym(symbols->data, index, &symbol))
		return NULL;
	return elf_strptr(symbols->elf, symbols->names, symbol.st_name) ?: "";
}

bool image_links_to(const struct image *image, const char *patterns)
{
	struct dynamic_symbols symbols = dynamic_symbols(image);
	const char *name;

	for (int i = 0; (name = symbol_name(&symbols, i)); i++)
		if (name_matches(patterns, name))
			return true;
	return false;
}

static void read_relocations(struct image *image, const char *section_name)
{
	struct dynamic_symbols symbols = dynamic_symbols(image);
	GElf_Shdr header;
	Elf_Scn *section = elf_find_section(image->file.elf, section_name, &header);
	Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
	GElf_Rela relocation;

	for (int i = 0; data && gelf_getrela(data, i, &relocation); i++) {
		const char *name = symbol_name(&symbols, GELF_R_SYM(relocation.r_info));

		if (name && *name)
			vec_push(&image->imports, (struct import){ relocation.r_offset, name });
	}
}

static int compare_imports(const void *left, const void *right)
{
	const struct import *a = left, *b = right;

	return ORDER(a->slot, b->slot);
}

const char *image_import_at(struct image *image, uint64_t slot)
{
	const struct import *found;

	if (!image->imports.count) {
		vec_push(&image->imports, (struct import){ 0, NULL });
		read_relocations(image, ".rela.plt");
		read_relocations(image, ".rela.dyn");
		vec_sort(&image->imports, compare_imports);
	}
	found = last_at_or_below(&image->imports, slot);
	return found && found->slot == slot ? found->name : NULL;
}
