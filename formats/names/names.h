/* What a linker symbol says about its source routine, for the compilers whose rules are known. */
#ifndef ACCPROF_NAMES_NAMES_H
#define ACCPROF_NAMES_NAMES_H

#include "formats/model/trace.h"

/* Texts are in the pool that was passed in, and never NULL. */
struct source_name {
	const char *name, *scope;
	const char *symbol; /* equal for all clones, parts and instantiations of the routine */
	const char *owner_symbol; /* the symbol less what marks a body or a clone */
	enum language language;
	bool outlined;
};

/* The name is "" for an outlined body whose symbol does not tell its owner. */
struct source_name name_decode(struct pool *pool, const char *symbol);

/* For runtime libraries, whose symbols are known as they are spelt: only C++ is decoded. */
struct source_name name_decode_plain(struct pool *pool, const char *symbol);

/* Does a function with this name, from a symbol or from DWARF, hold part of another's code? */
bool name_is_outlined(const char *name);

/* "scope::name", or the name alone. */
const char *name_qualified(struct pool *pool, const char *scope, const char *name);

const char *name_lower_case(struct pool *pool, const char *name);

/* A kernel's name for people. */
const char *name_of_kernel(struct pool *pool, const char *symbol);

#define CXX_LAMBDA "lambda"

/* With template arguments but no parameters; NULL if not mangled. The caller frees it. */
char *cxx_demangle(const char *symbol);

/* Leaves `out` alone if the symbol is not mangled. */
void cxx_decode(struct pool *pool, const char *symbol, struct source_name *out);

/* One unqualified name, as DWARF gives it: "operator<< <int>" becomes "operator<<". */
const char *cxx_bare_name(struct pool *pool, const char *name);

#endif
