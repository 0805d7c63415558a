/* How much faster each routine became, and where its remaining time goes. */
#include <string.h>

#include "formats/base/order.h"
#include "report/analysis/profile/comparison.h"
#include "report/views/columns.h"
#include "report/views/gate.h"
#include "report/views/view.h"

enum { ROWS_OF_TEXT = 30, PARTS_SHOWN = 3, PART_MIN_PERCENT = 5 };

struct settings {
	struct given_number limit;
};

static const struct option_spec options[] = {
	{ "fail-if-slower", 0, "PCT",
	  "status 3 if a routine is so much slower, or cannot be compared", option_given_number,
	  offsetof(struct settings, limit) },
	{ 0 },
};

struct diff {
	const struct profile *profiles[2];
	struct comparison comparison;
};

struct part {
	const char *name;
	uint64_t time;
};

static const char *const verdicts[] = {
	[VERDICT_FASTER] = "faster",      [VERDICT_SLOWER] = "slower",
	[VERDICT_NOISE] = "within noise", [VERDICT_GONE] = "only before",
	[VERDICT_NEW] = "only after",     [VERDICT_UNKNOWN] = NULL,
};

static const struct remainder {
	const char *key;
	enum figure figure;
} remainders[] = {
	{ "after_cpu_s", FIGURE_CPU },         { "after_kernel_s", FIGURE_KERNEL },
	{ "after_copy_s", FIGURE_COPY },       { "after_gpu_wait_s", FIGURE_GPU_WAIT },
	{ "after_mpi_s", FIGURE_MPI },         { "after_omp_wait_s", FIGURE_OMP_WAIT },
	{ "after_blocked_s", FIGURE_BLOCKED }, { "after_preempted_s", FIGURE_PREEMPTED },
};

static const struct routine *routine_on(const struct diff *diff, const struct change *change,
                                        enum side side)
{
	uint32_t index = change->routines[side];

	return index == TRACE_NONE ? NULL : &diff->profiles[side]->routines.items[index];
}

/* With callees, and without start-up. */
static struct figures remaining(const struct diff *diff, const struct change *change)
{
	const struct routine *routine = routine_on(diff, change, AFTER);
	struct figures figures = figures_unknown();

	if (routine)
		figures = !trace_tells(diff->profiles[AFTER]->trace, TELLS_THREADS)
		                  ? routine->figures
		                  : routine->with_callees;
	if (figures.of[FIGURE_GPU_WAIT] != NOT_MEASURED)
		figures.of[FIGURE_GPU_WAIT] -= measured_or_0(figures.of[FIGURE_STARTUP]);
	return figures;
}

static int compare_parts(const void *a, const void *b)
{
	const struct part *x = a, *y = b;

	return x->time != y->time ? ORDER(y->time, x->time) : strcmp(x->name, y->name);
}

/* "kernels 80%, copies 15%". Waiting for the GPU is told as what the GPU was doing. */
static void add_breakdown(struct table *table, const struct figures *figures)
{
	const uint64_t *of = figures->of;
	uint64_t kernel = measured_or_0(of[FIGURE_KERNEL]), copy = measured_or_0(of[FIGURE_COPY]);
	uint64_t wait = measured_or_0(of[FIGURE_GPU_WAIT]), whole = 0;
	struct part parts[] = {
		{ "CPU", measured_or_0(of[FIGURE_CPU]) },
		{ "kernels", kernel + figures_in_others_kernels(figures) },
		{ "copies", copy },
		{ "GPU calls", wait - MIN(wait, kernel + copy) },
		{ "MPI", measured_or_0(of[FIGURE_MPI]) },
		{ "OpenMP waits", measured_or_0(of[FIGURE_OMP_WAIT]) },
		{ "blocked", measured_or_0(of[FIGURE_BLOCKED]) },
		{ "preempted", measured_or_0(of[FIGURE_PREEMPTED]) },
	};
	char text[96] = "", *end = text;

	for (size_t i = 0; i < COUNT_OF(parts); i++)
		whole += parts[i].time;
	qsort(parts, COUNT_OF(parts), sizeof(*parts), compare_parts);
	for (size_t i = 0;
	     whole && i < PARTS_SHOWN && 100.0 * parts[i].time / whole >= PART_MIN_PERCENT; i++)
		end += sprintf(end, "%s%s %.0f%%", i ? ", " : "", parts[i].name,
		               100.0 * parts[i].time / whole);
	table_textf(table, "%s", text);
}

static void add_head(struct table *table)
{
	add_routine_columns(table);
	add_columns(table, { "before_s", "Before", UNIT_TIME, 0, 0 },
	            { "after_s", "After", UNIT_TIME, 0, 0 },
	            { "speedup", "Speed-up", UNIT_RATIO, 0, 0 },
	            { "change", "Change", UNIT_TEXT, 0, 0 },
	            { "within_noise", "Within Noise", UNIT_FLAG, COLUMN_DATA_ONLY, 0 },
	            { "noise_s", "Noise", UNIT_TIME, COLUMN_DATA_ONLY, 0 },
	            { "before_startup_s", "Start-up Before", UNIT_TIME, COLUMN_DATA_ONLY, 0 },
	            { "after_startup_s", "Start-up After", UNIT_TIME, COLUMN_DATA_ONLY, 0 },
	            { "before_device_s", "On GPU Before", UNIT_TIME, COLUMN_DATA_ONLY, 0 },
	            { "after_device_s", "On GPU After", UNIT_TIME, COLUMN_DATA_ONLY, 0 });
	for (size_t i = 0; i < COUNT_OF(remainders); i++)
		add_columns(table, { remainders[i].key, figure_column(remainders[i].figure).title,
		                     UNIT_TIME, COLUMN_DATA_ONLY, 0 });
	add_columns(table, { "remaining", "Time After Goes To", UNIT_TEXT,
	                     COLUMN_TEXT_ONLY | COLUMN_IF_ANY, 0 });
}

static void add_row(struct table *table, const struct diff *diff, const struct change *change)
{
	enum side side = change_naming_side(change);
	struct figures after = remaining(diff, change);

	add_routine_cells(table, routine_on(diff, change, side), change->label);
	table_integer(table, change->times[BEFORE]);
	table_integer(table, change->times[AFTER]);
	table_real(table, change->speedup);
	table_text(table, verdicts[change->verdict]);
	table_integer(table, change->verdict > VERDICT_NOISE ? NOT_MEASURED
	                                                     : change->verdict == VERDICT_NOISE);
	table_integer(table, change->noise);
	for (side = BEFORE; side <= AFTER; side++) {
		const struct routine *routine = routine_on(diff, change, side);

		table_integer(table,
		              routine ? routine->with_callees.of[FIGURE_STARTUP] : NOT_MEASURED);
	}
	for (side = BEFORE; side <= AFTER; side++) {
		const struct routine *routine = routine_on(diff, change, side);

		table_integer(table, routine ? routine->figures.of[FIGURE_DEVICE] : NOT_MEASURED);
	}
	for (size_t i = 0; i < COUNT_OF(remainders); i++)
		table_integer(table, after.of[remainders[i].figure]);
	add_breakdown(table, &after);
}

static void note_bases(struct report *report, const struct diff *diff)
{
	const enum figure *bases = diff->comparison.bases;

	if (bases[BEFORE] != FIGURE_ELAPSED || bases[AFTER] != FIGURE_ELAPSED)
		document_note(&report->document,
		              "A log has no elapsed times, so this compares %s with %s.",
		              figure_column(bases[BEFORE]).key, figure_column(bases[AFTER]).key);
	else if (!trace_tells(diff->profiles[BEFORE]->trace, TELLS_THREADS) ||
	         !trace_tells(diff->profiles[AFTER]->trace, TELLS_THREADS))
		document_note(&report->document,
		              "A PGI_ACC_TIME log has only a routine's kernels and copies: not its "
		              "host time, nor its callees.");
	else
		document_note(
			&report->document,
			"Clock seconds in each routine, its callees and their GPU work, on the "
			"slowest rank.%s",
			measured_or_0(diff->profiles[BEFORE]->total.of[FIGURE_STARTUP]) ||
					measured_or_0(
						diff->profiles[AFTER]->total.of[FIGURE_STARTUP])
				? " [GPU start-up] is in no other row."
				: "");
	document_member(&report->document, "compared",
	                json_pack("[ss]", figure_column(bases[BEFORE]).key,
	                          figure_column(bases[AFTER]).key));
}

static int print(struct report *report, const struct diff *diff, struct error *error)
{
	const struct settings *settings = report->settings;
	struct table table = { .key = "routines", .top = ROWS_OF_TEXT };

	document_member(&report->document, "schema", json_integer(1));
	document_member(&report->document, "before", run_json(diff->profiles[BEFORE]));
	document_member(&report->document, "after", run_json(diff->profiles[AFTER]));
	report_headline(report, "Before: ", diff->profiles[BEFORE]);
	report_headline(report, "After:  ", diff->profiles[AFTER]);
	add_head(&table);
	vec_each (change, &diff->comparison.changes)
		add_row(&table, diff, change);
	if (document_table(&report->document, &table, error))
		return -1;
	note_bases(report, diff);
	report_caveats(report, "Before: ", diff->profiles[BEFORE]);
	report_caveats(report, "After:  ", diff->profiles[AFTER]);
	if (settings->limit.given && !gate_passes(&report->document, diff->profiles,
	                                          &diff->comparison, settings->limit.value))
		report->status = STATUS_SLOWER;
	return 0;
}

static int run(struct report *report, struct error *error)
{
	struct diff diff;
	int failed;

	for (int side = BEFORE; side <= AFTER; side++) {
		struct subject subject;

		if (report_load(report, report->operands[side],
		                (struct profile_request){ .elapsed = true }, &subject, error))
			return -1;
		diff.profiles[side] = subject.profile;
	}
	diff.comparison = profiles_compare(diff.profiles[BEFORE], diff.profiles[AFTER]);
	failed = print(report, &diff, error);
	vec_free(&diff.comparison.changes);
	return failed;
}

const struct view diff_view = {
	.name = "diff",
	.operands = "BEFORE AFTER",
	.summary = "the speed-up of each routine between two runs",
	.min_operands = 2,
	.max_operands = 2,
	.options = options,
	.settings_size = sizeof(struct settings),
	.run = run,
};
