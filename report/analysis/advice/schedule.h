/* How a compute construct shares its loops out, and how that meets its arrays, by its source. */
#ifndef ACCPROF_ADVICE_SCHEDULE_H
#define ACCPROF_ADVICE_SCHEDULE_H

#include "report/analysis/loops/loops.h"

struct construct {
	const struct loops *file;
	const struct statement
		*items; /* from its directive on; NULL if the source does not show it */
	size_t count;
	bool is_fortran, is_from_gcc;
	bool is_literal;  /* the compiler shares out only loops that have a directive */
	bool is_in_doubt; /* the preprocessor chooses or hides some loops or directives */
};

/* The construct whose directive covers the site's line. */
struct construct construct_at(struct loop_finder *finder, const struct site *site);

/* NULL if none of its statements covers the line. */
const struct statement *construct_statement(const struct construct *construct, uint32_t line);

/* What stands in brackets after the first such clause of its directives, or NULL. Free it. */
char *construct_clause(const struct construct *construct, const char *clause);

/*
 * The text of its directive less those clauses, of which blanks separate several. NULL unless it is
 * a parallel loop with no other directive in it. Free it.
 */
char *construct_without(const struct construct *construct, const char *clauses);

/* Whether any such clause names the variable. */
bool construct_names(const struct construct *construct, const char *clause, const char *variable);

enum lanes {
	LANES_UNKNOWN,
	LANES_IDLE,   /* every loop around the statement is given to gangs or workers, or is seq */
	LANES_SHARED, /* neighbouring lanes run neighbouring iterations of a loop */
};

/* `loop` gets that loop, or for idle lanes the innermost one. */
enum lanes lanes_of(const struct construct *construct, const struct statement *statement,
                    const struct loop **loop);

/* Whether all iterations of the loop assign to the same place. */
bool sums_over(const struct statement *statement, const struct loop *loop);

/* An element of an array whose neighbours in memory do not go to neighbouring lanes. */
struct stride {
	const char *reference; /* in the statement's text */
	size_t length;
	const struct loop *better; /* the loop that runs along memory */
};

/* False unless more of the statement's references would gain by another vector loop than lose. */
bool find_stride(const struct construct *construct, const struct statement *statement,
                 const struct loop *vector, struct stride *stride);

#endif
