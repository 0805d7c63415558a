/*
 * Routines with equal code, which GCC at -O2 and linkers with --icf fold into one function. The
 * others are then left as aliases, as wrappers, or as debug entries without code.
 */
#ifndef ACCPROF_SYMBOLS_FOLDS_H
#define ACCPROF_SYMBOLS_FOLDS_H

#include "record/symbols/module.h"

enum twin_kind {
	TWIN_ALIAS,   /* its address is the function's */
	TWIN_WRAPPER, /* it only passes the call on; its own unit calls the function instead */
	TWIN_COPY,    /* it has the code again, but its own unit calls the function instead */
	TWIN_LIKELY,  /* it has no code and as many arguments: only the source can tell */
};

struct twin {
	uint32_t region;
	enum twin_kind kind;
	bool looks_alike;                /* its source has the same shape */
	const char *name;                /* as a call site has it */
	const struct elf_symbol *symbol; /* or NULL */
	struct node *node;               /* or NULL */
};

/* The routines that one function may stand for. The first is the one that its entry describes. */
struct fold {
	VEC(struct twin) twins;
};

/* For the function at the address. NULL if it is one routine's alone. */
const struct fold *fold_at(struct symbol_module *module, uint64_t address);
/* Likewise for an inlined copy. */
const struct fold *fold_of_copy(struct symbol_module *module, struct node *copy);

/* The function that a wrapper at the address passes its calls to; else the address itself. */
uint64_t fold_unwrap(struct symbol_module *module, uint64_t address);

/*
 * Puts the routine that was called in the place of the function that ran. `name` is the symbol that
 * the call site has, or NULL.
 */
void unfold_function(struct symbol_module *module, uint64_t address, const struct symbol_call *call,
                     const char *name, struct symbol_frame *frame);
void unfold_copy(struct symbol_module *module, struct node *copy, const struct symbol_frame *caller,
                 struct symbol_frame *frame);

#endif
