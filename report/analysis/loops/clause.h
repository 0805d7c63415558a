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
	bool is_work_array;     /* a private one, by the loop's text alone */
	bool is_given;          /* by a directive of the source */
	const char *stands_for; /* what no clause can take, if the variable is yet to be declared */
};

struct clauses {
	VEC(struct clause) all;
};

#endif
