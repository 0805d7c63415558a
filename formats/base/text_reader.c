#include "formats/base/text_reader.h"

#include <unicode/ucnv.h>

#include "formats/base/memory.h"

enum { BUFFER_SIZE = 1 << 16, PIVOT_SIZE = 1 << 10 };

/*
 * Takes the place of ICU's 30 MB of tables where ICU is linked statically, as its own "stubdata"
 * does. The Unicode encodings need none of them.
 */
_Alignas(16) const char U_ICUDATA_ENTRY_POINT[64] = { 0 };

struct text_reader {
	struct decompressor *file;
	UConverter *from, *to;
	const char *at, *end; /* in `bytes` */
	UChar *pivot_at, *pivot_end;
	UChar pivot[PIVOT_SIZE];
	char bytes[BUFFER_SIZE];
};

static void refill(struct text_reader *reader)
{
	reader->at = reader->bytes;
	reader->end = reader->at + decompressor_read(reader->file, reader->bytes, BUFFER_SIZE);
}

struct text_reader *text_reader_new(struct decompressor *file)
{
	struct text_reader *reader = mem_zeroed(1, sizeof(*reader));
	UErrorCode status = U_ZERO_ERROR;
	const char *encoding;

	reader->file = file;
	reader->pivot_at = reader->pivot_end = reader->pivot;
	refill(reader);
	encoding = ucnv_detectUnicodeSignature(reader->at, reader->end - reader->at, NULL, &status);
	reader->from = ucnv_open(encoding ? encoding : "UTF-8", &status);
	reader->to = ucnv_open("UTF-8", &status);
	if (U_SUCCESS(status))
		return reader;
	text_reader_free(reader);
	return NULL;
}

void text_reader_free(struct text_reader *reader)
{
	ucnv_close(reader->from);
	ucnv_close(reader->to);
	free(reader);
}

size_t text_reader_read(struct text_reader *reader, char *text, size_t size)
{
	char *out = text;

	for (bool is_last = false; out == text && !is_last;) {
		UErrorCode status = U_ZERO_ERROR; /* a full `text` is the only one to expect */

		if (reader->at == reader->end)
			refill(reader);
		is_last = decompressor_state(reader->file) != READ_GOING;
		ucnv_convertEx(reader->to, reader->from, &out, text + size, &reader->at,
		               reader->end, reader->pivot, &reader->pivot_at, &reader->pivot_end,
		               reader->pivot + PIVOT_SIZE, false, is_last, &status);
	}
	return out - text;
}
