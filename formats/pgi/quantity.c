#include "formats/pgi/quantity.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "formats/base/memory.h"

static const struct unit_of_measure time_units[] = {
	{ "ns", 1 }, { "us", 1e3 }, { "ms", 1e6 }, { "s", 1e9 }
};
static const struct unit_of_measure size_units[] = {
	{ "B", 1 }, { "KB", 0x1p10 }, { "MB", 0x1p20 }, { "GB", 0x1p30 }
};

struct quantity grouped(uint64_t value)
{
	struct quantity result = { 0 };
	char digits[24], *out = result.text;
	int left = snprintf(digits, sizeof(digits), "%" PRIu64, value);

	for (const char *digit = digits; *digit; digit++) {
		*out++ = *digit;
		if (--left && left % 3 == 0)
			*out++ = ',';
	}
	return result;
}

static struct unit_of_measure unit_for(double value, const struct unit_of_measure *units,
                                       size_t count)
{
	while (count > 1 && value < units[count - 1].size)
		count--;
	return units[count - 1];
}

struct unit_of_measure time_unit_for(uint64_t ns)
{
	return unit_for(ns, time_units, COUNT_OF(time_units));
}

uint64_t time_unit_ns(const char *name, size_t length)
{
	for (size_t i = 0; i < COUNT_OF(time_units); i++)
		if (length == strlen(time_units[i].name) &&
		    !memcmp(name, time_units[i].name, length))
			return time_units[i].size;
	return 0;
}

/* With that many significant digits, or whole in the smallest unit. Never with an exponent. */
static int print_scaled(struct quantity *result, double value, struct unit_of_measure unit,
                        int digits)
{
	int decimals = unit.size == 1 ? 0 : digits - 1, length;

	for (;; decimals--) {
		length = snprintf(result->text, sizeof(result->text) / 2, "%.*f", decimals,
		                  value / unit.size);
		if (!decimals || length <= digits + 1)
			return strlen(result->text);
	}
}

static struct quantity format_duration(uint64_t ns, bool trim)
{
	struct unit_of_measure unit = time_unit_for(ns);
	struct quantity result;
	int length = print_scaled(&result, ns, unit, unit.size == 1e9 ? 6 : 5);

	if (trim && strchr(result.text, '.')) {
		while (result.text[length - 1] == '0')
			length--;
		length -= result.text[length - 1] == '.';
	}
	snprintf(result.text + length, sizeof(result.text) - length, "%s", unit.name);
	return result;
}

struct quantity duration_text(uint64_t ns)
{
	return format_duration(ns, false);
}

struct quantity short_duration_text(uint64_t ns)
{
	return format_duration(ns, true);
}

struct quantity size_text(double bytes, const char *suffix)
{
	struct unit_of_measure unit = unit_for(bytes, size_units, COUNT_OF(size_units));
	struct quantity result;
	int length = print_scaled(&result, bytes, unit, 5);

	snprintf(result.text + length, sizeof(result.text) - length, "%s%s", unit.name, suffix);
	return result;
}

struct quantity shape_text(uint64_t least, uint64_t most)
{
	struct quantity result;
	int axes = 3, length = 0;

	while (axes > 1 && shape_axis(most, axes - 1) == 1)
		axes--;
	for (int axis = 0; axis < axes; axis++) {
		uint32_t low = shape_axis(least, axis), high = shape_axis(most, axis);

		length += snprintf(result.text + length, sizeof(result.text) - length, "%s%" PRIu32,
		                   axis ? "x" : "", low);
		if (low != high)
			length += snprintf(result.text + length, sizeof(result.text) - length,
			                   "-%" PRIu32, high);
	}
	return result;
}
