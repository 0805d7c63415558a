/* A trace in one file: its anchor, definitions and event folder in a compressed tar file. */
#ifndef ACCPROF_PACK_PACK_H
#define ACCPROF_PACK_PACK_H

#include "formats/base/temporary.h"
#include "formats/output/output.h"

#define PACK_SUFFIX ".tar.zst"

/*
 * Writes the tar file, whose members are in the folder `name`. The output does the compressing. The
 * caller has opened the archive, which checks the links on the way to the locations' files.
 */
int pack_write(const char *anchor, const char *name, struct output *output, struct error *error);

/* Whether a file is any tar file; whether one starts with the files of a trace. */
bool pack_recognise(const char *path);
bool pack_holds_trace(const char *path);

/*
 * Creates only folders and plain files, and refuses a name that would lead out of the folder. The
 * caller frees *anchor and discards *out, also after a failure.
 */
int pack_unpack(const char *path, struct temporary **out, char **anchor, struct error *error);

#endif
