/*
 * Other tools' call paths often lack their root, and their calls and directives have none. A
 * function is then taken to have the callers that it had in the latest sample of its thread that
 * shows them or, before there is one, in the first of the run.
 */
#ifndef ACCPROF_IMPORT_CALLERS_H
#define ACCPROF_IMPORT_CALLERS_H

#include "formats/import/importer.h"

/* NULL if no sample shows a caller. Valid until the next one is noted. */
const struct sighting *callers_sighting(const struct importer *importer, uint32_t region);

/* `caller` has a routine on its path. */
void callers_note(struct importer *importer, uint32_t thread, uint32_t region, uint32_t caller,
                  uint64_t time);

/* Notes the caller of each function on the path. */
void callers_learn(struct importer *importer, uint32_t thread, uint32_t context, uint64_t time);

/* The latest on this thread since that time, or IMPORT_UNKNOWN_CALLERS. */
uint32_t callers_latest(const struct importer *importer, uint32_t thread, uint32_t region,
                        uint64_t since);

/* A path that lacks its root, with those callers. Any other stays as it is. */
uint32_t callers_complete(struct importer *importer, uint32_t thread, uint32_t context,
                          uint64_t since);

/* A path that lacks its root, below that caller. */
uint32_t callers_graft(struct importer *importer, uint32_t caller, uint32_t context);

/* Whether a call's counts or bytes are reported, so that its caller must not be a mere guess. */
static inline bool call_carries_data(const struct region *call)
{
	return call->role == REGION_MPI_CALL || call->traits & TRAIT_COPIES;
}

/* Replaces the drafts of regions and contexts with the final ones. */
void callers_settle(struct importer *importer);

#endif
