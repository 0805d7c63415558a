/* TRACE/spool, as the place where the processes that finalise a trace meet. */
#ifndef ACCPROF_FINALISE_FOLDER_H
#define ACCPROF_FINALISE_FOLDER_H

#include <stdbool.h>

#include "formats/base/error.h"

/* Says whose run this is. Each accrecord of the run holds a shared flock on it. */
#define JOB_FILE "job"
/* Of the folder, while it is being deleted. */
#define RETIRED_SUFFIX ".old"

struct spool_folder {
	const char *trace;
	char *path;
	int lock; /* a descriptor, or -1; the lock ends with its holder */
};

enum folder_claim {
	CLAIM_SHARE,         /* to make one's own parts */
	CLAIM_WHOLE,         /* to make any part and the archive */
	CLAIM_WHOLE_IF_FREE, /* the same without waiting */
};

struct spool_folder folder_of(const char *trace);
void folder_close(struct spool_folder *folder);

/* Returns 1 with the lock, 0 if the folder is gone or taken, or -1. */
int folder_lock(struct spool_folder *folder, enum folder_claim claim, struct error *error);
void folder_unlock(struct spool_folder *folder);

/* Whether an accrecord is still running its program, or a command is finalising. */
bool folder_has_recorder(const struct spool_folder *folder);
bool folder_has_finaliser(const struct spool_folder *folder);

/* Fails if the folder is or holds anything but plain files and folders. */
int folder_check_links(const struct spool_folder *folder, struct error *error);

/* Makes spool.kept the spool folder again, if a binary that it lacked is back. */
void folder_revive(const struct spool_folder *folder);

/* Marks a rank as done. Returns 1 if now all are, otherwise 0, or -1. */
int folder_mark_done(const struct spool_folder *folder, unsigned rank, unsigned ranks,
                     int wait_status, struct error *error);

/*
 * The wait status of the lowest marked rank that failed, by itself if any did, or 0 if all are
 * marked. False otherwise.
 */
bool folder_wait_status(const struct spool_folder *folder, unsigned ranks, int *wait_status);

/* Ends the folder in one step, then deletes it; with `keep` its spools stay in spool.kept. */
int folder_retire(struct spool_folder *folder, bool keep, struct error *error);

#endif
