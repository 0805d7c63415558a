/*
 * Where a run's files are. A lone accrecord uses TRACE/spool itself. A job whose ranks each have an
 * accrecord, or a run that -f starts beside an unfinished one, uses TRACE/spool/runs/ID. No later
 * run has that name, so no spool need be moved away before a program starts, and no host can
 * remember the name from an earlier run. Each rank has a folder there, and reads no other.
 */
#ifndef ACCPROF_FINALISE_RUNS_H
#define ACCPROF_FINALISE_RUNS_H

#include <stdbool.h>
#include <stdint.h>

#include "formats/base/vec.h"

/* In a run's folder until the earlier trace has been set aside. */
#define RUN_REPLACES_FILE "replaces"
/* Beside the trace, with the id appended: a link that tells a job's ranks its default name. */
#define RUN_NAME_LINK ".accprof."

/* Ranks are grouped, so that no folder has so many entries that making one more is slow. */
enum { RUN_GROUP_BITS = 8, RUN_ID_SIZE = 17 };

struct run {
	char *path;
	char id[RUN_ID_SIZE]; /* in hexadecimal; "" if it is not known */
	uint64_t date;        /* when it began; 0 if its job file is empty */
};

typedef VEC(struct run) run_list;

/* The caller frees these. */
char *run_own_folder(const char *trace, const char *id);
char *run_group_folder(const char *run, unsigned rank);
char *run_rank_folder(const char *run, unsigned rank);

/* False if the folder has no job file. Sets all but the path. */
bool run_read(const char *folder, struct run *run);

/* Those of a trace, the oldest first. */
run_list runs_list(const char *trace);
void runs_free(run_list *runs);

/* Whether the run has a folder of its own, rather than TRACE/spool. */
bool run_is_nested(const char *trace, const char *run);

/* Removes TRACE/spool if no run is left in it. */
void runs_tidy(const char *trace);

/*
 * Calls `visit` for each entry of a run's folder and of the ranks' folders in it, until it returns
 * false. Returns 0, or the errno of a folder that could not be read.
 */
int run_walk(const char *folder, bool (*visit)(void *user, const char *path), void *user);

/* Whether any process has written a spool there. */
bool run_has_spool(const char *run);

#endif
