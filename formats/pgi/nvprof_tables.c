#include "formats/pgi/nvprof_tables.h"

#include <math.h>
#include <string.h>

#include "formats/base/text.h"

enum { NVPROF_KILO = 1024 };

static bool read_header(struct columns *columns, const char *text, enum field a, enum field b)
{
	struct columns read;

	if (!columns_read_header(&read, text, NVPROF_KILO) || !columns_have(&read, a) ||
	    !columns_have(&read, b))
		return false;
	*columns = read;
	return true;
}

bool nvprof_trace_header(struct columns *columns, const char *text)
{
	return strcasestr(text, "Grid X") &&
	       read_header(columns, text, FIELD_NVPROF_GRID, FIELD_DURATION);
}

bool nvprof_migration_header(struct columns *columns, const char *text)
{
	return strcasestr(text, "Total Size") &&
	       read_header(columns, text, FIELD_TOTAL_SIZE, FIELD_COUNT);
}

/*
 * A kernel's name follows its context and its stream, which are the first two numbers in a row
 * after the grid and the block, and the dashes of any empty columns. It ends before its [id].
 */
static const char *kernel_name(struct log_part *part, const char *at)
{
	const char *token, *id;
	size_t length, numbers = 0;

	for (int shape = 0; shape < 2 && scan_words(&at, "("); shape++)
		at += strcspn(at, ")") + !!strchr(at, ')');
	while (scan_token(&at, &token, &length)) {
		if (strspn(token, "0123456789") == length) {
			numbers++;
		} else if (numbers < 2) {
			numbers = 0;
		} else if (*token != '-') {
			id = strrchr(token, '[');
			if (!id || id == token || !text_ends_with(id, "]"))
				return NULL;
			return log_text(part, token, id - 1 - token);
		}
	}
	return NULL;
}

/* A copy's size is the first cell such as 256.00KB. */
static uint64_t copied_bytes(const char *at)
{
	const struct columns units = { .kilo = NVPROF_KILO };
	const char *token;
	size_t length;

	while (scan_token(&at, &token, &length)) {
		double number, unit;

		if (at[-1] == 'B' && scan_decimal(&token, &number) &&
		    (unit = columns_unit(&units, token, at - token)) && number * unit < 0x1p60)
			return llround(number * unit);
	}
	return NOT_MEASURED;
}

void nvprof_trace_read_text(struct log_part *part, struct row_sums *sums,
                            const struct log_line *line)
{
	const char *at = line->text, *name;
	const char *copy = strstr(at, " [CUDA ") ?: strstr(at, " [Unified Memory ");
	uint64_t start, duration = 0;
	bool is_timed;

	if (!scan_duration(&at, &start))
		return;
	is_timed = scan_duration(&at, &duration);
	if (!is_timed && copy && scan_words(&at, "- "))
		return; /* a page fault on the host */
	if (copy)
		name = text_ends_with(copy, "]") ? log_text(part, copy + 1, strlen(copy + 1))
		                                 : NULL;
	else
		name = kernel_name(part, at);
	if (is_timed && name)
		trace_add(part, sums, name, duration, copy ? copied_bytes(at) : NOT_MEASURED);
	else
		log_torn_row(part, line->number);
}

/*
 * The name that a GPU trace has for a row of the table. The other rows count faults, or, like
 * "Transfers from Device", what another device's table has too.
 */
static const char *migration_name(const char *title)
{
	static const char *const names[][2] = {
		{ "Host To Device", "[Unified Memory Memcpy HtoD]" },
		{ "Device To Host", "[Unified Memory Memcpy DtoH]" },
		{ "Device To Device", "[Unified Memory Memcpy DtoD]" },
		{ "Transfers to Device", "[Unified Memory Memcpy DtoD]" },
	};

	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (strcasestr(title, names[i][0]))
			return names[i][1];
	return NULL;
}

void nvprof_migration_read(struct log_part *part, struct row_sums *sums, struct columns *columns,
                           const struct log_line *line)
{
	struct cells cells = columns_split(columns, line->text);
	const char *name = migration_name(line->text);
	struct amount count, size, time;

	if (name && cell_amount(columns, &cells, FIELD_COUNT, &count) &&
	    cell_amount(columns, &cells, FIELD_TOTAL_SIZE, &size) &&
	    cell_amount(columns, &cells, FIELD_TIME, &time))
		row_sums_add(part, sums,
		             (struct summary_row){ SUMMARY_GPU, log_text(part, name, strlen(name)),
		                                   llround(count.value), llround(time.value),
		                                   NOT_MEASURED, NOT_MEASURED,
		                                   llround(size.value) });
	else if (cells.numbers && (name || (line->unterminated && cells.numbers > 1)))
		log_torn_row(part, line->number);
	else
		columns_read_units(columns, &cells);
	free(cells.text);
}
