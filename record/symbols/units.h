/*
 * An index of a module's DWARF. A compilation unit is read when an address first falls in it.
 * libdw's own look-ups will not do: they need .debug_aranges, which clang omits, and they miss
 * functions that lie outside their parent's range, as Fortran's and all outlined ones do.
 */
#ifndef ACCPROF_SYMBOLS_UNITS_H
#define ACCPROF_SYMBOLS_UNITS_H

#include <elfutils/libdw.h>
#include <stdbool.h>

#include "formats/model/trace.h"

/* A function, an inlined copy of one, or something that names one: a module, namespace or class. */
struct node {
	uint64_t offset;
	Dwarf_Die die;
	struct unit *unit;
	uint32_t parent; /* in the same unit, or TRACE_NONE */
	int tag;
	uint32_t region; /* for the owner of the index to remember */
	bool outlined, resolved, calls_checked;
};

/* Addresses that belong to a node or a unit. Spans may nest. */
struct span {
	uint64_t low, high;
	uint32_t owner;
	uint32_t enclosing; /* a span, or TRACE_NONE */
};

struct spans {
	VEC(struct span) all; /* by low address, outer first */
};

struct call_site {
	uint64_t address; /* the last byte of the instruction, or any byte for a tail call */
	Dwarf_Die die;
	uint32_t function; /* the physical one */
};

struct unit {
	Dwarf_Die die, skeleton; /* the same, unless the unit is split off in a .dwo file */
	const char *directory;
	const char *producer; /* the compiler, and with GCC its options; never NULL */
	enum language language;
	bool indexed, lacks_split_file, knows_codeless;
	VEC(struct node) nodes; /* by offset */
	struct spans spans;
	VEC(struct call_site) calls, tail_calls; /* by address */
	struct map inlined_origins;              /* a set, filled when first needed */
	VEC(struct node *) codeless;             /* routines that may have been folded; likewise */
};

struct units {
	Dwarf *dwarf;
	struct pool *pool;
	VEC(struct unit *) all;
	struct spans spans;
	struct map by_handle; /* libdw's Dwarf_CU -> unit */
	struct map paths;     /* libdw's file name -> id in the pool */
};

struct node_list {
	VEC(struct node *) all;
};

/* `dwarf` may be NULL. */
void units_open(struct units *units, Dwarf *dwarf, struct pool *pool);
void units_close(struct units *units);

struct unit *unit_at(struct units *units, uint64_t address);
struct unit *unit_of(struct units *units, Dwarf_CU *handle);

/* The innermost function or inlined copy that holds the address, or NULL. */
struct node *node_at(struct unit *unit, uint64_t address);
struct node *node_of(struct units *units, Dwarf_Die *die);
struct node *node_parent(const struct node *node);

/* All functions whose entries claim the address, in any unit. The caller frees the list. */
struct node_list functions_at(struct units *units, uint64_t address);

/* The entry that the node is a copy of, or that the site calls. False if there is none. */
bool node_origin(struct node *node, Dwarf_Die *origin);
bool call_site_origin(struct call_site *site, Dwarf_Die *origin);

/* The name of the first .dwo file that cannot be read, or "". */
const char *units_missing_split_file(struct units *units);

/* The function whose code holds this inlined copy, or the node itself. */
struct node *node_physical(struct node *node);

#endif
