/* Reads the data clauses of an OpenACC or OpenMP directive, and the arguments of a call. */
#ifndef ACCPROF_BASE_DIRECTIVE_TEXT_H
#define ACCPROF_BASE_DIRECTIVE_TEXT_H

#include <stdbool.h>

#include "formats/base/pool.h"

/* A sum of these is the way that a clause copies its items. */
enum { ITEM_TO_DEVICE = 1, ITEM_TO_HOST = 2 };

struct clause_item {
	const char *text; /* without blanks: "g%depth(1:n)" */
	unsigned copies;
	enum { ITEM_MAPPED, ITEM_REDUCED, ITEM_PRIVATE } use;
};

struct clause_items {
	VEC(struct clause_item) all;
};

/*
 * Appends the items of the clauses that copy or allocate, of reductions and of firstprivate, in the
 * order of the text, which starts after "acc" or "omp". False if a mapper or an iterator may add to
 * them.
 */
bool directive_items(struct pool *pool, const char *text, struct clause_items *items);

/* The item without its section: "g%depth". */
const char *item_name(struct pool *pool, const char *item);

/* After the bracket that closes the one at the start, or at the end of the text. */
const char *after_brackets(const char *text);

/* After the word, the brackets or the one character at the start. */
const char *next_token(const char *text);

/* What follows the clause's name, or NULL. Arguments are passed over. */
const char *find_clause(const char *directive, const char *clause);

const char *without_blanks(struct pool *pool, const char *text, const char *end);

struct text_list {
	VEC(const char *) all;
};

/* What the commas separate inside the brackets at the start, without blanks. Free the vector. */
struct text_list bracketed_list(struct pool *pool, const char *text);

/* The arguments where the statement has that name before a bracket, if it has so just once. */
struct text_list arguments_of(struct pool *pool, const char *statement, const char *name);

/* Whether the text is a variable, perhaps with subscripts and components, and no expression. */
bool is_designator(const char *text);

#endif
