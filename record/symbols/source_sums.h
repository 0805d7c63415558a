/* The MD5 of each source file as the compiler read it. clang gives them with DWARF 5; GCC does not.
 */
#ifndef ACCPROF_SYMBOLS_SOURCE_SUMS_H
#define ACCPROF_SYMBOLS_SOURCE_SUMS_H

#include "record/symbols/symbols.h"

/* `path` is spelt as in the trace's regions, and like `md5` lives in its pool. */
typedef void source_sum_visitor(void *user, const char *path, const char *md5);

/* Visits the files of the compilation units in which addresses were looked up. */
void symbols_each_source_sum(struct symbols *symbols, source_sum_visitor *visit, void *user);

#endif
