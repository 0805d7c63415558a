/* The DWARF expressions that compilers write into unwind tables. Signal-safe. */
#ifndef ACCPROF_AGENT_EXPRESSION_H
#define ACCPROF_AGENT_EXPRESSION_H

#include "record/agent/unwind/cursor.h"

/* In place of a register's number. */
enum { BASE_NONE = -1, BASE_CFA = -2 };

/* A register's value plus a constant, or the word that is stored at that address. */
struct sum {
	int64_t base, offset;
	bool is_stored;
};

/* False if the result has no such form. The expression starts with the CFA on its stack. */
bool expression_reduce(struct cursor expression, struct sum *result);

#endif
