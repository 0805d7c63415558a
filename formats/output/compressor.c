#include "formats/output/compressor.h"

#include <errno.h>
#include <stdbool.h>
#include <string.h>
#include <zlib.h>
#include <zstd.h>

#include "formats/base/files.h"
#include "formats/base/memory.h"
#include "formats/base/order.h"
#include "formats/base/text.h"
#include "formats/parallel/thread_pool.h"

enum {
	CHUNK_SIZE = 1 << 20,
	COMPRESSED_MAX = CHUNK_SIZE + CHUNK_SIZE / 8, /* above either library's worst case */
	CHUNKS_MAX = 16,
	LEVEL = 1, /* higher levels are much slower and gain little on traces */
	GZIP_WINDOW = 15 + 16,
};

/* A part of the stream, which one task compresses without regard to the others. */
struct chunk {
	struct task task;
	bool submitted;
	ZSTD_CCtx *zstd;
	size_t size, compressed_size; /* the latter is 0 after a failure */
	unsigned char data[CHUNK_SIZE], compressed[COMPRESSED_MAX];
};

/* The chunks form a ring: `current` is being filled, and the one after it is the oldest. */
struct compressor {
	int fd, failure;
	bool used;
	unsigned count, current;
	struct chunk chunks[];
};

static void compress_zstd(void *argument)
{
	struct chunk *chunk = argument;
	size_t size;

	if (!chunk->zstd)
		chunk->zstd = ZSTD_createCCtx();
	if (!chunk->zstd)
		return;
	ZSTD_CCtx_setParameter(chunk->zstd, ZSTD_c_compressionLevel, LEVEL);
	ZSTD_CCtx_setParameter(chunk->zstd, ZSTD_c_checksumFlag, true);
	size = ZSTD_compress2(chunk->zstd, chunk->compressed, COMPRESSED_MAX, chunk->data,
	                      chunk->size);
	chunk->compressed_size = ZSTD_isError(size) ? 0 : size;
}

static void compress_gzip(void *argument)
{
	struct chunk *chunk = argument;
	z_stream stream = { .next_in = chunk->data,
		            .avail_in = chunk->size,
		            .next_out = chunk->compressed,
		            .avail_out = COMPRESSED_MAX };

	if (deflateInit2(&stream, LEVEL, Z_DEFLATED, GZIP_WINDOW, 8, Z_DEFAULT_STRATEGY) != Z_OK)
		return;
	if (deflate(&stream, Z_FINISH) == Z_STREAM_END)
		chunk->compressed_size = stream.total_out;
	deflateEnd(&stream);
}

struct compressor *compressor_for_name(const char *name, int fd, unsigned threads)
{
	bool zstd = text_ends_with(name, ".zst");
	unsigned count = MIN(MAX(threads, 1) + 1, CHUNKS_MAX); /* one more is being filled */
	struct compressor *compressor;

	if (!zstd && !text_ends_with(name, ".gz"))
		return NULL;
	compressor = mem_zeroed(1, sizeof(*compressor) + count * sizeof(struct chunk));
	compressor->fd = fd;
	compressor->count = count;
	for (struct chunk *chunk = compressor->chunks; count--; chunk++)
		chunk->task = (struct task){ zstd ? compress_zstd : compress_gzip, chunk, NULL };
	return compressor;
}

/* Moves on to the oldest chunk, and empties it by writing it out. */
static void advance(struct compressor *compressor)
{
	struct chunk *chunk;

	compressor->current = (compressor->current + 1) % compressor->count;
	chunk = &compressor->chunks[compressor->current];
	if (!chunk->submitted)
		return;
	task_finish(&chunk->task);
	if (!compressor->failure && !chunk->compressed_size)
		compressor->failure = ENOMEM;
	if (!compressor->failure)
		compressor->failure =
			file_write_all(compressor->fd, chunk->compressed, chunk->compressed_size);
	chunk->submitted = false;
	chunk->size = chunk->compressed_size = 0;
}

static void submit(struct compressor *compressor)
{
	struct chunk *chunk = &compressor->chunks[compressor->current];

	compressor->used = chunk->submitted = true;
	task_start(&chunk->task); /* if it gets no thread, task_finish compresses it */
	advance(compressor);
}

int compressor_write(struct compressor *compressor, const void *data, size_t size)
{
	for (size_t done = 0; done < size && !compressor->failure;) {
		struct chunk *chunk = &compressor->chunks[compressor->current];
		size_t part = MIN(size - done, CHUNK_SIZE - chunk->size);

		memcpy(chunk->data + chunk->size, (const char *)data + done, part);
		chunk->size += part;
		done += part;
		if (chunk->size == CHUNK_SIZE)
			submit(compressor);
	}
	return compressor->failure;
}

int compressor_close(struct compressor *compressor)
{
	bool has_rest = compressor->chunks[compressor->current].size;
	int failure;

	/* Even an empty stream needs one frame, to be a valid file. */
	if (!compressor->failure && (has_rest || !compressor->used))
		submit(compressor);
	for (unsigned i = 0; i < compressor->count; i++) {
		advance(compressor);
		ZSTD_freeCCtx(compressor->chunks[compressor->current].zstd);
	}
	failure = compressor->failure;
	free(compressor);
	return failure;
}
