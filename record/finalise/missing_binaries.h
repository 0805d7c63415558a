/*
 * A binary that was rebuilt or removed before finalising cannot name its routines. Its path and
 * identity are then listed beside the spool, and the spool is kept until the binary is back.
 */
#ifndef ACCPROF_FINALISE_MISSING_BINARIES_H
#define ACCPROF_FINALISE_MISSING_BINARIES_H

#include "formats/base/error.h"
#include "record/symbols/symbols.h"

/* Writes the list of that spool, or removes it if nothing was missing. */
int missing_binaries_save(const struct symbols *symbols, const char *spool, struct error *error);

bool missing_binaries_listed(const char *spool);

/* Whether a binary of any list in the folder is back. */
bool missing_binaries_restored(const char *folder);

#endif
