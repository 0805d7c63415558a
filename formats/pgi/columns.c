#include "formats/pgi/columns.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "formats/base/memory.h"
#include "formats/base/text.h"
#include "formats/pgi/quantity.h"

#define DIGITS "0123456789"

/* As all versions of the tools have spelt them, less the unit in brackets. */
static const char *const titles[FIELDS][2] = {
	[FIELD_TIME] = { "Total Time", "Time" },
	[FIELD_TOTAL] = { "Total" },
	[FIELD_TOTAL_SIZE] = { "Total Size" },
	[FIELD_CALLS] = { "Num Calls", "Calls" },
	[FIELD_INSTANCES] = { "Instances" },
	[FIELD_COUNT] = { "Count" },
	[FIELD_OPERATIONS] = { "Operations" },
	[FIELD_AVERAGE] = { "Avg", "Average" },
	[FIELD_MIN] = { "Min", "Minimum" },
	[FIELD_MAX] = { "Max", "Maximum" },
	[FIELD_NAME] = { "Name" },
	[FIELD_OPERATION] = { "Operation" },
	[FIELD_RANGE] = { "Range" },
	[FIELD_CATEGORY] = { "Category" },
	[FIELD_STYLE] = { "Style" },
	[FIELD_SOURCE] = { "Source" },
	[FIELD_SHAPE] = { "GridXYZ" },
	[FIELD_DURATION] = { "Duration" },
	[FIELD_BYTES] = { "Bytes", "Size" },
	[FIELD_MIGRATED] = { "Unified Memory" },
	[FIELD_NSYS_GRID] = { "GrdX" },
	[FIELD_NVPROF_GRID] = { "Grid X" },
};

static bool is_word(const char *text, size_t length, const char *word)
{
	return word && length == strlen(word) && !strncasecmp(text, word, length);
}

double columns_unit(const struct columns *columns, const char *name, size_t length)
{
	const double kilo = columns->kilo;
	const struct unit_of_measure units[] = {
		{ "ns", 1 },       { "nsec", 1 },     { "nanoseconds", 1 },
		{ "us", 1e3 },     { "usec", 1e3 },   { "\u03bcs", 1e3 },
		{ "ms", 1e6 },     { "msec", 1e6 },   { "\u00b5s", 1e3 },
		{ "s", 1e9 },      { "sec", 1e9 },    { "seconds", 1e9 },
		{ "B", 1 },        { "bytes", 1 },    { "%", 1 },
		{ "KB", kilo },    { "KiB", 0x1p10 }, { "MB", kilo * kilo },
		{ "MiB", 0x1p20 }, { "GiB", 0x1p30 }, { "GB", kilo * kilo * kilo },
	};

	for (size_t i = 0; i < COUNT_OF(units); i++)
		if (is_word(name, length, units[i].name))
			return units[i].size;
	return 0;
}

/* Ends the cell at `end`, which is overwritten. */
static void add_cell(struct cells *cells, char *start, char *end)
{
	while (end > start && isblank((unsigned char)end[-1]))
		end--;
	*end = '\0';
	start += strspn(start, " \t");
	cells->numbers += isdigit((unsigned char)*start) != 0;
	if (cells->count < COLUMNS_MAX)
		cells->at[cells->count++] = start;
}

static void split_csv(struct cells *cells, char separator)
{
	char *start = cells->text, *out = start;
	bool quoted = false;

	for (const char *in = start; *in; in++) {
		if (*in == '"' && !(quoted && in[1] == '"')) {
			quoted = !quoted;
		} else if (*in == separator && !quoted) {
			add_cell(cells, start, out);
			start = ++out;
		} else {
			in += *in == '"';
			*out++ = *in;
		}
	}
	add_cell(cells, start, out);
	cells->is_cut = quoted;
}

/* The last of `most` cells takes the rest of the line, since a name may hold a bar. */
static void split_at_bars(struct cells *cells, size_t most)
{
	char *start = cells->text + (*cells->text == '|'), *end = strchr(start, '\0');

	if (end > start && end[-1] == '|')
		*--end = '\0';
	else
		cells->is_cut = start > cells->text;
	for (char *bar; cells->count + 1 < most && (bar = strchr(start, '|')); start = bar + 1)
		add_cell(cells, start, bar);
	add_cell(cells, start, end);
}

/* Splits at each run of blanks. A kernel's grid and block are three numbers each. */
static void split_at_blanks(struct cells *cells, const struct columns *columns)
{
	size_t shape = columns->place[FIELD_SHAPE];
	char *at = cells->text;

	while (*at && cells->count + 1 < columns->count) {
		bool is_shape = shape && (cells->count + 1 == shape || cells->count == shape);
		char *start = at, *end = at;

		for (int words = is_shape ? 3 : 1; words > 0; words--) {
			end = at + strcspn(at, " \t");
			at = end + strspn(end, " \t");
		}
		add_cell(cells, start, end);
	}
	add_cell(cells, at, strchr(at, '\0'));
}

/*
 * Splits where the rule has its gaps, which alone tells empty cells. Pasting may have changed the
 * indentation, so the columns are counted from the end of the first cell. False if they do not fit.
 */
static bool split_by_rule(struct cells *cells, const struct columns *columns)
{
	char *gaps[COLUMNS_MAX], *start = cells->text;
	const char *at = strstr(start, "  ");

	if (!at || !columns->ends[0])
		return false;
	for (size_t i = 0; i + 1 < columns->count; i++) {
		for (uint32_t width = i ? columns->ends[i] - columns->ends[i - 1] : 0; width && *at;
		     width--)
			text_next(&at);
		if (!starts_with(at, "  "))
			return false;
		gaps[i] = start + (at - start);
	}
	for (size_t i = 0; i + 1 < columns->count; start = gaps[i++] + 1)
		add_cell(cells, start, gaps[i]);
	add_cell(cells, start, strchr(start, '\0'));
	return true;
}

static struct cells cells_of(const char *text)
{
	struct cells cells = { .text = mem_strdup(text) };

	for (size_t i = 0; i < COLUMNS_MAX; i++)
		cells.at[i] = "";
	return cells;
}

struct cells columns_split(const struct columns *columns, const char *text)
{
	struct cells cells = cells_of(text);

	if (columns->separator == '|')
		split_at_bars(&cells, columns->count);
	else if (columns->separator)
		split_csv(&cells, columns->separator);
	else if (!split_by_rule(&cells, columns))
		split_at_blanks(&cells, columns);
	if (!strcasecmp(cells.at[0], "Total")) /* a spreadsheet's row of sums */
		cells.numbers = 0;
	return cells;
}

/* FIELDS if the title is not known. */
static enum field field_of(const char *title, size_t length)
{
	enum field field = 0;

	while (field < FIELDS && !is_word(title, length, titles[field][0]) &&
	       !is_word(title, length, titles[field][1]))
		field++;
	return field;
}

/* Titles have single blanks inside and two between them, unless pasting left only single ones. */
static char *end_of_title(char *title, bool has_gaps)
{
	char *end = strchrnul(title, ' '), *next = *end ? strchrnul(end + 1, ' ') : end;

	if (has_gaps)
		return strstr(title, "  ") ?: strchr(title, '\0');
	if (field_of(title, next - title) < FIELDS || starts_with(end, " Size"))
		end = next;
	return starts_with(end, " (") ? strchrnul(end + 1, ' ') : end;
}

static struct cells split_titles(const char *text, char separator)
{
	struct cells cells = cells_of(text);
	bool has_gaps = strstr(text, "  ");

	if (separator == '|')
		split_at_bars(&cells, COLUMNS_MAX);
	else if (separator)
		split_csv(&cells, separator);
	for (char *at = cells.text; !separator && *at;) {
		char *start = at, *end = end_of_title(at, has_gaps);

		at = end + strspn(end, " ");
		add_cell(&cells, start, end);
	}
	return cells;
}

/* "Total Time (ns)". Returns whether it is known. */
static bool read_title(struct columns *columns, const char *title, size_t place)
{
	const char *unit = strchrnul(title, '(');
	size_t length = unit - title;
	enum field field;

	while (length && title[length - 1] == ' ')
		length--;
	field = strchr(unit, '%') && is_word(title, length, "Time") ? FIELD_PERCENT
	                                                            : field_of(title, length);
	if (field == FIELDS || columns->place[field])
		return false;
	columns->place[field] = place;
	if (field >= FIELD_CALLS && field <= FIELD_OPERATIONS)
		columns->unit[field] = 1;
	else if (*unit) /* NAN keeps an unknown unit from being taken for the usual one */
		columns->unit[field] =
			columns_unit(columns, unit + 1, strcspn(unit + 1, ")")) ?: NAN;
	return true;
}

bool columns_read_header(struct columns *columns, const char *text, double kilo)
{
	const char *separator = text + strcspn(text, ",;|\t");
	struct columns read = { .separator = *separator, .kilo = kilo };
	struct cells cells = split_titles(text, read.separator);
	size_t known = 0;

	read.count = cells.count;
	for (size_t i = 0; i < cells.count; i++)
		known += read_title(&read, cells.at[i], i + 1);
	free(cells.text);
	if (known >= 2)
		*columns = read;
	return known >= 2;
}

bool columns_read_rule(struct columns *columns, const char *text)
{
	uint32_t ends[COLUMNS_MAX] = { 0 };
	size_t count = 0;

	if (text[strspn(text, "-=+|: ")] || !strpbrk(text, "-="))
		return false;
	for (const char *at = text; *at && count < COLUMNS_MAX; at += strspn(at, " ")) {
		at += strcspn(at, " ");
		ends[count++] = at - text;
	}
	if (count == columns->count)
		memcpy(columns->ends, ends, sizeof(ends));
	return true;
}

bool columns_read_units(struct columns *columns, const struct cells *cells)
{
	bool any = false;

	for (enum field field = 0; !cells->numbers && field < FIELDS; field++) {
		const char *cell = cell_of(columns, cells, field);
		double unit = columns_unit(columns, cell, strlen(cell));

		if (unit)
			columns->unit[field] = unit;
		any |= unit != 0;
	}
	return any;
}

/*
 * The decimal mark of a number as any locale writes it, or NULL. Only the likes of 1,234 and 1.234
 * are in doubt: the tools print a fraction of any unit but the smallest, so the unit decides.
 */
static const char *decimal_mark(const char *number, const char *end, bool is_whole)
{
	const char *first = number + strcspn(number, ".,"), *last = end;

	if (first >= end)
		return NULL;
	while (*--last != '.' && *last != ',')
		;
	if (last > first)
		return *last == *first ? NULL : last;
	if (strspn(last + 1, DIGITS) != 3 || last - number > 3 || *number == '0' ||
	    toupper((unsigned char)*end) == 'E')
		return last;
	return is_whole ? NULL : last;
}

/* After the digits, and the points, commas, blanks and apostrophes of any kind between them. */
static const char *end_of_digits(const char *at)
{
	for (;;) {
		const char *next = at += strspn(at, DIGITS);
		uint32_t mark = *at ? text_next(&next) : 0;

		if (!(mark == 0x202f || mark == 0x2019 ||
		      (mark && mark < 128 && strchr(".,' ", mark))) ||
		    !isdigit((unsigned char)*next))
			return at;
		at = next;
	}
}

/* Returns the end of the number, which may have an exponent. */
static const char *read_number(const char *text, bool is_whole, struct amount *amount)
{
	const char *end = end_of_digits(text), *mark = decimal_mark(text, end, is_whole);
	double digits = 0;
	long exponent = 0;
	char *rest;

	for (const char *at = text; at < end; at++) {
		if (!isdigit((unsigned char)*at))
			continue;
		digits = 10 * digits + (*at - '0');
		exponent -= mark && at > mark;
	}
	if (toupper((unsigned char)*end) == 'E') {
		exponent += (int16_t)strtol(end + 1, &rest, 10);
		end = rest;
	}
	amount->step = pow(10, exponent);
	amount->value = digits * amount->step;
	return end;
}

bool cell_amount(const struct columns *columns, const struct cells *cells, enum field field,
                 struct amount *amount)
{
	const char *cell = cell_of(columns, cells, field), *rest;
	double unit = columns->unit[field];

	if (!isdigit((unsigned char)*cell))
		return false;
	rest = read_number(cell, unit == 1 && field != FIELD_PERCENT, amount);
	rest += strspn(rest, " ");
	if (*rest)
		unit = columns_unit(columns, rest, strlen(rest));
	amount->value *= unit;
	amount->step *= unit;
	return unit > 0 && amount->value < 0x1p60;
}
