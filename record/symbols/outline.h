/* The executable statements of one Fortran routine, and how its constructs nest. */
#ifndef ACCPROF_SYMBOLS_OUTLINE_H
#define ACCPROF_SYMBOLS_OUTLINE_H

#include "record/symbols/sources.h"

enum step_kind {
	STEP_PLAIN,
	STEP_OPENS,   /* the routine's heading, IF ... THEN, DO, SELECT, BLOCK... */
	STEP_DIVIDES, /* ELSE, CASE... */
	STEP_CLOSES,
};

struct step {
	const struct statement *statement;
	const char *callee; /* where a CALL statement has the routine's name, or NULL */
	enum step_kind kind;
	uint32_t construct; /* the step that opens the innermost one, which may be this step */
	/* The rest is of a step that opens. */
	uint32_t closer, outer; /* steps; the routine is its own outer construct */
	unsigned long end_label;
	bool is_loop;
};

/* The first step is the heading, and the last is END or CONTAINS. Empty without the source. */
struct outline {
	VEC(struct step) steps;
};

struct outline outline_read(const struct source_code *code, uint32_t heading_line);

/*
 * The name by which the routine calls a procedure. That of a generic or type-bound one is mostly a
 * part of the specific name, as "swap" is of "swap_real". Interned, and in lower case.
 */
const char *outline_name_for(const struct outline *outline, struct pool *pool, const char *name);

/* The last step that has a part of the line, or TRACE_NONE. */
uint32_t outline_step_at(const struct outline *outline, uint32_t line);

#endif
