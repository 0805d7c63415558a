/* A run's folder (see runs.h), as the place where the processes that finalise it meet. */
#ifndef ACCPROF_FINALISE_FOLDER_H
#define ACCPROF_FINALISE_FOLDER_H

#include <stdbool.h>

#include "formats/base/error.h"

/* After SPOOL_FOLDER: a run's folder while it is being deleted. */
#define RETIRED_SUFFIX ".old"

struct spool_folder {
	const char *trace, *path;
	int lock; /* a descriptor, or -1; the lock ends with its holder */
};

static inline struct spool_folder folder_of(const char *trace, const char *run)
{
	return (struct spool_folder){ trace, run, -1 };
}

enum folder_claim {
	CLAIM_SHARE, /* to make one's own parts */
	CLAIM_WHOLE, /* to make any part and the archive */
};

/* Returns 1 with the lock, 0 if the folder is gone, or -1. */
int folder_lock(struct spool_folder *folder, enum folder_claim claim, struct error *error);
void folder_unlock(struct spool_folder *folder);

/* Explains an errno of writing in the folder, and returns -1. */
int folder_cannot_write(const struct spool_folder *folder, int cause, struct error *error);

/* Each accrecord holds a shared lock on the run's job file while its program runs. */
bool folder_has_recorder(const struct spool_folder *folder);
bool folder_has_finaliser(const struct spool_folder *folder);

/* Fails if TRACE/spool is or holds anything but plain files and folders. */
int folder_check_links(const char *trace, struct error *error);

/* Makes TRACE/spool.kept the spool folder again, if a binary that it lacked is back. */
void folder_revive(const char *trace);

/*
 * Moves what the ranks recorded into the one folder `to`, with the parts that are finished if
 * `with_parts`. Returns 0 or an errno.
 */
int folder_collect(const char *run, const char *to, bool with_parts);

/* Ends the folder in one step, then deletes it; with `keep` its spools stay in spool.kept. */
int folder_retire(struct spool_folder *folder, bool keep, struct error *error);

#endif
