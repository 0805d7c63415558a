/* A folder that is removed however the process ends, by a child that waits for that. */
#ifndef ACCPROF_BASE_TEMPORARY_H
#define ACCPROF_BASE_TEMPORARY_H

#include <sys/types.h>

#include "formats/base/error.h"

struct temporary {
	char *path;
	pid_t janitor;
	int lifeline;
};

/* Makes one in $TMPDIR. */
int temporary_make(struct temporary **out, struct error *error);

/* Makes a hidden one in that folder. Returns 0 or an errno. */
int temporary_make_in(const char *folder, struct temporary **out);

void temporary_remove(struct temporary *temporary); /* accepts NULL */

#endif
