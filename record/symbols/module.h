/* What the files of this folder share. */
#ifndef ACCPROF_SYMBOLS_MODULE_H
#define ACCPROF_SYMBOLS_MODULE_H

#include "record/symbols/image.h"
#include "record/symbols/symbols.h"
#include "record/symbols/units.h"

#define PLT_SECTIONS 3
#define SYMBOLS_PLT "[PLT]"

struct symbols {
	struct trace *trace;
	const char *program; /* the path of the latest executable */
	VEC(struct symbol_module *) modules;
	struct pool identities;       /* of routines */
	VEC(uint32_t) regions;        /* by identity */
	struct source_index *sources; /* for symbols_at_line; NULL until then */
};

struct symbol_module {
	struct symbols *symbols;
	struct pool *pool; /* the trace's */
	const char *path;
	struct file_identity identity;
	bool is_program;
	/* The rest is filled in when the first address is looked up. */
	bool opened, readable, hinted;
	enum region_role role;
	struct image image;
	struct units units;
	GElf_Shdr plt[PLT_SECTIONS];
};

void module_open(struct symbol_module *module);
bool module_in_plt(const struct symbol_module *module, uint64_t address);

/* Tells the user, once, why the module's rows have no source lines. */
void module_hint(struct symbol_module *module);

/* The source routine behind a function, from its DWARF entry or from its symbol alone. */
struct description {
	struct region region;
	const char *owner_symbol; /* of the function that a symbol is a body or a clone of */
	bool outlined;
};

struct description describe_node(struct symbol_module *module, struct node *node);
struct description describe_symbol(struct symbol_module *module, const struct elf_symbol *symbol);

/* The routine's region, which is added if it is new. TRACE_NONE if the entry does not tell. */
uint32_t symbols_region_of_node(struct symbol_module *module, struct node *node);

void source_index_free(struct source_index *index); /* accepts NULL */

/* gfortran's main only sets the library up and calls the program, one of whose lines it claims. */
bool describe_is_fortran_main(struct node *node);

/* The symbol that a DWARF entry stands for, or NULL. */
const char *describe_linkage_name(Dwarf_Die *die);

/* Is this the host function that nvcc makes of a kernel, which only launches it? */
bool describe_is_launch_stub(struct symbol_module *module, const char *symbol);

#endif
