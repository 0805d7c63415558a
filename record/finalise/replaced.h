/*
 * The trace that -f replaces. As the new run starts only its anchor is renamed, so that nobody
 * takes it for that run's. Whoever first finalises the run sets it aside, and it is deleted only
 * when the run has shown that it could start. A function that returns an int returns 0 or an errno.
 */
#ifndef ACCPROF_FINALISE_REPLACED_H
#define ACCPROF_FINALISE_REPLACED_H

#include <stdbool.h>

#define REPLACED_FOLDER "traces.replaced"
#define REPLACED_ANCHOR "traces.earlier"

/* What a trace consists of besides its spool folder, up to a NULL. All else there is the user's. */
extern const char *const archive_entries[];

/* Whether it has an archive, or a spool folder that accrecord made. */
bool is_trace(const char *directory);

int archive_entries_remove(const char *directory);

void replaced_hide(const char *directory);

/* Does nothing unless `run` is still to replace a trace. */
int replaced_set_aside(const char *directory, const char *run);
int replaced_delete(const char *directory);

/* Deletes a run that did not start, and leaves the earlier trace in place if there is one. */
int replaced_restore(const char *directory, const char *run);

#endif
