/* What a file's name and a line's text say about source code. */
#ifndef ACCPROF_NAMES_SOURCE_LINES_H
#define ACCPROF_NAMES_SOURCE_LINES_H

#include <stdbool.h>

bool path_is_fortran(const char *path);

/* False for a blank line, a plain comment or NULL. A directive counts as code. */
bool line_holds_code(const char *line, bool is_fortran);

#endif
