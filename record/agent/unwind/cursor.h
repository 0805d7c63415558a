/* Reads the numbers of an unwind table. Signal-safe. */
#ifndef ACCPROF_AGENT_CURSOR_H
#define ACCPROF_AGENT_CURSOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct cursor {
	const uint8_t *at, *end;
};

static inline uint64_t read_fixed(struct cursor *cursor, size_t size)
{
	uint64_t value = 0;

	for (size_t i = 0; i < size; i++)
		value |= (uint64_t)*cursor->at++ << 8 * i;
	return value;
}

static inline uint64_t read_varying(struct cursor *cursor, bool is_signed)
{
	uint64_t value = 0;
	unsigned shift = 0;
	uint8_t byte;

	do {
		byte = *cursor->at++;
		value |= (uint64_t)(byte & 0x7f) << shift;
		shift += 7;
	} while (byte & 0x80 && shift < 64);
	return is_signed && byte & 0x40 && shift < 64 ? value | ~UINT64_C(0) << shift : value;
}

static inline uint64_t read_unsigned(struct cursor *cursor)
{
	return read_varying(cursor, false);
}

static inline int64_t read_signed(struct cursor *cursor)
{
	return read_varying(cursor, true);
}

#endif
