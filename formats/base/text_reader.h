/*
 * Reads a file as a stream of UTF-8. It may be a pipe, compressed, and in any Unicode encoding that
 * its byte-order mark names. Bytes that are not text become U+FFFD.
 */
#ifndef ACCPROF_BASE_TEXT_READER_H
#define ACCPROF_BASE_TEXT_READER_H

#include "formats/base/decompressor.h"

struct text_reader;

/* NULL if ICU lacks the encoding. The caller keeps the file, and asks it how it ended. */
struct text_reader *text_reader_new(struct decompressor *file);
void text_reader_free(struct text_reader *reader);

/* Returns the bytes written, which may end within a character; 0 at the end. */
size_t text_reader_read(struct text_reader *reader, char *text, size_t size);

#endif
