/*
 * Pairs the calls in a Fortran routine's code with the statements of its source. gfortran
 * gives no line to a call that has an INTENT(OUT) argument or a text as its result, so it gets one
 * from the construct around it: that of its first or last statement.
 */
#ifndef ACCPROF_SYMBOLS_CALL_MATCHING_H
#define ACCPROF_SYMBOLS_CALL_MATCHING_H

#include "record/symbols/outline.h"

struct compiled_call {
	uint64_t key;       /* for the caller to remember */
	const char *callee; /* interned, as a CALL statement would have it; "" if unknown */
	uint32_t line;      /* the compiler's */
	uint32_t next_line; /* of the code that runs after it, or 0 */
	bool is_written;    /* the callee is none that the compiler calls by itself */
	bool is_inlined;
	bool is_subroutine; /* false also if that is not known */
	uint32_t true_line; /* the result, or 0 */
};

/* In the order of their addresses. */
struct compiled_calls {
	VEC(struct compiled_call) all;
	bool is_optimised; /* if not, that is also the order of the source */
};

void calls_match(struct compiled_calls *calls, const struct outline *outline);

#endif
