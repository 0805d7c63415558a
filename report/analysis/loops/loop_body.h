/*
 * What one iteration of a loop reads and writes. Callees whose source is known are read as if they
 * stood in the loop, with their arguments in place of their dummies. Texts have no blanks, and
 * equal names have one address.
 */
#ifndef ACCPROF_LOOPS_LOOP_BODY_H
#define ACCPROF_LOOPS_LOOP_BODY_H

#include "report/analysis/loops/declarations.h"

enum name_flag {
	NAME_ASSIGNED = 1 << 0, /* a scalar that the body sets */
	NAME_VARIES = 1 << 1,   /* with the loop's variable */
	NAME_INDIRECT = 1 << 2, /* and through a table, so that two iterations may get one value */
	NAME_COUNTER = 1 << 3,  /* it follows the variable of an inner loop */
	NAME_LOOP = 1 << 4,     /* it is that variable */
	NAME_LOCAL = 1 << 5,    /* declared in the body or in a callee */
	NAME_ARRAY = 1 << 6,    /* though it may stand without subscripts */
	NAME_POINTER = 1 << 7,  /* and what is assigned is its target */
};

/* More statements are no plain computation. Of a loop without a variable, no more are read. */
enum { MOST_PLAIN_STATEMENTS = 500 };

struct access {
	const char *name;       /* with its components: "g%u" */
	const char *subscripts; /* of them all: "(i,j)", or "" */
	const char *text;       /* as it stands */
	const char *reduction;  /* the operator, if it is part of one; else NULL */
	const void *inner_loop; /* that it is in, or NULL */
	bool writes, is_conditional;
	bool is_update; /* one assignment reads and writes it */
};

struct loop_body {
	struct loop_finder *finder;
	const char *variable;
	VEC(struct access) accesses; /* in the order of the text; locals are left out */
	struct map flags;            /* by the name's id */
	struct map values; /* from the id of a scalar to that of what it was last set to */
	size_t variable_uses;
	bool has_inner_loop;
	bool is_over_elements; /* the variable is an element, or points to one */
	/* Each NULL, or words that follow "it". No directive can vouch against the first. */
	const char *ban, *obstacle;
	const char *unread_callee; /* a subroutine whose source is not known, or NULL */
	VEC(const char *) callees; /* the others, perhaps several times */
	size_t statements_read;
};

/* `variable` is the loop's. */
struct loop_body loop_body_read(struct loop_finder *finder, const struct loops *file,
                                const struct loop *loop, const char *variable,
                                bool is_over_elements);
void loop_body_free(struct loop_body *body);

/* The sum of the flags of the names in the text. */
unsigned flags_in(const struct loop_body *body, const char *text);

/* The sign after the first term of a sum, or the end of the text. */
const char *end_of_term(const char *text);

bool is_input_output(const char *statement, bool is_fortran);

#endif
