/* What Fortran's expressions on whole arrays and sections mean for memory. Texts have no blanks. */
#ifndef ACCPROF_LOOPS_ARRAY_SYNTAX_H
#define ACCPROF_LOOPS_ARRAY_SYNTAX_H

#include "report/analysis/loops/declarations.h"

#define INQUIRIES "size lbound ubound shape allocated associated present kind len sizeof"

/* Where an expression stands, which says what its names are. */
struct spot {
	struct pool *texts;
	const struct loops *file;
	const struct statement *statement;
};

/* Whether the text has any of the names, of which blanks separate several, before a bracket. */
bool calls_one_of(const char *text, const char *names);

/* Whether the text starts with a call of a mathematical function of Fortran or C. */
bool is_elemental(struct pool *texts, const char *name);

bool is_array_valued(const struct spot *spot, const char *expression);

/* Why an actual argument may have to be copied, from the least sure reason to the surest. */
enum layout {
	LAYOUT_CONTIGUOUS, /* or a scalar */
	LAYOUT_UNKNOWN,    /* an array of assumed shape, or a pointer */
	LAYOUT_PARTIAL,    /* a section that may leave out part of each column */
	LAYOUT_STRIDED,
	LAYOUT_EXPRESSION, /* also a section by a vector of subscripts */
};

enum layout layout_of(const struct spot *spot, const char *argument);

/* The statement after its label and any "if (...)", with its blanks. */
const char *action_of(const struct statement *statement);

/* Whether it loops over an array without a DO; in C, by memcpy and the like. */
bool is_array_statement(const struct spot *spot);

/* Whether the statement names the variable of the innermost loop around it. */
bool uses_loop_variable(const struct spot *spot);

/* For a name before a bracket, in an assignment to a scalar. */
bool may_be_external_function(const struct spot *spot, const char *name);

/* The clause for "s = sum(a)" and the like as a loop, or NULL. */
const char *array_reduction(const struct spot *spot);

/* The array that it both assigns to and reads elsewhere, as in "a = a(n:1:-1)"; or NULL. */
const char *overlapping_array(const struct spot *spot);

#endif
