/* Where PGI's printouts go: stderr, or pgprof's --log-file, whose name may have patterns. */
#ifndef ACCPROF_RECORD_PGPROF_LOG_H
#define ACCPROF_RECORD_PGPROF_LOG_H

#include "record/recording.h"

/* Opens the file that a pattern names, and tells the agent. Sets *per_rank if each has its own. */
int log_open(const char *pattern, const struct recording *recording, bool *per_rank,
             struct error *error);

/*
 * Runs accconvert with these words, which end with NULL, and puts its result in the log in one
 * write, so that nothing tears it. Its warnings are shown only if asked for.
 */
int log_conversion(const char *const *words, bool show_warnings, struct error *error);

struct expanded_name {
	char *text;    /* the caller frees it */
	bool per_rank; /* no two ranks of a job get the same */
	bool per_host;
};

int name_expand(const char *pattern, struct expanded_name *out, struct error *error);

#endif
