/* What lets a report tell whether a file is the source that ran. */
#ifndef ACCPROF_FINALISE_SOURCE_FILES_H
#define ACCPROF_FINALISE_SOURCE_FILES_H

#include "record/symbols/symbols.h"

/* Adds the files of the user's routines to the trace's sources. */
void source_files_add(struct trace *trace, struct symbols *symbols);

#endif
