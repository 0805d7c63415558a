/* One row for each routine, or for each routine on each rank, thread or program. */
#include <string.h>

#include "formats/base/order.h"
#include "report/views/columns.h"
#include "report/views/programs.h"
#include "report/views/view.h"

enum { ROWS_OF_TEXT = 25, SPARE_BELOW_PERCENT = 5 };

struct settings {
	enum load_unit per;
};

static const struct figure_choice figures[] = {
	{ FIGURE_CALLS, COLUMN_IF_ANY, false },
	{ FIGURE_WALL, COLUMN_PART, true },
	{ FIGURE_CPU, PART_OF_SECONDS, false },
	{ FIGURE_REGION, COLUMN_TERSE, true },
	{ FIGURE_KERNEL, COLUMN_TERSE, true },
	{ FIGURE_DEVICE, COLUMN_IF_ANY | COLUMN_NO_PERCENT, true },
	{ FIGURE_COPY, COLUMN_IF_ANY, false },
	{ FIGURE_MEMSET, COLUMN_IF_ANY, false },
	{ FIGURE_MPI, PART_OF_SECONDS, false },
	{ FIGURE_GPU_WAIT, PART_OF_SECONDS, false },
	{ FIGURE_OMP_WAIT, PART_OF_SECONDS, false },
	{ FIGURE_BLOCKED, PART_OF_SECONDS, false },
	{ FIGURE_PREEMPTED, PART_OF_SECONDS, false },
	{ FIGURE_IO, COLUMN_IF_ANY, false },
	{ FIGURE_INCLUSIVE, COLUMN_EXTRA, true },
	{ FIGURE_ELAPSED, COLUMN_EXTRA, false },
	{ FIGURE_REGIONS, COLUMN_EXTRA, false },
	{ FIGURE_KERNELS, COLUMN_EXTRA, false },
	{ FIGURE_TO_DEVICE, COLUMN_EXTRA, false },
	{ FIGURE_TO_HOST, COLUMN_EXTRA, false },
	{ FIGURE_SENT, COLUMN_IF_ANY | COLUMN_BREAK, false },
	{ FIGURE_BYTES_SENT, COLUMN_IF_ANY, false },
	{ FIGURE_RECEIVED, COLUMN_IF_ANY, false },
	{ FIGURE_BYTES_RECEIVED, COLUMN_IF_ANY, false },
	{ FIGURE_COLLECTIVES, COLUMN_IF_ANY, false },
	{ FIGURE_COLLECTIVE_BYTES, COLUMN_IF_ANY, false },
};

static int set_per(void *field, const char *value, struct error *error)
{
	static const char *const units[] = { [LOADS_PER_RANK] = "rank",
		                             [LOADS_PER_THREAD] = "thread",
		                             [LOADS_PER_PROGRAM] = "program" };

	for (enum load_unit unit = LOADS_PER_RANK; unit < COUNT_OF(units); unit++) {
		if (!strcmp(value, units[unit])) {
			*(enum load_unit *)field = unit;
			return 0;
		}
	}
	return error_set(error, "'%s' is neither rank, thread nor program", value);
}

static const struct option_spec options[] = {
	{ "per", 0, "UNIT", "a row for each rank, thread or program", set_per,
	  offsetof(struct settings, per) },
	{ 0 },
};

static bool has_peers(const struct profile *profile)
{
	vec_each (program, &profile->programs)
		if (program->ranks > 1)
			return true;
	return false;
}

static void add_spread_columns(struct table *table, const struct profile *profile)
{
	unsigned of_ranks = has_peers(profile) ? COLUMN_MAJOR_ROWS : COLUMN_DATA_ONLY;

	add_columns(table, { "min_s", "Rank Min", UNIT_TIME, of_ranks | COLUMN_BREAK, 0 },
	            { "mean_s", "Mean", UNIT_TIME, of_ranks, 0 },
	            { "max_s", "Max", UNIT_TIME, of_ranks, 0 },
	            { "slowest_rank", "Slowest Rank", UNIT_NUMBER, of_ranks, 0 },
	            { "imbalance", "Work Imbalance", UNIT_FRACTION,
	              COLUMN_IF_ANY | COLUMN_MAJOR_ROWS, 0 });
}

static void add_spread_cells(struct table *table, const struct profile *profile,
                             const struct figures *own, const struct balance *balance)
{
	const struct spread *ranks = &balance->ranks;
	bool known = ranks->count || !own->of[FIGURE_WALL];
	bool has_slowest = ranks->count && ranks->largest < profile->trace->processes.count;

	table_integer(table, known ? ranks->min : NOT_MEASURED);
	table_integer(table, known ? balance->mean : NOT_MEASURED);
	table_integer(table, known ? ranks->max : NOT_MEASURED);
	table_integer(table, has_slowest ? profile->trace->processes.items[ranks->largest].rank
	                                 : NOT_MEASURED);
	table_real(table, balance->imbalance);
}

static void add_flat_columns(struct table *table, const struct profile *profile)
{
	const uint64_t *total = profile->total.of;

	add_figure_columns(table, profile, figures, COUNT_OF(figures));
	/* These two stay to say n/a, but not to say 0. */
	if (!total[FIGURE_REGION])
		table_column(table, "region_s")->flags |= COLUMN_IF_ANY;
	if (!total[FIGURE_KERNEL])
		table_column(table, "kernel_s")->flags |= COLUMN_IF_ANY;
	if (measured_or_0(total[FIGURE_COPY]) < percent_base(profile) / 100 * SPARE_BELOW_PERCENT)
		table_column(table, "copy_s")->flags |= COLUMN_SPARE;
	/* Nearly every GPU run sets a few bytes. */
	if (measured_or_0(total[FIGURE_MEMSET]) < percent_base(profile) / 100)
		table_column(table, "memset_s")->flags |= COLUMN_EXTRA;
	if (!measured_or_0(total[FIGURE_SENT]))
		table_column(table, "collectives")->flags |= COLUMN_BREAK;
}

static void fill_merged(struct table *table, const struct profile *profile, const char **labels)
{
	add_routine_columns(table);
	add_flat_columns(table, profile);
	add_spread_columns(table, profile);
	vec_each (routine, &profile->routines) {
		add_routine_cells(table, routine, labels[routine - profile->routines.items]);
		add_figure_cells(table, &routine->figures, figures, COUNT_OF(figures));
		add_spread_cells(table, profile, &routine->figures,
		                 &(struct balance){ .ranks = routine->ranks,
		                                    .mean = routine->mean,
		                                    .imbalance = routine->imbalance });
	}
}

static void add_thread_cells(struct table *table, const struct trace *trace, uint32_t place)
{
	const struct location *location = &trace->locations.items[place];
	bool is_stream = location->kind == LOCATION_STREAM;
	const struct process *process = &trace->processes.items[location->process];
	char pid[32] = "";

	if (location->process && process[-1].rank == process->rank)
		snprintf(pid, sizeof(pid), " of pid %u", process->pid);
	table_integer(table, process->rank);
	table_textf(table, "%s%u%s", is_stream ? "stream " : "", location->number, pid);
	table_integer(table, process->pid ? process->pid : NOT_MEASURED);
	table_integer(table, is_stream ? NOT_MEASURED : location->number);
	table_integer(table, is_stream ? location->number : NOT_MEASURED);
}

static void fill_apart(struct table *table, const struct profile *profile, const char **labels)
{
	bool per_thread = profile->request.loads == LOADS_PER_THREAD;
	bool hides_rank = per_thread && profile->ranks == 1;

	add_routine_columns(table);
	add_columns(table, { "rank", "Rank", UNIT_NUMBER,
	                     COLUMN_LABEL | (hides_rank ? COLUMN_DATA_ONLY : 0), 0 });
	if (per_thread)
		add_columns(
			table,
			{ "location", "Thread", UNIT_TEXT, COLUMN_LABEL | COLUMN_TEXT_ONLY, 0 },
			{ "pid", "Pid", UNIT_NUMBER, COLUMN_DATA_ONLY, 0 },
			{ "thread", "Thread", UNIT_NUMBER, COLUMN_LABEL | COLUMN_DATA_ONLY, 0 },
			{ "stream", "Stream", UNIT_NUMBER, COLUMN_LABEL | COLUMN_DATA_ONLY, 0 });
	add_flat_columns(table, profile);
	table->top = 2 * ROWS_OF_TEXT;
	vec_reserve(&table->cells, profile->loads.count * table->columns.count);
	vec_each (load, &profile->loads) {
		add_routine_cells(table, &profile->routines.items[load->routine],
		                  labels[load->routine]);
		if (per_thread)
			add_thread_cells(table, profile->trace, load->place);
		else
			table_integer(table, profile->trace->processes.items[load->place].rank);
		add_figure_cells(table, &profile->load_figures.items[load->figures], figures,
		                 COUNT_OF(figures));
	}
}

static void fill_by_program(struct table *table, const struct profile *profile, const char **labels)
{
	struct map by_process = { 0 };

	vec_each (program, &profile->programs)
		map_put(&by_process, program->process, program - profile->programs.items);
	add_routine_columns(table);
	add_columns(table, { "program", "Program", UNIT_TEXT, COLUMN_LABEL | COLUMN_ELASTIC, 0 });
	add_flat_columns(table, profile);
	add_spread_columns(table, profile);
	vec_each (load, &profile->loads) {
		const struct routine *routine = &profile->routines.items[load->routine];
		uint32_t program = map_get(&by_process, load->place);
		struct balance balance = routine_balance(profile, routine, program);
		struct figures own = profile->load_figures.items[load->figures];

		if (program == MAP_ABSENT)
			continue;
		if (profile->request.elapsed)
			own.of[FIGURE_ELAPSED] = balance.elapsed;
		add_routine_cells(table, routine, labels[load->routine]);
		table_text(table, profile->programs.items[program].name);
		add_figure_cells(table, &own, figures, COUNT_OF(figures));
		add_spread_cells(table, profile, &own, &balance);
	}
	map_free(&by_process);
}

static void note_helper_threads(struct report *report, const struct profile *profile)
{
	size_t count = 0;
	uint64_t cpu = 0;

	vec_each (thread, &profile->threads) {
		count += thread->helper ? 1 + profile->trace->locations.items[thread->location]
		                                          .later_threads
		                        : 0;
		cpu += thread->helper ? thread->cpu : 0;
	}
	if (count)
		document_note(
			&report->document,
			"Left out: %zu helper thread%s with %s of CPU time; see accreport info.",
			count, plural(count), integer_text(UNIT_SHORT_TIME, cpu).text);
}

/* A trace of runtime calls alone has no routine to charge them to. */
static void note_lack_of_routines(struct report *report, const struct profile *profile)
{
	vec_each (routine, &profile->routines)
		if (routine->role != REGION_PSEUDO)
			return;
	if (!profile->routines.count)
		document_note(&report->document, "Nothing was recorded in this time.");
	else if (trace_tells(profile->trace, TELLS_CALLS_BY_ENTRY))
		document_note(&report->document,
		              "The trace names no user routine; --libraries shows what it has.");
	else if (!trace_tells(profile->trace, TELLS_THREADS))
		document_note(&report->document, "The log names no routine; the views mpi, ranges "
		                                 "and data show what it has.");
}

static bool asks_for_elapsed(const struct document_options *asked)
{
	return asked->format != FORMAT_TEXT ||
	       (asked->sort && strcasestr(asked->sort, "elapsed")) ||
	       (asked->columns &&
	        (strcasestr(asked->columns, "elapsed") || !strcmp(asked->columns, "all")));
}

static int print(struct report *report, const struct profile *profile, const char **labels,
                 struct error *error)
{
	struct table table = { .key = "routines", .top = ROWS_OF_TEXT, .cuts_empty_rows = true };
	enum load_unit per = profile->request.loads;

	if (!trace_tells(profile->trace, TELLS_THREADS) &&
	    ((const struct settings *)report->settings)->per && !profile->load_figures.count)
		return error_set(error, "this log holds only totals; leave out --per");
	if (!trace_tells(profile->trace, TELLS_THREADS) && per > LOADS_PER_RANK)
		return error_set(error, "a log does not tell %s apart; use --per rank",
		                 per == LOADS_PER_THREAD ? "threads" : "programs");
	if (per == LOADS_PER_PROGRAM)
		fill_by_program(&table, profile, labels);
	else
		(per == LOADS_NONE ? fill_merged : fill_apart)(&table, profile, labels);
	if (!profile->request.elapsed && trace_tells(profile->trace, TELLS_THREADS) &&
	    !report->document.options.columns && table_rows(&table))
		document_mention_column(&report->document, "elapsed_s");
	if (document_table(&report->document, &table, error) ||
	    print_programs(&report->document, profile, error))
		return -1;
	note_lack_of_routines(report, profile);
	note_helper_threads(report, profile);
	return 0;
}

static int run(struct report *report, struct error *error)
{
	const struct settings *settings = report->settings;
	struct profile_request request = { .elapsed = asks_for_elapsed(&report->document.options),
		                           .loads = settings->per,
		                           .load_figures = settings->per != LOADS_NONE };

	if (report_print(report, request, print, error))
		return -1;
	report_brief_advice(report, vec_last(&report->subjects)->profile);
	return 0;
}

const struct view flat_view = {
	.name = "flat",
	.operands = "[TRACE]",
	.summary = "each routine's host, region, kernel and MPI time in one row",
	.max_operands = 1,
	.options = options,
	.settings_size = sizeof(struct settings),
	.run = run,
};
