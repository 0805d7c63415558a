/* Chooses the trace directory, so that a job's ranks share one and no two runs do. */
#ifndef ACCPROF_RECORD_DIRECTORY_H
#define ACCPROF_RECORD_DIRECTORY_H

#include "record/recording.h"

/* Sets recording->directory, in which the spool's folder then exists. */
int directory_claim(struct recording *recording, struct error *error);

/* Ends the lock which shows that the program is running. Finalising takes another. */
void directory_release(void);

/* Takes back the claim of a run that recorded nothing, and what -f did to an earlier trace. */
void directory_abandon(const char *directory);

/* A text that all ranks of this run compute alike, and other runs almost never. Free it. */
char *job_token(const struct recording *recording);

#endif
