/* Writes a directive with its clauses, in lines that the compiler takes. */
#ifndef ACCPROF_ADVICE_CLAUSES_H
#define ACCPROF_ADVICE_CLAUSES_H

#include <stdbool.h>
#include <stdint.h>

#include "formats/base/vec.h"

/* One variable of a clause. */
struct clause {
	const char *start; /* such as "private(" or "reduction(+:" */
	const char *variable;
	bool is_work_array; /* a private one, by the loop's text alone */
};

struct clauses {
	VEC(struct clause) all;
};

struct advisor;

/* `line` is the directive so far. Neighbours with the same start share one clause. */
const char *phrase_clauses(struct advisor *advisor, uint32_t routine, const char *line,
                           const struct clauses *clauses);

#endif
