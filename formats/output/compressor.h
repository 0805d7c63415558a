/*
 * Compresses a stream of bytes to a descriptor on the pool's threads, as a series of zstd frames
 * or gzip members. The result does not depend on the number of threads.
 */
#ifndef ACCPROF_OUTPUT_COMPRESSOR_H
#define ACCPROF_OUTPUT_COMPRESSOR_H

#include <stddef.h>

struct compressor;

/* NULL unless the name ends in .zst or .gz. */
struct compressor *compressor_for_name(const char *name, int fd, unsigned threads);

/* Both return 0 or an errno. Closing frees the compressor and leaves the descriptor open. */
int compressor_write(struct compressor *compressor, const void *data, size_t size);
int compressor_close(struct compressor *compressor);

#endif
