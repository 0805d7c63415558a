/* The statements of a module's source files, which settle what its debug information gets wrong. */
#ifndef ACCPROF_SYMBOLS_SOURCES_H
#define ACCPROF_SYMBOLS_SOURCES_H

#include <time.h>

#include "formats/base/fortran_text.h"
#include "record/symbols/positions.h"

/* In C and C++ it is a line, with those that a backslash joins to it. */
struct statement {
	uint64_t first, last;
	const char *text;
	bool is_directive;
};

/* Empty unless the file is at hand, and no newer than the code that was made of it. */
struct source_code {
	VEC(struct statement) statements;
};

/* Set `built` and zero the rest. */
struct sources {
	struct timespec built;
	struct pool texts;
	VEC(struct source_code *) files;
	struct map by_path;
};

void sources_free(struct sources *sources);

/* For a file that the unit was compiled from. With LTO, its language need not be the unit's. */
const struct source_code *source_code_of(struct sources *sources, const struct unit *unit,
                                         enum language language, const char *file);

/* Returns how many statements have a part of the line, and the first of them. */
size_t statements_at(const struct source_code *code, uint32_t line, const struct statement **first);

/* Whether the lines from `first` to `last` recur from `other` on, but for their names and numbers.
 */
bool code_looks_alike(const struct source_code *code, uint32_t first, uint32_t last,
                      uint32_t other);

/* Compilers give a continued directive its last line, or one between. Other lines stay. */
uint32_t line_of_directive(struct sources *sources, const struct unit *unit, enum language language,
                           struct position where);

#endif
