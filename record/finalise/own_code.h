/* What --own-code named, kept beside the spools for whichever command finalises them. */
#ifndef ACCPROF_FINALISE_OWN_CODE_H
#define ACCPROF_FINALISE_OWN_CODE_H

#include "record/symbols/symbols.h"

/* Followed by the sum of its text, as the programs of one job may each have their own. */
#define OWN_CODE_FILE "own-code."

/* `places` has one on each line. */
int own_code_save(const char *trace_directory, const char *places, struct error *error);

/* Tells `symbols` of all that were saved beside that spool. */
void own_code_load(struct symbols *symbols, const char *spool);

#endif
