/* Joins one-process archives ("parts") into one, without rewriting their events. */
#ifndef ACCPROF_OTF2_MERGE_H
#define ACCPROF_OTF2_MERGE_H

#include "formats/model/trace.h"

/*
 * A part's times may start anywhere, for example at the machine's boot; its `epoch` is the date of
 * its time 0. On the common clock its time t is t + offset + drift * (t - reference).
 */
struct archive_part {
	const char *directory; /* on the same file system as the result */
	int64_t offset;
	double drift;
	uint64_t reference;
};

/*
 * Makes DIRECTORY/traces.otf2, whose time 0 is the earliest event. The event files are hard links
 * (copies where there are none) and the anchor comes last, so it can be killed and repeated. The
 * caller keeps two merges into one directory apart.
 *
 * `run` starts as trace_new() plus whatever the caller knows of the whole run (program, command,
 * warnings, facts, `complete`), and ends as the merged definitions. Texts and facts that it lacks
 * come from the first part that has them; a measure counts if any part measured it.
 *
 * Regions and contexts are unified by content, communicators by key and members. Processes may
 * share a rank; those without one are numbered after the ranks. Of `ranks` expected (0 if unknown),
 * those without a part are named in a warning and make the trace incomplete, as does a part that
 * cannot be read.
 */
int archive_merge(const char *directory, struct trace *run, const struct archive_part *parts,
                  size_t part_count, uint32_t ranks, struct error *error);

/* Whether a merge would take the part in. */
bool archive_part_is_whole(const char *directory);

/* For merge.c: what the parts say about the whole run. */

/* Takes over a part's warnings, facts, sources, measures and losses. */
void run_absorb(struct trace *run, const struct trace *part);

/* After the last part. */
void run_settle(struct trace *run);

void run_warn_of_missing_ranks(struct trace *run, const bool *present, uint32_t ranks);

#endif
