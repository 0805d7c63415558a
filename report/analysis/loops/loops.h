/* The loops and statements of a routine, read from its source. A trace knows only lines. */
#ifndef ACCPROF_LOOPS_LOOPS_H
#define ACCPROF_LOOPS_LOOPS_H

#include "formats/base/fortran_text.h"
#include "report/analysis/profile/profile.h"

struct loop {
	uint32_t first, last;
	uint32_t parent;       /* or TRACE_NONE */
	const char *variable;  /* or "" */
	const char *directive; /* the directive just before it, or "" */
	uint32_t head;         /* the first line of the directives before it, of either model */
	uint32_t begin, end;   /* its statements, of which the first is its header */
};

/* Its text has no comments or line breaks, and in Fortran no capitals. */
struct statement {
	uint32_t first, last;
	uint32_t loop;   /* the innermost one that it is in or begins, or TRACE_NONE */
	uint32_t branch; /* the line of the innermost #if around it, or 0 */
	uint32_t depth;  /* of C's braces */
	const char *text;
	bool is_directive; /* the text then starts after "acc" or "omp" */
	bool is_openmp;
};

/* A subprogram or function. */
struct definition {
	const char *name;
	const char *dummies; /* at the bracket after its name, or "" */
	uint32_t begin, end; /* its statements, from its header up to any CONTAINS */
};

struct loops {
	bool is_openmp; /* whose directives are among the statements */
	bool is_fortran;
	bool known;           /* the source was found, unchanged */
	VEC(struct loop) all; /* of the whole file; outer ones before those they hold */
	VEC(struct statement) statements;
	VEC(struct statement) directives; /* of both models */
	VEC(struct definition) definitions;
	VEC(struct declared) variables;
	struct map definition_named, variable_named; /* by the name's id: the first, the last */
	bool has_implicit_none;
};

/* Set `profile` and zero the rest. */
struct loop_finder {
	const struct profile *profile;
	struct pool files, texts;
	VEC(struct loops *) by_file;
	VEC(const struct loops *) by_routine;
	struct map routine_named; /* by the name's id in `texts` */
};

/* Those of the routine's file, or of one that it includes. They last as long as the finder. */
const struct loops *loops_in(struct loop_finder *finder, uint32_t routine, const char *file);
const struct loops *loops_near(struct loop_finder *finder, uint32_t routine);
void loop_finder_free(struct loop_finder *finder);

/* The innermost loop that has the line, or whose directive has. Or TRACE_NONE. */
uint32_t loop_around(const struct loops *file, uint32_t line);

/* The last statement on the line that is no directive, or NULL. */
const struct statement *statement_on(const struct loops *file, uint32_t line);

/* Whether the directive has any of the words, of which blanks separate several. */
bool has_clause(const char *directive, const char *words);

/* Whether a statement with that keyword ends an "if" or a "select" of Fortran. */
bool closes_branches(const char *word);

/* Whether they are in different branches of one "if" or "select". */
bool lines_exclude_each_other(const struct loops *file, uint32_t a, uint32_t b);

/* Whether the line depends on an "if" or a "select" that stands after the line `from`. */
bool line_is_conditional(const struct loops *file, uint32_t from, uint32_t line);

/* For the finder: fill `file` from its text. */
struct source_text;
void scan_loops(struct loops *file, const struct source_text *text, bool is_fixed_form,
                struct pool *texts);
void find_definitions(struct loops *file, struct pool *texts);
void find_variables(struct loops *file, struct pool *texts);

static inline bool loop_holds(const struct loop *loop, uint32_t line)
{
	return loop->first <= line && line <= loop->last;
}

#endif
