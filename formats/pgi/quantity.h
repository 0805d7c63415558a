/* Numbers as PGI's tools print them. */
#ifndef ACCPROF_PGI_QUANTITY_H
#define ACCPROF_PGI_QUANTITY_H

#include <stddef.h>
#include <stdint.h>

/* Returned by value, so that a call can be an argument of printf. */
struct quantity {
	char text[48];
};

struct unit_of_measure {
	const char *name;
	double size;
};

/* 1,234,567 */
struct quantity grouped(uint64_t value);

/* The largest unit of which there is at least one. Bytes go by 1024. */
struct unit_of_measure time_unit_for(uint64_t ns);

/* Nanoseconds in "s", "ms", "us" or "ns"; otherwise 0. The name need not be terminated. */
uint64_t time_unit_ns(const char *name, size_t length);

/* 927ns, 2.8050us, 1.41393s */
struct quantity duration_text(uint64_t ns);

/* The same without trailing zeros, as in CPU profiles: 340ms, 26.58s */
struct quantity short_duration_text(uint64_t ns);

/* 512B, 256.00KB; with the suffix "/s", a rate */
struct quantity size_text(double bytes, const char *suffix);

/* 128 or 32x4, from ATTR_GRID's packing; where launches differ, a range per axis: 80-1024x4 */
struct quantity shape_text(uint64_t least, uint64_t most);

static inline uint32_t shape_axis(uint64_t shape, int axis)
{
	uint32_t length = axis ? (uint16_t)(shape >> (16 + 16 * axis)) : (uint32_t)shape;

	return length ? length : 1;
}

#endif
