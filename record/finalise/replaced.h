/*
 * The trace that -f replaces. It is set aside, and deleted only when the new run has shown that it
 * could start. Each function returns 0 or an errno.
 */
#ifndef ACCPROF_FINALISE_REPLACED_H
#define ACCPROF_FINALISE_REPLACED_H

#include <stdbool.h>

#define REPLACED_FOLDER "traces.replaced"

/* What a trace consists of, up to a NULL. Whatever else is in its directory is the user's. */
extern const char *const trace_entries[];

/* Whether any process wrote a spool there, or a reader has made an archive of them already. */
bool trace_has_recording(const char *directory);

int replaced_set_aside(const char *directory);
int replaced_delete(const char *directory);

/* Deletes the trace of a run that did not start, and puts back the earlier one if there is one. */
int replaced_restore(const char *directory);

#endif
