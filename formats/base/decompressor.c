#include "formats/base/decompressor.h"

#include <stdbool.h>
#include <string.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "formats/base/memory.h"
#include "formats/base/order.h"

enum { BUFFER_SIZE = 1 << 17, FREE_BYTES = 1 << 30, WINDOW_LOG_MAX = 27 };

/* Not libarchive's filters, which skip gzip's checksum: a changed bit would change a figure. */
struct decompressor {
	gzFile file;        /* zlib passes on whatever is not gzip */
	ZSTD_DStream *zstd; /* NULL for other files */
	bool inside_frame;
	enum read_state state;
	uint64_t file_bytes, given;
	ZSTD_inBuffer in;
	unsigned char buffer[BUFFER_SIZE];
};

/* Sets the state if there is no more. */
static void refill(struct decompressor *decompressor)
{
	int got = gzread(decompressor->file, decompressor->buffer, BUFFER_SIZE), code;
	z_off_t offset;

	decompressor->in = (ZSTD_inBuffer){ decompressor->buffer, MAX(got, 0), 0 };
	offset = gzoffset(decompressor->file); /* a pipe has none */
	decompressor->file_bytes =
		offset >= 0 ? (uint64_t)offset : decompressor->file_bytes + decompressor->in.size;
	if (got > 0)
		return;
	gzerror(decompressor->file, &code);
	if (code == Z_BUF_ERROR || decompressor->inside_frame)
		decompressor->state = READ_CUT;
	else
		decompressor->state = code == Z_OK ? READ_ENDED : READ_DAMAGED;
}

/* pzstd starts its files with a skippable frame. */
static bool is_zstd(const unsigned char *start, size_t size)
{
	return size >= 4 && (!memcmp(start, "\x28\xb5\x2f\xfd", 4) ||
	                     (start[0] >> 4 == 5 && !memcmp(start + 1, "\x2a\x4d\x18", 3)));
}

struct decompressor *decompressor_open(const char *path)
{
	gzFile file = gzopen(path, "rbe");
	struct decompressor *decompressor;

	if (!file)
		return NULL;
	decompressor = mem_zeroed(1, sizeof(*decompressor));
	decompressor->file = file;
	refill(decompressor);
	if (is_zstd(decompressor->buffer, decompressor->in.size)) {
		decompressor->zstd = ZSTD_createDStream();
		ZSTD_DCtx_setParameter(decompressor->zstd, ZSTD_d_windowLogMax, WINDOW_LOG_MAX);
	}
	return decompressor;
}

void decompressor_close(struct decompressor *decompressor)
{
	if (!decompressor)
		return;
	ZSTD_freeDStream(decompressor->zstd);
	gzclose(decompressor->file);
	free(decompressor);
}

static void pass_on(ZSTD_inBuffer *in, ZSTD_outBuffer *out)
{
	size_t size = MIN(in->size - in->pos, out->size - out->pos);

	memcpy((char *)out->dst + out->pos, (const char *)in->src + in->pos, size);
	in->pos += size;
	out->pos += size;
}

static void expand(struct decompressor *decompressor, ZSTD_outBuffer *out)
{
	size_t wanted = ZSTD_decompressStream(decompressor->zstd, out, &decompressor->in);

	decompressor->inside_frame = wanted > 0;
	if (ZSTD_getErrorCode(wanted) == ZSTD_error_frameParameter_windowTooLarge ||
	    ZSTD_getErrorCode(wanted) == ZSTD_error_memory_allocation)
		decompressor->state = READ_TOO_WIDE;
	else if (ZSTD_isError(wanted))
		decompressor->state = READ_DAMAGED;
}

size_t decompressor_read(struct decompressor *decompressor, void *data, size_t size)
{
	ZSTD_outBuffer out = { data, size, 0 };
	ZSTD_inBuffer *in = &decompressor->in;

	while (out.pos < size && decompressor->state == READ_GOING) {
		if (!decompressor->zstd)
			pass_on(in, &out);
		else if (in->pos < in->size || decompressor->inside_frame)
			expand(decompressor, &out);
		if (out.pos < size && in->pos == in->size && decompressor->state == READ_GOING)
			refill(decompressor);
	}
	decompressor->given += out.pos;
	if (decompressor->given > FREE_BYTES + EXPANSION_MAX * decompressor->file_bytes)
		decompressor->state = READ_TOO_DENSE;
	return out.pos;
}

enum read_state decompressor_state(const struct decompressor *decompressor)
{
	return decompressor->state;
}

int decompressor_check_limits(const struct decompressor *decompressor, const char *path,
                              struct error *error)
{
	if (decompressor->state == READ_TOO_DENSE)
		return error_set(
			error,
			"%s expands to over 1 GiB and %d times its size, which is the limit; "
			"if you trust it, decompress it first",
			path, EXPANSION_MAX);
	if (decompressor->state == READ_TOO_WIDE)
		return error_set(
			error,
			"%s needs a zstd window beyond the limit of 128 MiB, or the memory "
			"left; decompress it first, with zstd -d --long=31",
			path);
	return 0;
}

uint64_t decompressor_file_bytes(const struct decompressor *decompressor)
{
	return decompressor->file_bytes;
}
