/* The source lines that the compiler made code from, whether or not a sample fell on them. */
#ifndef ACCPROF_SYMBOLS_CODE_LINES_H
#define ACCPROF_SYMBOLS_CODE_LINES_H

#include "record/symbols/symbols.h"

/* `path` is spelt as in the trace's regions, and lives in its pool. A line may come many times. */
typedef void code_line_visitor(void *user, const char *path, uint32_t line);

/* Visits the lines of the compilation units in which addresses were looked up. */
void symbols_each_code_line(struct symbols *symbols, code_line_visitor *visit, void *user);

#endif
