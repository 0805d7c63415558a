/* Figures that may be unknown, their units, and how text shows them. */
#ifndef ACCPROF_BASE_UNITS_H
#define ACCPROF_BASE_UNITS_H

#include <stdbool.h>
#include <stdint.h>

/* n/a in text, empty in CSV, null in JSON. For a real number it is NAN, for a text NULL. */
#define NOT_MEASURED UINT64_MAX

/* For arithmetic: 0 in place of NOT_MEASURED. */
static inline uint64_t measured_or_0(uint64_t value)
{
	return value == NOT_MEASURED ? 0 : value;
}

enum unit {
	UNIT_TEXT,
	/* Integers. */
	UNIT_NUMBER, /* a line or a rank */
	UNIT_COUNT,
	UNIT_BYTES,
	UNIT_TIME,       /* nanoseconds, printed as seconds */
	UNIT_SHORT_TIME, /* the same, but in text with a unit of its own: 12.5 us */
	UNIT_FLAG,
	/* Real numbers. */
	UNIT_RATIO,    /* 2.50x */
	UNIT_FRACTION, /* 0.25, in text 25% */
	UNIT_RATE,     /* bytes a second */
	UNIT_BAR,      /* from 0 to 1, drawn */
};

static inline bool unit_is_real(enum unit unit)
{
	return unit >= UNIT_RATIO;
}

/* For a cell or a sentence: integer_text(UNIT_BYTES, n).text is "1.5 MB". */
struct cell_text {
	char text[32];
};

struct cell_text integer_text(enum unit unit, uint64_t value);
struct cell_text real_text(enum unit unit, double value);
struct cell_text seconds_text(uint64_t time, int decimals);

#endif
