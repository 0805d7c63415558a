#include "report/pgprof/listing.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "formats/base/order.h"
#include "formats/base/print.h"
#include "formats/base/text.h"
#include "formats/pgi/quantity.h"
#include "formats/pgi/tables.h"

const char *const listing_field_names[FIELD_COUNT] = {
#define X(id, name, top, bottom) name,
	LISTING_FIELDS(X)
#undef X
};

static const char *const titles[FIELD_COUNT][2] = {
#define X(id, name, top, bottom) { top, bottom },
	LISTING_FIELDS(X)
#undef X
};

const char *const statistic_names[STAT_COUNT] = { "max", "avg", "min", "proc", "thread" };

struct row {
	const struct routine *routine;
	const char *label;
	struct figures figures;  /* of what is chosen: everything, a process or a thread */
	double time[STAT_COUNT]; /* nanoseconds */
	double order;            /* by the sort key, if that is a number */
	const char *order_text;
};

struct rows {
	VEC(struct row) all;
	struct figures total;
};

struct profile_request listing_request(void)
{
	return (struct profile_request){ .loads = LOADS_PER_THREAD, .load_figures = true };
}

struct listing listing_of(const struct profile *profile, const char *datafile)
{
	struct listing listing = { .profile = profile,
		                   .datafile = datafile,
		                   .sort_field = FIELD_TIME,
		                   .select_field = FIELD_COUNT,
		                   .process = TRACE_NONE,
		                   .thread = TRACE_NONE };

	listing.shown[FIELD_CALLS] = listing.shown[FIELD_TIME] = true;
	listing.shown[FIELD_NAME] = listing.shown[FIELD_FILE] = listing.shown[FIELD_LINE] = true;
	listing.shown[FIELD_MESSAGES] = listing.shown[FIELD_BYTES] =
		profile->total.of[FIGURE_SENT] != NOT_MEASURED &&
		(profile->ranks > 1 || profile->total.of[FIGURE_SENT]);
	if (profile->total.of[FIGURE_WALL] == NOT_MEASURED) {
		listing.shown[FIELD_KERNEL] = true;
		listing.sort_field = FIELD_KERNEL;
	}
	return listing;
}

static double number(uint64_t value)
{
	return value == NOT_MEASURED ? NAN : (double)value;
}

static double field_value(const struct figures *figures, enum listing_field field)
{
	static const enum figure sources[FIELD_COUNT] = {
		[FIELD_CALLS] = FIGURE_CALLS,
		[FIELD_TIME] = FIGURE_WALL,
		[FIELD_COST] = FIGURE_INCLUSIVE,
		[FIELD_REGION] = FIGURE_REGION,
		[FIELD_KERNEL] = FIGURE_KERNEL,
		[FIELD_MESSAGES_SENT] = FIGURE_SENT,
		[FIELD_MESSAGES_RECEIVED] = FIGURE_RECEIVED,
		[FIELD_BYTES_SENT] = FIGURE_BYTES_SENT,
		[FIELD_BYTES_RECEIVED] = FIGURE_BYTES_RECEIVED,
	};
	const uint64_t *of = figures->of;

	if (field == FIELD_TIME_PER_CALL)
		return of[FIGURE_CALLS] ? number(of[FIGURE_WALL]) / number(of[FIGURE_CALLS]) / 1e6
		                        : NAN;
	if (field == FIELD_MESSAGES)
		return number(of[FIGURE_SENT]) + number(of[FIGURE_RECEIVED]);
	if (field == FIELD_BYTES)
		return number(of[FIGURE_BYTES_SENT]) + number(of[FIGURE_BYTES_RECEIVED]);
	return number(of[sources[field]]);
}

static bool is_time(enum listing_field field)
{
	return field >= FIELD_TIME && field <= FIELD_KERNEL;
}

/* What a time is a percentage of. */
static double whole_of(const struct figures *total, enum listing_field field)
{
	return field_value(total, field == FIELD_COST ? FIELD_TIME : field);
}

/* A rank's forked children count as part of it. They follow it in the trace. */
static uint32_t first_of_rank(const struct trace *trace, uint32_t process)
{
	while (process &&
	       trace->processes.items[process - 1].rank == trace->processes.items[process].rank)
		process--;
	return process;
}

/* A routine's figures by process, and on the chosen thread. */
struct breakdown {
	struct figures *processes, thread;
};

static void break_down(const struct listing *listing, const struct load *load,
                       struct breakdown *breakdown)
{
	const struct profile *profile = listing->profile;
	const struct figures *figures = &profile->load_figures.items[load->figures];
	const struct location *location;

	if (!trace_tells(profile->trace, TELLS_THREADS)) {
		figures_add(&breakdown->processes[load->place], figures);
		return;
	}
	location = &profile->trace->locations.items[load->place];
	figures_add(&breakdown->processes[first_of_rank(profile->trace, location->process)],
	            figures);
	if (location->kind == LOCATION_THREAD &&
	    location->process == (listing->process == TRACE_NONE ? 0 : listing->process) &&
	    location->number == (listing->thread == TRACE_NONE ? 0 : listing->thread))
		figures_add(&breakdown->thread, figures);
}

/* Over the processes that ran the routine. */
static void compute_statistics(const struct listing *listing, const struct breakdown *breakdown,
                               enum listing_field field, double out[STAT_COUNT])
{
	size_t processes = listing->profile->trace->processes.count, ran = 0;
	double sum = 0;

	out[STAT_MAX] = out[STAT_MIN] = NAN;
	for (size_t i = 0; i < processes; i++) {
		double value = field_value(&breakdown->processes[i], field);

		if (isnan(value))
			continue;
		out[STAT_MAX] = fmax(out[STAT_MAX], value);
		out[STAT_MIN] = fmin(out[STAT_MIN], value);
		sum += value;
		ran++;
	}
	out[STAT_AVG] = ran ? sum / ran : NAN;
	out[STAT_PROCESS] = field_value(
		&breakdown->processes[listing->process == TRACE_NONE ? 0 : listing->process],
		field);
	out[STAT_THREAD] = field_value(&breakdown->thread, field);
}

static void fill_row(const struct listing *listing, const struct breakdown *breakdown,
                     struct row *row)
{
	double keys[STAT_COUNT];

	row->figures = row->routine->figures;
	if (listing->thread != TRACE_NONE)
		row->figures = breakdown->thread;
	else if (listing->process != TRACE_NONE)
		row->figures = breakdown->processes[listing->process];
	compute_statistics(listing, breakdown, FIELD_TIME, row->time);
	if (listing->sort_field == FIELD_LINE) {
		row->order = -(double)row->routine->line;
	} else if (listing->sort_field >= FIELD_NAME) {
		row->order_text =
			listing->sort_field == FIELD_NAME
				? row->label
				: profile_short_path(listing->profile, row->routine->file);
	} else {
		compute_statistics(listing, breakdown, listing->sort_field, keys);
		row->order = keys[listing->sort_statistic];
		if (listing->sort_statistic == STAT_MAX &&
		    (listing->process != TRACE_NONE || isnan(row->order)))
			row->order = field_value(&row->figures, listing->sort_field);
	}
}

static int by_order(const void *left, const void *right)
{
	const struct row *a = left, *b = right;
	double first = isnan(a->order) ? -INFINITY : a->order;
	double second = isnan(b->order) ? -INFINITY : b->order;
	int texts = a->order_text ? strcmp(a->order_text, b->order_text) : 0;

	return texts ?: ORDER(second, first) ?: ORDER(a->routine, b->routine);
}

static struct rows collect_rows(const struct listing *listing)
{
	const struct profile *profile = listing->profile;
	size_t processes = MAX(profile->trace->processes.count, 1), next = 0;
	struct breakdown breakdown = { .processes = mem_zeroed(processes, sizeof(struct figures)) };
	const char **labels = profile_labels(profile);
	struct rows rows = { .total = figures_unknown() };

	for (uint32_t i = 0; i < profile->routines.count; i++) {
		struct row row = { .routine = &profile->routines.items[i], .label = labels[i] };

		breakdown.thread = figures_unknown();
		for (size_t process = 0; process < processes; process++)
			breakdown.processes[process] = figures_unknown();
		for (; next < profile->loads.count && profile->loads.items[next].routine == i;
		     next++)
			break_down(listing, &profile->loads.items[next], &breakdown);
		fill_row(listing, &breakdown, &row);
		figures_add(&rows.total, &row.figures);
		if (!figures_are_empty(&row.figures))
			vec_push(&rows.all, row);
	}
	vec_sort(&rows.all, by_order);
	free(breakdown.processes);
	free(labels);
	return rows;
}

static bool is_selected(const struct listing *listing, const struct rows *rows,
                        const struct row *row)
{
	enum listing_field field = listing->select_field;
	double value;

	if (field == FIELD_COUNT)
		return true;
	value = field_value(&row->figures, field);
	return (is_time(field) ? 100 * value / whole_of(&rows->total, field) : value) >
	       listing->cutoff;
}

static void add_time(struct text_grid *grid, const struct listing *listing, double ns, double whole)
{
	if (isnan(ns))
		text_grid_add(grid, "n/a");
	else if (listing->raw_times)
		text_grid_add(grid, "%.6f", ns / 1e9);
	else
		text_grid_add(grid, "%.0f", whole > 0 ? 100 * ns / whole : 0);
}

static void add_number(struct text_grid *grid, const struct listing *listing,
                       const struct figures *figures, const struct figures *total,
                       enum listing_field field)
{
	double value = field_value(figures, field);

	if (is_time(field))
		add_time(grid, listing, value, whole_of(total, field));
	else if (isnan(value))
		text_grid_add(grid, "n/a");
	else if (field == FIELD_TIME_PER_CALL)
		text_grid_add(grid, "%.6f", value);
	else
		text_grid_add(grid, "%s", grouped(fmin(value, 0x1p63)).text);
}

static void add_title(struct text_grid *grid, const struct listing *listing,
                      enum listing_field field, int line)
{
	const char *unit = listing->raw_times ? "(secs)" : "(%)";

	text_grid_add(grid, "%s%s", titles[field][line], line && is_time(field) ? unit : "");
}

static void add_titles(struct text_grid *grid, const struct listing *listing, int line)
{
	static const char *const names[STAT_COUNT] = { "Max", "Avg", "Min", "Process", "Thread" };

	for (enum listing_field field = 0; field < FIELD_COUNT; field++) {
		if (listing->shown[field])
			add_title(grid, listing, field, line);
		for (int statistic = 0; field == FIELD_TIME && statistic < STAT_COUNT; statistic++)
			if (listing->statistics[statistic])
				text_grid_add(grid, "%s", line ? "Time(secs)" : names[statistic]);
	}
}

static void add_row(struct text_grid *grid, const struct listing *listing, const struct rows *rows,
                    const struct row *row)
{
	const struct listing in_seconds = { .raw_times = true };
	const struct routine *routine = row->routine;

	for (enum listing_field field = 0; field < FIELD_NAME; field++) {
		if (listing->shown[field])
			add_number(grid, listing, &row->figures, &rows->total, field);
		for (int statistic = 0; field == FIELD_TIME && statistic < STAT_COUNT; statistic++)
			if (listing->statistics[statistic])
				add_time(grid, &in_seconds, row->time[statistic], 0);
	}
	if (listing->shown[FIELD_NAME])
		text_grid_add(grid, "%s", row->label);
	if (listing->shown[FIELD_FILE])
		text_grid_add(grid, "%s",
		              *routine->file ? profile_short_path(listing->profile, routine->file)
		                             : "n/a");
	if (listing->shown[FIELD_LINE])
		text_grid_add(grid, routine->line ? "%" PRIu32 : "n/a", routine->line);
}

static void print_heading(FILE *out, const struct listing *listing, const struct rows *rows)
{
	const struct profile *profile = listing->profile;
	const struct trace *trace = profile->trace;
	double total = number(rows->total.of[FIGURE_WALL]);

	fputs("Profile output - ", out);
	pgprof_date_write(out, time(NULL));
	fputc('\n', out);
	print_line(out, "%-34s: %s", "Program", trace->program);
	print_line(out, "%-34s: %s", "Datafile", listing->datafile);
	fprintf(out, "%-34s: ", "Process");
	if (listing->process != TRACE_NONE)
		fprintf(out, "%" PRIu32 "\n", trace->processes.items[listing->process].rank);
	else
		fputs(profile->ranks > 1 ? "all\n" : "0\n", out);
	if (listing->thread != TRACE_NONE)
		fprintf(out, "%-34s: %" PRIu32 "\n", "Thread", listing->thread);
	fprintf(out, isnan(total) ? "%-34s: n/a\n" : "%-34s: %.6f secs\n", "Total Time for Process",
	        total / 1e9);
	fprintf(out, "Sort by %s%s%s \n",
	        listing->sort_field < FIELD_NAME ? statistic_names[listing->sort_statistic] : "",
	        listing->sort_field < FIELD_NAME ? " " : "",
	        listing_field_names[listing->sort_field]);
	if (listing->select_field == FIELD_COUNT)
		fputs("Select all\n\n\n", out);
	else
		fprintf(out, "Select %s > %g%s\n\n\n", listing_field_names[listing->select_field],
		        listing->cutoff, is_time(listing->select_field) ? "%" : "");
}

void listing_print(FILE *out, const struct listing *listing)
{
	struct rows rows = collect_rows(listing);
	struct text_grid grid = { 0 };

	print_heading(out, listing, &rows);
	add_titles(&grid, listing, 0);
	grid.columns = grid.cells.count;
	add_titles(&grid, listing, 1);
	vec_each (row, &rows.all)
		if (is_selected(listing, &rows, row))
			add_row(&grid, listing, &rows, row);
	classic_table_write(out, &grid);
	text_grid_free(&grid);
	vec_free(&rows.all);
}

void listing_print_lines(FILE *out, const struct listing *listing, uint32_t routine)
{
	static const enum listing_field fields[] = { FIELD_TIME, FIELD_REGION, FIELD_KERNEL,
		                                     FIELD_FILE, FIELD_LINE };
	const struct profile *profile = listing->profile;
	struct text_grid grid = { .columns = COUNT_OF(fields) };

	for (size_t i = 0; i < 2 * COUNT_OF(fields); i++)
		add_title(&grid, listing, fields[i % COUNT_OF(fields)], i >= COUNT_OF(fields));
	vec_each (line, &profile->lines) {
		if (line->routine != routine)
			continue;
		for (size_t i = 0; fields[i] != FIELD_FILE; i++)
			add_number(&grid, listing, &line->figures, &profile->total, fields[i]);
		text_grid_add(&grid, "%s",
		              *line->file ? profile_short_path(profile, line->file) : "n/a");
		text_grid_add(&grid, line->line ? "%" PRIu32 : "n/a", line->line);
	}
	classic_table_write(out, &grid);
	text_grid_free(&grid);
}

void listing_export(FILE *out, const struct profile *profile)
{
	static const struct {
		enum figure figure;
		int decimals;
	} columns[] = { { FIGURE_WALL, 3 }, { FIGURE_REGION, 4 }, { FIGURE_KERNEL, 4 } };
	struct text_grid grid = { .columns = 1 + COUNT_OF(columns) };
	const char **labels = profile_labels(profile);

	text_grid_add(&grid, "Function");
	for (size_t i = 0; i < COUNT_OF(columns); i++)
		text_grid_add(&grid, "%s", figure_title(columns[i].figure));
	vec_each (routine, &profile->routines) {
		text_grid_add(&grid, "%s", labels[routine - profile->routines.items]);
		for (size_t i = 0; i < COUNT_OF(columns); i++) {
			double ns = number(routine->figures.of[columns[i].figure]);
			double whole = fmax(1, number(profile->total.of[columns[i].figure]));

			text_grid_add(&grid, isnan(ns) ? "n/a" : "%.*f = %.0f%%",
			              columns[i].decimals, ns / 1e9, 100 * ns / whole);
		}
	}
	exported_table_write(out, &grid, profile->trace->program,
	                     profile->trace->epoch / 1000000000);
	text_grid_free(&grid);
	free(labels);
}
