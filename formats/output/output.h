/*
 * Where a command's result goes. A file appears under its name only when it is whole: a failure, a
 * signal or a full disk leaves what was there before. Devices and pipes are written directly. A
 * name ending in .zst or .gz is compressed. One thread at a time may write.
 */
#ifndef ACCPROF_OUTPUT_OUTPUT_H
#define ACCPROF_OUTPUT_OUTPUT_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "formats/base/error.h"

struct output;

/* A NULL path or "-" is stdout. Compression runs on `threads` further threads, at least one. */
int output_open(const char *path, unsigned threads, struct output **out, struct error *error);

/*
 * For a command without -o: STEM and SUFFIX, or the next free name (base/default_name.h). A
 * successful commit sets *name, which the caller frees.
 */
int output_open_default(const char *stem, const char *suffix, char **name, struct output **out,
                        struct error *error);

/* A view for text writers, which need not check their writes. It is closed with the output. */
FILE *output_stream(struct output *output);

/* Appends a block, unbuffered. False once any write has failed; output_commit says why. */
bool output_write(struct output *output, const void *data, size_t size);

/* Both free the output. The first finishes it and gives the file its name. */
int output_commit(struct output *output, struct error *error);
void output_discard(struct output *output); /* accepts NULL */

#endif
