/* Reads Chrome's trace JSON, as PyTorch, rocprof, TAU, uftrace and accprof write it. */
#ifndef ACCPROF_CHROME_READ_H
#define ACCPROF_CHROME_READ_H

#include "formats/import/import.h"

/* Whether the file has an event before its first JSON value ends. */
bool chrome_recognise(const char *path);

/* Events are parsed on up to `jobs` threads. */
int chrome_import(struct importer *importer, const char *path, unsigned jobs, struct error *error);

#endif
