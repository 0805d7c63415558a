#include "formats/base/md5.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { BLOCK = 64, STEPS = 64, LENGTH_BYTES = 8 };

struct md5 {
	uint32_t state[4];
	uint32_t sines[STEPS];
};

static uint32_t word_at(const uint8_t *block, size_t index)
{
	const uint8_t *bytes = block + index % 16 * 4;

	return bytes[0] | bytes[1] << 8 | bytes[2] << 16 | (uint32_t)bytes[3] << 24;
}

/* Each round of 16 steps has its own function of the state, and its own order of the words. */
static uint32_t round_term(const uint8_t *block, size_t step, uint32_t b, uint32_t c, uint32_t d)
{
	switch (step / 16) {
	case 0:
		return ((b & c) | (~b & d)) + word_at(block, step);
	case 1:
		return ((b & d) | (c & ~d)) + word_at(block, 5 * step + 1);
	case 2:
		return (b ^ c ^ d) + word_at(block, 3 * step + 5);
	default:
		return (c ^ (b | ~d)) + word_at(block, 7 * step);
	}
}

static void absorb(struct md5 *md5, const uint8_t *block)
{
	static const uint8_t rotations[4][4] = {
		{ 7, 12, 17, 22 }, { 5, 9, 14, 20 }, { 4, 11, 16, 23 }, { 6, 10, 15, 21 }
	};
	uint32_t a = md5->state[0], b = md5->state[1], c = md5->state[2], d = md5->state[3];

	for (size_t step = 0; step < STEPS; step++) {
		uint32_t sum = a + round_term(block, step, b, c, d) + md5->sines[step];
		int rotation = rotations[step / 16][step % 4];

		a = d;
		d = c;
		c = b;
		b += sum << rotation | sum >> (32 - rotation);
	}
	md5->state[0] += a;
	md5->state[1] += b;
	md5->state[2] += c;
	md5->state[3] += d;
}

struct md5_text md5_of(const void *data, size_t size)
{
	struct md5 md5 = { .state = { 0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476 } };
	size_t rest = size % BLOCK, padded = rest < BLOCK - LENGTH_BYTES ? BLOCK : 2 * BLOCK;
	uint8_t tail[2 * BLOCK] = { 0 }, digest[MD5_BYTES];
	const uint8_t *bytes = data;

	for (int step = 0; step < STEPS; step++)
		md5.sines[step] = (uint32_t)ldexp(fabs(sin(step + 1)), 32);
	for (size_t at = 0; at < size - rest; at += BLOCK)
		absorb(&md5, bytes + at);
	memcpy(tail, bytes + size - rest, rest);
	tail[rest] = 0x80;
	for (int i = 0; i < LENGTH_BYTES; i++)
		tail[padded - LENGTH_BYTES + i] = (uint64_t)size * 8 >> 8 * i;
	for (size_t at = 0; at < padded; at += BLOCK)
		absorb(&md5, tail + at);
	for (int i = 0; i < MD5_BYTES; i++)
		digest[i] = md5.state[i / 4] >> i % 4 * 8;
	return md5_spell(digest);
}

struct md5_text md5_spell(const uint8_t digest[MD5_BYTES])
{
	struct md5_text spelt;

	for (size_t i = 0; i < MD5_BYTES; i++)
		snprintf(spelt.text + 2 * i, 3, "%02x", digest[i]);
	return spelt;
}
