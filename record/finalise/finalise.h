/*
 * Spool -> OTF2. Both steps can be killed and repeated, and may be run by several processes at
 * once; neither waits for a program that is still running. The caller ignores SIGXFSZ, so that a
 * limit on file size is a failed write.
 */
#ifndef ACCPROF_FINALISE_FINALISE_H
#define ACCPROF_FINALISE_FINALISE_H

#include "formats/base/error.h"

/* From now on, spools that are done with move to DIRECTORY/spool.kept and are not deleted. */
void finalise_keep_spools(void);

/*
 * From now on, spools may be anyone's. A checksum lets a file's text into a page, so sources get
 * one only from a spool that this user recorded on this machine.
 */
void finalise_doubt_spools(void);

/*
 * One rank's share, after its program ended: converts the spools of that rank (by the launcher's
 * numbering) and marks it done. The rank that finds all `ranks` done makes the archive, and gets 1.
 * The others get 0. `wait_status` is the program's. If `ranks` is 0 and MPI does not tell it
 * either, the first reader makes the archive.
 */
int finalise_rank(const char *directory, unsigned rank, unsigned ranks, int wait_status,
                  struct error *error);

/*
 * Converts whatever is left and makes DIRECTORY/traces.otf2. For a job that is still running it
 * makes an incomplete archive and keeps the spools, so that a later call starts again. Readers run
 * this, as `accrecord --finalise DIRECTORY`, whenever DIRECTORY/spool exists. `wait_status` is
 * NULL if unknown.
 */
int finalise_trace(const char *directory, const int *wait_status, struct error *error);

/* Whether a job is still writing this trace, or a command is finalising it. */
bool trace_is_in_use(const char *directory);

#endif
