#include "formats/pgi/scan.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "formats/base/memory.h"
#include "formats/pgi/quantity.h"

#define BLANKS " \t"
#define DIGITS "0123456789"
#define NUMBER_LIMIT UINT64_C(1000000000000000)

void scan_blanks(const char **at)
{
	while (**at == ' ' || **at == '\t')
		++*at;
}

bool scan_words(const char **at, const char *words)
{
	const char *text = *at;

	scan_blanks(&text);
	for (; *words; words++) {
		if (*words == ' ' && isblank((unsigned char)*text))
			scan_blanks(&text);
		else if (*words == *text)
			text++;
		else
			return false;
	}
	*at = text;
	return true;
}

bool has_words(const char *text, const char *words)
{
	for (; (text = strchr(text, *words)); text++) {
		const char *at = text;

		if (scan_words(&at, words))
			return true;
	}
	return false;
}

bool scan_token(const char **at, const char **token, size_t *length)
{
	*token = *at + strspn(*at, BLANKS);
	*length = strcspn(*token, BLANKS);
	if (*length)
		*at = *token + *length;
	return *length;
}

static bool scan_count(const char **at, uint64_t *value)
{
	const char *text = *at + strspn(*at, BLANKS);
	char *end;

	if (!isdigit((unsigned char)*text))
		return false;
	*value = strtoull(text, &end, 10);
	if (*value >= NUMBER_LIMIT)
		return false;
	*at = end;
	return true;
}

bool scan_u32(const char **at, uint32_t *value)
{
	const char *text = *at;
	uint64_t wide;

	if (!scan_count(&text, &wide) || wide > INT32_MAX)
		return false;
	*value = wide;
	*at = text;
	return true;
}

bool scan_grouped(const char **at, uint64_t *value)
{
	const char *text = *at;

	if (!scan_count(&text, value))
		return false;
	for (; *text == ','; text += 4) {
		if (strspn(text + 1, DIGITS) != 3 || *value >= NUMBER_LIMIT / 1000)
			return false;
		*value = *value * 1000 + strtoul(text + 1, NULL, 10);
	}
	*at = text;
	return true;
}

bool scan_decimal(const char **at, double *value)
{
	const char *text = *at + strspn(*at, BLANKS);
	char *end;

	if (!isdigit((unsigned char)*text))
		return false;
	*value = strtod(text, &end);
	if (!(*value < NUMBER_LIMIT))
		return false;
	*at = end;
	return true;
}

bool scan_percent(const char **at, double *value)
{
	const char *text = *at;

	if (!scan_decimal(&text, value) || !scan_words(&text, "%"))
		return false;
	*at = text;
	return true;
}

bool scan_duration(const char **at, uint64_t *ns)
{
	const char *text = *at;
	double number, unit;

	if (!scan_decimal(&text, &number))
		return false;
	unit = time_unit_ns(text, strcspn(text, BLANKS));
	if (!unit || number * unit >= 0x1p60)
		return false;
	*ns = llround(number * unit);
	*at = text + strcspn(text, BLANKS);
	return true;
}

bool has_source_suffix(const char *name, size_t length)
{
	static const char *const suffixes[] = { ".c",   ".h",   ".cc",  ".cpp", ".cxx",
		                                ".hpp", ".hh",  ".cu",  ".cuf", ".f",
		                                ".for", ".ftn", ".fpp", ".f77", ".f90",
		                                ".f95", ".f03", ".f08", ".inc" };

	for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
		size_t tail = strlen(suffixes[i]);

		if (length > tail && !strncasecmp(name + length - tail, suffixes[i], tail))
			return true;
	}
	return false;
}
