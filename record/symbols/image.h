/* One ELF file with its separate debug file, if any: sections, code and symbols. */
#ifndef ACCPROF_SYMBOLS_IMAGE_H
#define ACCPROF_SYMBOLS_IMAGE_H

#include <elfutils/libdw.h>
#include <stdbool.h>

#include "formats/base/error.h"
#include "formats/base/pool.h"
#include "record/symbols/elf_file.h"
#include "record/symbols/symbols.h"

struct elf_symbol {
	uint64_t address, size;
	const char *name;
	const char *file; /* the source of a local symbol; "" for a global one */
	uint32_t region;  /* for the owner of the image to remember */
	bool global, outlined, resolved;
	bool has_one_line; /* GCC gives all code of a folded routine the line of its heading */
};

struct symbol_table {
	VEC(struct elf_symbol) symbols; /* by address; of aliases, the best known comes last */
	bool loaded;
};

/* A slot that the loader fills with a function's address. */
struct import {
	uint64_t slot;
	const char *name;
};

struct image {
	struct elf_file file, debug_file;
	bool stripped; /* only exported symbols are left; known once functions were looked up */
	struct symbol_table functions, variables;
	struct map by_name;         /* hash of file and name -> function; built on first use */
	VEC(struct import) imports; /* by slot; read on first use */
};

/*
 * Fails if the file cannot be read or is not the wanted one, and no debug file with the wanted id
 * stands in for it. The error then completes a sentence that starts with the file's name.
 */
int image_open(struct image *image, const char *path, const struct file_identity *wanted,
               struct error *error);
void image_close(struct image *image);

/* The section's header and, if `bytes` is not NULL, its contents. False if there is none. */
bool image_section(const struct image *image, const char *name, GElf_Shdr *header,
                   const uint8_t **bytes);

/* NULL unless all of the bytes are code. */
const uint8_t *image_code(const struct image *image, uint64_t address, uint64_t size);

/* The symbol whose address the loader puts there, or NULL. */
const char *image_import_at(struct image *image, uint64_t slot);

/* Whether it imports or exports a symbol that matches one of the patterns of name_matches(). */
bool image_links_to(const struct image *image, const char *patterns);

struct elf_symbol *image_function_at(struct image *image, uint64_t address);
const struct elf_symbol *image_variable_at(struct image *image, uint64_t address);

/* `file` is "" for a global function, or NULL for the first of that name. */
struct elf_symbol *image_function_named(struct image *image, const char *file, const char *name);

#endif
