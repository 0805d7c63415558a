/*
 * Calls and jumps to named functions, read from the code of any supported processor. DWARF lists
 * calls only in optimised code, and none in the wrappers that stand for folded routines.
 */
#ifndef ACCPROF_SYMBOLS_BRANCHES_H
#define ACCPROF_SYMBOLS_BRANCHES_H

#include "record/symbols/image.h"

struct branch {
	uint64_t next; /* the address after the instruction */
	const char *symbol;
	const struct elf_symbol *function; /* NULL if it is in another module */
	bool returns;
};

struct branches {
	VEC(struct branch) all;
};

/* Appends those in the code from `low` up to `high`. */
void branches_find(struct image *image, uint64_t low, uint64_t high, struct branches *found);

/* The first instruction from there on that neither takes arguments off the stack nor only jumps. */
uint64_t branches_resume_at(const struct image *image, uint64_t address);

/* The first function that takes the address of the one at `target`, or calls it. Or NULL. */
const struct elf_symbol *branches_find_user(struct image *image, uint64_t target);

#endif
