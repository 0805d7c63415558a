/* The routines and variables that a source file declares. Texts live in the finder's pool. */
#ifndef ACCPROF_LOOPS_DECLARATIONS_H
#define ACCPROF_LOOPS_DECLARATIONS_H

#include "formats/base/directive_text.h"
#include "report/analysis/loops/loops.h"

struct declaration {
	const char *name;   /* NULL if none was found */
	const char *type;   /* in Fortran: "real(8)", or "" */
	const char *bounds; /* "(n,:)" or "[3]"; "" for a scalar */
	const char *value;  /* the initial one, or "" */
	bool is_pointer;    /* or a reference of C++ */
	bool is_contiguous; /* by that attribute, or because it is allocatable */
	bool is_constant;
	bool is_static; /* it outlasts a call */
};

/* What one statement of a file says of one variable. */
struct declared {
	struct declaration declaration;
	const struct definition *scope; /* or NULL */
	uint32_t statement;
	uint32_t previous; /* of that name, or MAP_ABSENT */
};

struct declarations {
	VEC(struct declaration) all;
};

/* Appends what the statement declares. False if it is no declaration. */
bool read_declarations(struct pool *texts, const char *statement, bool is_fortran,
                       struct declarations *found);

/* Of the variable as that statement sees it, as far as its own file tells. */
struct declaration declaration_of(struct pool *texts, const struct loops *file,
                                  const struct statement *user, const char *name);

/* The routine that has the statement, or NULL. */
const struct definition *definition_around(const struct loops *file,
                                           const struct statement *statement);

struct callee {
	const struct loops *file;
	const struct definition *definition; /* NULL if its source is not known */
	bool has_run;                        /* the profile has a routine of that name */
};

/* Looks in the caller's file, and then in those of the profile's routines. */
struct callee callee_named(struct loop_finder *finder, const struct loops *file, const char *name);

/* The callee's dummy arguments in order. Those of Fortran have only their names. */
struct declarations dummies_of(struct pool *texts, const struct callee *callee);

/* The place among them of the argument at `position`, whose keyword is stepped over. */
size_t dummy_for(const struct declarations *dummies, size_t position, const char **argument);

/* After the variable at the start, with its subscripts and components, and any blanks. */
const char *after_designator(const char *text, bool is_fortran);

/* Whether the statement starts with a variable and '='. */
bool is_fortran_assignment(const char *statement);

#endif
