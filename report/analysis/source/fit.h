/* Whether a text can be the one that was compiled, going by the lines that the trace names. */
#ifndef ACCPROF_SOURCE_FIT_H
#define ACCPROF_SOURCE_FIT_H

#include "report/analysis/source/source_text.h"

struct fit {
	size_t checked;
	size_t misfits; /* routines that start elsewhere; lines that ran, and hold no code */
};

/* `path` is the file's name in the trace, and belongs to its pool. */
struct fit source_fit(const struct trace *trace, const char *path, const struct source_text *text);

#endif
