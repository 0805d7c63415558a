/* Reads a file that is plain or compressed with gzip or zstd, as its first bytes say. */
#ifndef ACCPROF_BASE_DECOMPRESSOR_H
#define ACCPROF_BASE_DECOMPRESSOR_H

#include <stddef.h>
#include <stdint.h>

#include "formats/base/error.h"

/* Real logs and traces shrink 3 to 30 times; one made to fill the memory or disk, far more. */
enum { EXPANSION_MAX = 200 };

enum read_state {
	READ_GOING,
	READ_ENDED,
	READ_CUT,
	READ_DAMAGED,
	READ_TOO_DENSE, /* it grew to over 1 GiB and EXPANSION_MAX times its size */
	READ_TOO_WIDE,  /* its zstd window is over 128 MiB */
};

struct decompressor;

/* NULL with errno set if the file cannot be opened. It may be a pipe. */
struct decompressor *decompressor_open(const char *path);
void decompressor_close(struct decompressor *decompressor);

/* Gives fewer bytes than asked for only when the state is no longer READ_GOING. */
size_t decompressor_read(struct decompressor *decompressor, void *data, size_t size);

/* Checksums follow their data, so only READ_ENDED vouches for what was read. */
enum read_state decompressor_state(const struct decompressor *decompressor);

/* Fails if the file was beyond a limit. */
int decompressor_check_limits(const struct decompressor *decompressor, const char *path,
                              struct error *error);

/* How much of the file itself has been read. */
uint64_t decompressor_file_bytes(const struct decompressor *decompressor);

#endif
