#include "formats/pgi/nsys_table.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "formats/base/text.h"

enum { NSYS_KILO = 1000, NUMBERS_IN_ROW = 5, TITLES_IN_HEADER = 4 };

/* The first field from `first` to `last` that the table has, or else `last`. */
static enum field any_of(const struct columns *columns, enum field first, enum field last)
{
	while (first < last && !columns_have(columns, first))
		first++;
	return first;
}

static enum field count_field(const struct columns *columns)
{
	return any_of(columns, FIELD_CALLS, FIELD_OPERATIONS);
}

static enum field name_field(const struct columns *columns)
{
	return any_of(columns, FIELD_NAME, FIELD_RANGE);
}

/* As far as the titles tell. The rows tell NSYS_OPENACC from NSYS_API, and NSYS_API_AND_GPU. */
static enum nsys_report report_of(const struct columns *columns)
{
	static const struct {
		enum field field;
		enum nsys_report report;
	} signs[] = {
		{ FIELD_CATEGORY, NSYS_GPU },
		{ FIELD_STYLE, NSYS_RANGES },
		{ FIELD_RANGE, NSYS_RANGES_OF_STYLE },
		{ FIELD_SOURCE, NSYS_MPI },
		{ FIELD_OPERATION, NSYS_COPIES },
		{ FIELD_OPERATIONS, NSYS_COPIES },
		{ FIELD_SHAPE, NSYS_KERNELS_BY_SHAPE },
		{ FIELD_INSTANCES, NSYS_KERNELS },
		{ FIELD_CALLS, NSYS_API },
	};

	if (!columns_have(columns, name_field(columns)))
		return NSYS_UNREAD;
	if (columns_have(columns, FIELD_NSYS_GRID) && columns_have(columns, FIELD_DURATION))
		return NSYS_TRACE;
	if (!columns_have(columns, count_field(columns)))
		return NSYS_UNREAD;
	if (columns_have(columns, FIELD_TOTAL))
		return NSYS_SIZES;
	for (size_t i = 0; i < COUNT_OF(signs) && columns_have(columns, FIELD_TIME); i++)
		if (columns_have(columns, signs[i].field))
			return signs[i].report;
	return NSYS_UNREAD;
}

/* Their tables may have the titles of a kernel summary, or of NVTX's. */
static bool heads_other_interface(const char *heading)
{
	static const char *const interfaces[] = { "OpenMP", "Vulkan", "OpenGL", "DX11", "DX12" };

	for (size_t i = 0; i < COUNT_OF(interfaces); i++)
		if (strcasestr(heading, interfaces[i]))
			return true;
	return false;
}

/* "... Statistics (nanoseconds)" or "... (by size in KiB):"; 0 if it names none. */
static double unit_in_heading(const struct columns *columns, const char *heading)
{
	const char *end = strrchr(heading, ')'), *word = end;

	while (word && word > heading && isalpha((unsigned char)word[-1]))
		word--;
	return end ? columns_unit(columns, word, end - word) : 0;
}

/* Until 2021 titles had no units, or only the total's had. Sizes were then in KiB, and now MB. */
static void assume_units(struct nsys_table *table, const char *heading)
{
	struct columns *columns = &table->columns;
	double *unit = columns->unit, usual = 1;
	enum field total = table->report == NSYS_SIZES ? FIELD_TOTAL : FIELD_TIME;

	if (table->report == NSYS_SIZES)
		usual = columns_have(columns, FIELD_OPERATIONS) ? 1024 : 1e6;
	unit[total] = unit[total] ?: unit_in_heading(columns, heading) ?: usual;
	for (enum field field = FIELD_AVERAGE; field <= FIELD_MAX; field++)
		unit[field] = unit[field] ?: unit[total];
	unit[FIELD_DURATION] = unit[FIELD_DURATION] ?: 1;
	unit[FIELD_BYTES] = unit[FIELD_BYTES] ?: 1;
}

/* Of Nsight's headers, only a trace's and that of 2019 lack the word "Total". */
static bool may_be_header(const char *text)
{
	return strcasestr(text, "Total") || strcasestr(text, "GrdX") || strstr(text, "Time (ns)");
}

bool nsys_table_open(struct nsys_table *table, const char *header, const char *heading)
{
	struct columns columns;

	if (!may_be_header(header) || !columns_read_header(&columns, header, NSYS_KILO) ||
	    columns.count < 3 || columns_have(&columns, FIELD_TOTAL_SIZE))
		return false;
	*table = (struct nsys_table){ .columns = columns, .report = report_of(&columns) };
	if (heads_other_interface(heading))
		table->report = NSYS_UNREAD;
	assume_units(table, heading);
	return true;
}

/* "cudaMalloc" or "cuLaunchKernel", as against the system's calls, whose table looks the same. */
static bool is_cuda_call(const char *name)
{
	return starts_with(name, "cu") &&
	       isupper((unsigned char)name[starts_with(name, "cuda") ? 4 : 2]);
}

/* "Enter Data@a.f90:12" is what nvprof calls "acc_enter_data@a.f90:12". NULL for other names. */
static const char *openacc_name(struct log_part *part, const struct nsys_table *table,
                                const char *name)
{
	const char *place = strchrnul(name, '@');
	char *text;

	if (!strchr(place, ':') && table->report != NSYS_OPENACC &&
	    strcmp(name, "Device Init") != 0)
		return NULL;
	text = mem_format("acc_%s", name);
	for (char *at = text; *at && *at != '@'; at++)
		*at = *at == ' ' ? '_' : tolower((unsigned char)*at);
	return intern_owned(&part->whole->strings, text);
}

/* Sets the row's section and name, and settles what the titles left open about the report. */
static void classify(struct log_part *part, struct nsys_table *table, const struct cells *cells,
                     struct summary_row *row)
{
	const char *name = cell_of(&table->columns, cells, name_field(&table->columns));

	row->section = SUMMARY_GPU;
	if (table->report == NSYS_API || table->report == NSYS_OPENACC) {
		row->section = is_cuda_call(name) ? SUMMARY_API : SUMMARY_UNREAD;
		if ((row->name = openacc_name(part, table, name))) {
			row->section = SUMMARY_OPENACC_INCLUSIVE;
			table->report = NSYS_OPENACC;
			return;
		}
	} else if (table->report == NSYS_RANGES || table->report == NSYS_RANGES_OF_STYLE) {
		/* Ranges are "domain:name". Until 2022, MPI's calls were ranges of a domain. */
		row->section = starts_with(name, "MPI:MPI_") ? SUMMARY_MPI : SUMMARY_RANGES;
		name += row->section == SUMMARY_MPI ? strlen("MPI:") : *name == ':';
	} else if (table->report == NSYS_MPI || starts_with(name, "MPI_")) {
		row->section = SUMMARY_MPI;
		table->report = NSYS_MPI;
	} else if (strcasestr(cell_of(&table->columns, cells, FIELD_CATEGORY), "API")) {
		row->section = SUMMARY_API;
		table->report = NSYS_API_AND_GPU;
	}
	row->name = log_text(part, name, strlen(name));
}

static uint64_t rounded_cell(const struct columns *columns, const struct cells *cells,
                             enum field field)
{
	struct amount amount;

	return cell_amount(columns, cells, field, &amount) ? (uint64_t)llround(amount.value)
	                                                   : NOT_MEASURED;
}

/* A row is sound if it has a name, and its total is its count times its average. */
static bool read_figures(const struct nsys_table *table, const struct cells *cells,
                         struct amount *count, struct amount *total)
{
	const struct columns *columns = &table->columns;
	const char *name = cell_of(columns, cells, name_field(columns));
	bool is_of_copies = table->report == NSYS_COPIES || table->report == NSYS_SIZES;
	struct amount average;

	if (cells->is_cut || (is_of_copies && *name != '[') ||
	    !name[strspn(name, "0123456789., ")] || (*name == '[' && !strchr(name, ']')) ||
	    !cell_amount(columns, cells, count_field(columns), count) ||
	    !cell_amount(columns, cells, table->report == NSYS_SIZES ? FIELD_TOTAL : FIELD_TIME,
	                 total))
		return false;
	if (!columns_have(columns, FIELD_AVERAGE))
		return true;
	return cell_amount(columns, cells, FIELD_AVERAGE, &average) &&
	       fabs(average.value * count->value - total->value) <=
	               (average.step + average.value * 1e-6) * count->value + total->step;
}

/* Some versions cut percentages down to whole numbers. */
static void count_time(struct nsys_table *table, const struct cells *cells, struct amount total)
{
	struct amount percent;

	table->time += total.value + total.step;
	if (cell_amount(&table->columns, cells, FIELD_PERCENT, &percent)) {
		double most = percent.value + (fmod(percent.value + 1e-9, 1) < 1e-6 ? 1 : 0.1);

		table->least_time = MAX(table->least_time, (total.value - total.step) * 100 / most);
	}
}

/* False if the line is no sound row. */
static bool read_row(struct log_part *part, struct nsys_table *table, const struct cells *cells)
{
	struct summary_row row = { .total = NOT_MEASURED,
		                   .min = NOT_MEASURED,
		                   .max = NOT_MEASURED,
		                   .bytes = NOT_MEASURED };
	struct amount count, total;

	if (!read_figures(table, cells, &count, &total))
		return false;
	classify(part, table, cells, &row);
	row.calls = llround(count.value);
	if (table->report == NSYS_SIZES) {
		row.bytes = llround(total.value);
		rounding_add(&table->sums.of_size, total);
	} else {
		row.total = llround(total.value);
		row.min = rounded_cell(&table->columns, cells, FIELD_MIN);
		row.max = rounded_cell(&table->columns, cells, FIELD_MAX);
		rounding_add(&table->sums.of_time, total);
		count_time(table, cells, total);
	}
	/* Some exports hold each CUDA call twice, one inside the other, under one name. */
	if (row.section == SUMMARY_API &&
	    map_get(&table->sums.by_name, (uintptr_t)row.name) != MAP_ABSENT)
		return true;
	if (row.section != SUMMARY_UNREAD)
		row_sums_add(part, &table->sums, row);
	return true;
}

/* The program may print numbers too, so a line that does not follow a row must have many. */
static bool is_torn_row(const struct nsys_table *table, const struct cells *cells,
                        const struct log_line *line)
{
	if (line->number == table->last_line + 1)
		return cells->numbers > !line->unterminated;
	return cells->numbers >= NUMBERS_IN_ROW && table->time < table->least_time;
}

static bool has_rows(const struct nsys_table *table)
{
	return table->sums.of_time.rows || table->sums.of_size.rows;
}

bool nsys_table_read(struct log_part *part, struct nsys_table *table, const struct log_line *line)
{
	bool follows = line->number == table->last_line + 1, is_own = true, goes_on = true;
	struct cells cells;

	if (columns_read_rule(&table->columns, line->text)) {
		table->last_line = line->number;
		return !has_rows(table);
	}
	cells = columns_split(&table->columns, line->text);
	if (!cells.numbers) {
		/* In CSV, the header of a table that is not known. */
		goes_on = !table->columns.separator || !*cells.at[TITLES_IN_HEADER - 1];
		is_own = follows && !*cells.at[0];
	} else if (table->report == NSYS_TRACE) {
		is_own = follows || cells.numbers >= NUMBERS_IN_ROW;
		if (is_own)
			trace_read_cells(part, &table->sums, &table->columns, line);
	} else if (!read_row(part, table, &cells)) {
		is_own = is_torn_row(table, &cells, line);
		if (is_own && !table->torn_line)
			table->torn_line = line->number;
	}
	if (is_own)
		table->last_line = line->number;
	free(cells.text);
	return goes_on;
}

/* Whether rounding each row could have changed their sum by more than 1%. */
static bool is_coarse(struct rounding rounding, double sum)
{
	return rounding.step > 1.5 && rounding.rows * rounding.step / 2 > sum / 100;
}

void nsys_table_check(struct log_part *part, struct nsys_table *table)
{
	double time = 0, bytes = 0;

	if (!table->sums.summary.rows.count)
		return;
	if (table->torn_line)
		log_torn_row(part, table->torn_line);
	else if (table->time < table->least_time)
		log_damage(part, table->last_line,
		           "by its percentages, the table that ends here lacks some rows");
	vec_each (row, &table->sums.summary.rows) {
		time += measured_or_0(row->total);
		bytes += measured_or_0(row->bytes);
		/* 0.000 MB is a size too small to show, and not none. */
		if (!row->bytes && table->sums.of_size.step > 1.5)
			row->bytes = NOT_MEASURED;
	}
	if (is_coarse(table->sums.of_time, time))
		log_note(part, table->first_line,
		         "this table's times are rounded by over 1%%; leave out --timeunit");
	if (is_coarse(table->sums.of_size, bytes))
		log_note(
			part, table->first_line,
			"this table's sizes are rounded by over 1%%; nsys stats --format csv:mem=B "
			"gives them exactly");
}
