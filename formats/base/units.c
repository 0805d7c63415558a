#include "formats/base/units.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { BAR_WIDTH = 10 };

__attribute__((format(printf, 1, 2))) static struct cell_text text_of(const char *format, ...)
{
	struct cell_text cell;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(cell.text, sizeof(cell.text), format, arguments);
	va_end(arguments);
	return cell;
}

/* Three significant digits, in the largest unit (they are 1000 apart) that gives at least 1. */
static struct cell_text scaled(double value, const char *const *units, const char *suffix)
{
	const char *const *unit = units;
	int decimals;

	for (; value >= 999.5 && unit[1]; unit++)
		value /= 1000;
	decimals = unit == units || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
	return text_of("%.*f %s%s", decimals, value, *unit, suffix);
}

static const char *const byte_units[] = { "B", "kB", "MB", "GB", "TB", "PB", "EB", NULL };

struct cell_text seconds_text(uint64_t time, int decimals)
{
	double least = pow(10, -decimals);

	if (time == NOT_MEASURED || !time)
		return text_of(time ? "n/a" : "0");
	if (time / 1e9 < least / 2)
		return text_of("<%.*f", decimals, least);
	return text_of("%.*f", decimals, time / 1e9);
}

struct cell_text integer_text(enum unit unit, uint64_t value)
{
	static const char *const time_units[] = { "ns", "us", "ms", "s", NULL };

	if (value == NOT_MEASURED)
		return text_of("n/a");
	if (unit == UNIT_FLAG)
		return text_of(value ? "yes" : "no");
	if (unit == UNIT_TIME)
		return seconds_text(value, 3);
	if (value && unit == UNIT_BYTES)
		return scaled(value, byte_units, "");
	if (value && unit == UNIT_SHORT_TIME)
		return scaled(value, time_units, "");
	return text_of("%" PRIu64, value);
}

static struct cell_text bar_text(double share)
{
	struct cell_text bar = { "" };
	size_t length = lround(fmin(fmax(share, 0), 1) * BAR_WIDTH);

	if (length)
		memset(bar.text, '#', length);
	else if (share > 0)
		bar.text[0] = '.';
	return bar;
}

struct cell_text real_text(enum unit unit, double value)
{
	if (!isfinite(value))
		return text_of("n/a");
	if (unit == UNIT_BAR)
		return bar_text(value);
	if (unit == UNIT_RATE)
		return scaled(value, byte_units, "/s");
	if (unit == UNIT_FRACTION)
		return text_of("%.0f%%", 100 * value);
	return text_of("%.*fx",
	               value >= 99.95   ? 0
	               : value >= 9.995 ? 1
	               : value >= 0.1   ? 2
	                                : 3,
	               value);
}
