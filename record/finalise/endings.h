/* How a job's ranks tell each other that they have ended, without waiting and without a listing. */
#ifndef ACCPROF_FINALISE_ENDINGS_H
#define ACCPROF_FINALISE_ENDINGS_H

#include <stdbool.h>

/* A marker is an empty file, done.RANK.STATUS: it appears whole, and needs no block of the disk. */
#define ENDING_PREFIX "done."

struct endings {
	unsigned count;
	unsigned failed_rank; /* the lowest that failed, by itself if any did */
	int wait_status;      /* of that rank, or 0 */
};

/* Marks the rank as done, and says whether it is the last of `ranks`. Returns 0 or an errno. */
int endings_mark(const char *run, unsigned rank, unsigned ranks, int wait_status, bool *is_last);

/* Takes the file in, if it is a marker. */
void endings_add(struct endings *endings, const char *name);

#endif
