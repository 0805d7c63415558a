/* One ELF file with its separate debug file, if any: sections, symbol tables and DWARF. */
#ifndef ACCPROF_SYMBOLS_IMAGE_H
#define ACCPROF_SYMBOLS_IMAGE_H

#include <elfutils/libdw.h>
#include <gelf.h>
#include <stdbool.h>

#include "formats/base/error.h"
#include "formats/base/pool.h"
#include "record/symbols/symbols.h"

struct elf_file {
	int descriptor;
	Elf *elf; /* NULL if not open */
};

struct elf_symbol {
	uint64_t address, size;
	const char *name;
	const char *file; /* the source of a local symbol; "" for a global one */
	uint32_t region;  /* for the owner of the image to remember */
	bool global, outlined, resolved;
};

struct symbol_table {
	VEC(struct elf_symbol) symbols; /* by address; of aliases, the best known comes last */
	bool loaded;
};

struct image {
	struct elf_file file, debug_file;
	bool stripped; /* only exported symbols are left; known once functions were looked up */
	struct symbol_table functions, variables;
	struct map by_name; /* hash of file and name -> function; built on first use */
};

/*
 * Fails if the file cannot be read or is not the wanted one, and no debug file with the wanted id
 * stands in for it. The error then completes a sentence that starts with the file's name.
 */
int image_open(struct image *image, const char *path, const struct file_identity *wanted,
               struct error *error);
void image_close(struct image *image);

/* NULL if there is none. The caller ends it before closing the image. */
Dwarf *image_dwarf(const struct image *image);

/* The section's header and, if `bytes` is not NULL, its contents. False if there is none. */
bool image_section(const struct image *image, const char *name, GElf_Shdr *header,
                   const uint8_t **bytes);

struct elf_symbol *image_function_at(struct image *image, uint64_t address);
const struct elf_symbol *image_variable_at(struct image *image, uint64_t address);

/* `file` is "" for a global function, or NULL for the first of that name. */
struct elf_symbol *image_function_named(struct image *image, const char *file, const char *name);

#endif
