/* What branches.h needs of each processor. A file is read by its own, whichever machine reads it.
 */
#ifndef ACCPROF_SYMBOLS_INSTRUCTION_SET_H
#define ACCPROF_SYMBOLS_INSTRUCTION_SET_H

#include "record/symbols/branches.h"

struct instruction_set {
	int machine; /* as in an ELF header */
	void (*find)(struct image *image, uint64_t low, uint64_t high, struct branches *found);
	uint64_t (*resume_at)(const struct image *image, uint64_t address);
	const struct elf_symbol *(*find_user)(struct image *image, uint64_t target);
};

extern const struct instruction_set x86_64_instructions, aarch64_instructions;

#endif
