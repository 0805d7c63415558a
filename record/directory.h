/*
 * Chooses the trace directory, so that a job's ranks share one and no two runs do. No rank waits
 * for another, takes a lock that another may hold, or deletes anything.
 */
#ifndef ACCPROF_RECORD_DIRECTORY_H
#define ACCPROF_RECORD_DIRECTORY_H

#include "record/recording.h"

/* job.c: sets recording->id, which all ranks of a run compute alike. */
void job_identify(struct recording *recording);

/* Sets recording->directory and recording->run, by the id. A rank's own folder then exists. */
int directory_claim(struct recording *recording, struct error *error);

/* Ends the lock which shows that the program is running. Finalising takes another. */
void directory_release(void);

/* Takes back the claim of a run that recorded nothing. */
void directory_abandon(const struct recording *recording);

/* claim.c: one candidate. */

enum claim {
	CLAIM_FAILED = -1,
	CLAIM_JOINED,
	CLAIM_ABSENT,   /* the run has no folder there */
	CLAIM_TAKEN,    /* by another run */
	CLAIM_REPEATED, /* by this rank, earlier in the same job */
};

/* Joins the run if another rank has begun it there. */
enum claim claim_join(struct recording *recording, const char *directory);

/* The same, and begins it there if need be. Never CLAIM_ABSENT. */
enum claim claim_directory(struct recording *recording, const char *directory, struct error *error);

/* Whether claim_directory() would find it taken, as things stand. */
bool claim_is_taken(const struct recording *recording, const char *directory);

#endif
