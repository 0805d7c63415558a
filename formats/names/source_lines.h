/* What a file's name, its age and a line's text say about source code. */
#ifndef ACCPROF_NAMES_SOURCE_LINES_H
#define ACCPROF_NAMES_SOURCE_LINES_H

#include <stdbool.h>
#include <time.h>

enum { SOURCE_BYTES_MAX = 64 << 20 }; /* larger files are not read */

bool path_is_fortran(const char *path);

/* Whether a source file was written after its binary. False if the binary's time says nothing. */
bool source_is_newer(struct timespec edited, struct timespec built);

/* False for a blank line, a plain comment or NULL. A directive counts as code. */
bool line_holds_code(const char *line, bool is_fortran);

#endif
