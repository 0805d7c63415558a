/* An open ELF file, and the ways to the files that hold its debug information. */
#ifndef ACCPROF_SYMBOLS_ELF_FILE_H
#define ACCPROF_SYMBOLS_ELF_FILE_H

#include <gelf.h>
#include <stdbool.h>

struct elf_file {
	int descriptor;
	Elf *elf; /* NULL if not open */
	char *path;
};

/* Returns 0 or an errno. */
int elf_file_open(struct elf_file *file, const char *path);
void elf_file_close(struct elf_file *file);

/* Each leaves the file closed if this machine has none that fits. */
void elf_file_open_by_build_id(struct elf_file *file, const uint8_t *id, size_t size);
void elf_file_open_by_debug_link(struct elf_file *file, const struct elf_file *program,
                                 const uint8_t *id, size_t size);
/* For a file that `from` refers to by name and, unless the size is 0, by build id. */
bool elf_file_open_linked(struct elf_file *file, const struct elf_file *from, const char *name,
                          const uint8_t *id, size_t size);

/* Both accept NULL. */
Elf_Scn *elf_find_section(Elf *elf, const char *name, GElf_Shdr *header);
bool elf_has_dwarf(Elf *elf);

bool elf_has_build_id(Elf *elf, const uint8_t *id, size_t size);

#endif
