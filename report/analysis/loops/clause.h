/* The clauses that a directive needs. */
#ifndef ACCPROF_LOOPS_CLAUSE_H
#define ACCPROF_LOOPS_CLAUSE_H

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

#endif
