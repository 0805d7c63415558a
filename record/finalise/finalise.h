/*
 * Spool -> OTF2. Both steps can be killed and repeated, and may be run by several processes at
 * once; neither waits for a program that is still running. The caller ignores SIGXFSZ, so that a
 * limit on file size is a failed write.
 */
#ifndef ACCPROF_FINALISE_FINALISE_H
#define ACCPROF_FINALISE_FINALISE_H

#include <stddef.h>

#include "formats/base/error.h"
#include "record/finalise/runs.h"

/* From now on, spools that are done with move to DIRECTORY/spool.kept and are not deleted. */
void finalise_keep_spools(void);

/*
 * From now on, spools may be anyone's. A checksum lets a file's text into a page, so sources get
 * one only from a spool that this user recorded on this machine.
 */
void finalise_doubt_spools(void);

/*
 * One rank's share, after its program ended: converts the spools of that rank (by the launcher's
 * numbering) and marks it done. The last of all `ranks` makes the archive, and gets 1. The others
 * get 0. `run` is the run's folder, and `wait_status` the program's. If `ranks` is 0 and MPI does
 * not tell it either, the first reader makes the archive.
 */
int finalise_rank(const char *directory, const char *run, unsigned rank, unsigned ranks,
                  int wait_status, struct error *error);

/*
 * Converts whatever is left and makes DIRECTORY/traces.otf2. For a job that is still running it
 * makes an incomplete archive and keeps the spools, so that a later call starts again.
 * `wait_status` is NULL if unknown.
 */
int finalise_run(const char *directory, const char *run, const int *wait_status,
                 struct error *error);

/*
 * The same for the directory's latest run, if it has one. Readers run this, as
 * `accrecord --finalise DIRECTORY`, whenever DIRECTORY/spool exists.
 */
int finalise_trace(const char *directory, struct error *error);

/*
 * Whether a job is still writing this run, or a command is finalising it. If `files_max` is not 0,
 * it judges by so many of the files.
 */
bool run_is_in_use(const char *directory, const struct run *run, size_t files_max);

#endif
