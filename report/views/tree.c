/* The call tree: from the top, from the bottom, or around one routine. */
#include <math.h>

#include "formats/base/order.h"
#include "report/analysis/profile/trees.h"
#include "report/views/columns.h"
#include "report/views/view.h"

#define LEAST_PERCENT_OF_TEXT 0.5

/* Deeper levels are numbered rather than indented. */
enum { INDENTED_LEVELS = 16 };

struct settings {
	bool top_down, bottom_up;
	const char *callers, *callees;
	uint64_t depth;
	struct given_number least;
};

#define FIELD(name) offsetof(struct settings, name)

static const struct option_spec options[] = {
	{ "top-down", 0, NULL, NULL, option_flag, FIELD(top_down) },
	{ "bottom-up", 0, NULL, "each routine's own time, by its callers", option_flag,
	  FIELD(bottom_up) },
	{ "callers", 0, "ROUTINE", "who called it", option_text, FIELD(callers) },
	{ "callees", 0, "ROUTINE", "what it called", option_text, FIELD(callees) },
	{ "depth", 0, "N", "only so many levels", option_count, FIELD(depth) },
	{ "min-percent", 0, "PCT", "leave out smaller branches (0.5 in text, else 0)",
	  option_given_number, FIELD(least) },
	{ 0 },
};

static const struct figure_choice figures[] = {
	{ FIGURE_CALLS, COLUMN_IF_ANY, false },
	{ FIGURE_KERNEL, COLUMN_IF_ANY, false },
	{ FIGURE_DEVICE, COLUMN_IF_ANY, false },
	{ FIGURE_MPI, COLUMN_IF_ANY | COLUMN_SPARE, false },
	{ FIGURE_REGION, COLUMN_IF_ANY | COLUMN_SPARE, false },
	{ FIGURE_COPY, COLUMN_IF_ANY | COLUMN_SPARE, false },
	{ FIGURE_MEMSET, COLUMN_IF_ANY | COLUMN_SPARE, false },
	{ FIGURE_IO, COLUMN_IF_ANY | COLUMN_SPARE, false },
	{ FIGURE_CPU, COLUMN_EXTRA, false },
	{ FIGURE_GPU_WAIT, COLUMN_EXTRA, false },
	{ FIGURE_OMP_WAIT, COLUMN_EXTRA, false },
	{ FIGURE_BLOCKED, COLUMN_EXTRA, false },
	{ FIGURE_PREEMPTED, COLUMN_EXTRA, false },
};

struct listing {
	const struct settings *settings;
	const struct profile *profile;
	const char **labels;
	uint64_t least;
	const struct document *document;
	struct table table;
	size_t left_out;
};

static void add_head(struct listing *listing)
{
	const struct settings *settings = listing->settings;
	uint64_t whole = percent_base(listing->profile);
	struct table *table = &listing->table;

	add_routine_columns(table);
	add_columns(table, { "id", "Id", UNIT_NUMBER, COLUMN_DATA_ONLY, 0 },
	            { "parent", "Parent", UNIT_NUMBER, COLUMN_DATA_ONLY, 0 },
	            { "depth", "Depth", UNIT_NUMBER, COLUMN_DATA_ONLY, 0 },
	            { "inclusive_s", "Inclusive", UNIT_TIME,
	              settings->bottom_up ? COLUMN_DATA_ONLY : 0, whole },
	            { "wall_s", "Seconds", UNIT_TIME, 0, settings->bottom_up ? whole : 0 });
	add_figure_columns(table, listing->profile, figures, COUNT_OF(figures));
	use_short_titles(table);
	if (settings->bottom_up || settings->callers)
		table->heading =
			"Under each routine are its callers, with the part of its time that "
			"came through them.";
}

static void add_row(struct listing *listing, const struct call *call, uint32_t id)
{
	struct table *table = &listing->table;
	int indent = 2 * MIN(call->depth, INDENTED_LEVELS);
	char level[16] = "";

	if (call->depth > INDENTED_LEVELS)
		snprintf(level, sizeof(level), "%u: ", call->depth);
	add_routine_cells(table, &listing->profile->routines.items[call->routine],
	                  pool_format(&table->texts, "%*s%s%s", indent, "", level,
	                              listing->labels[call->routine]));
	table_integer(table, id);
	table_integer(table, call->parent == TRACE_NONE ? NOT_MEASURED : call->parent);
	table_integer(table, call->depth);
	table_integer(table, listing->settings->bottom_up ? NOT_MEASURED
	                                                  : call->with_callees.of[FIGURE_WALL]);
	table_integer(table, call->own.of[FIGURE_WALL]);
	add_figure_cells(table, &call->with_callees, figures, COUNT_OF(figures));
}

/* By node: whether --filter admits it or a node below it. The caller frees the result. */
static bool *find_admitted(const struct listing *listing, const struct call *calls, size_t count)
{
	size_t routines = listing->profile->routines.count;
	bool *matches = mem_zeroed(routines, sizeof(*matches));
	bool *admitted = mem_zeroed(count, sizeof(*admitted));

	for (size_t i = 0; i < routines; i++)
		matches[i] = document_filter_admits(listing->document, listing->labels[i]) ||
		             document_filter_admits(listing->document,
		                                    listing->profile->routines.items[i].name);
	for (size_t i = count; i-- > 0;) {
		admitted[i] |= matches[calls[i].routine];
		if (calls[i].parent != TRACE_NONE)
			admitted[calls[i].parent] |= admitted[i];
	}
	free(matches);
	return admitted;
}

/* A child never outweighs its parent, so what is left out is whole branches. */
static void add_rows(struct listing *listing, const struct call *calls, size_t count)
{
	uint64_t depth = listing->settings->depth;
	bool *admitted = find_admitted(listing, calls, count);

	for (size_t i = 0; i < count; i++) {
		if (!admitted[i] || (depth && calls[i].depth >= depth))
			continue;
		if (figures_weight(&calls[i].with_callees) >= listing->least)
			add_row(listing, &calls[i], i);
		else
			listing->left_out++;
	}
	free(admitted);
}

static int cut_tree(struct listing *listing, double percent, struct call_tree *tree,
                    struct error *error)
{
	const struct settings *settings = listing->settings;
	const struct profile *profile = listing->profile;
	const char *name = settings->callers ? settings->callers : settings->callees;
	uint32_t routine;

	listing->least = ceil(percent_base(profile) * fmin(percent, 100) / 100);
	if (settings->bottom_up)
		*tree = tree_bottom_up(profile, listing->least);
	if (!name)
		return 0;
	if (profile_find_routine(profile, name, &routine, error))
		return -1;
	listing->least = figures_weight(&profile->routines.items[routine].with_callees) *
	                 fmin(percent, 100) / 100;
	*tree = (settings->callers ? tree_of_callers : tree_of_callees)(profile, routine);
	return 0;
}

static int print(struct report *report, const struct profile *profile, const char **labels,
                 struct error *error)
{
	const struct settings *settings = report->settings;
	struct listing listing = { settings, profile, labels, .document = &report->document,
		                   .table = { .key = "nodes", .filtered = true } };
	bool is_text = report->document.options.format == FORMAT_TEXT;
	double percent = settings->least.given ? settings->least.value
	                 : is_text             ? LEAST_PERCENT_OF_TEXT
	                                       : 0;
	struct call_tree tree = { 0 };

	if (!trace_tells(profile->trace, TELLS_THREADS) && !profile->calls.count)
		return error_set(error, "this log holds no call paths; try accreport flat");
	if (cut_tree(&listing, percent, &tree, error))
		return -1;
	add_head(&listing);
	if (settings->bottom_up || settings->callers || settings->callees)
		add_rows(&listing, tree.calls.items, tree.calls.count);
	else
		add_rows(&listing, profile->calls.items, profile->calls.count);
	vec_free(&tree.calls);
	if (document_table(&report->document, &listing.table, error))
		return -1;
	if (listing.left_out || (settings->bottom_up && percent))
		document_note(&report->document,
		              "Branches under %g%% are left out (--min-percent).", percent);
	return 0;
}

static int run(struct report *report, struct error *error)
{
	const struct settings *settings = report->settings;

	if (settings->top_down + settings->bottom_up + !!settings->callers + !!settings->callees >
	    1) {
		report->status = STATUS_BAD_USAGE;
		return error_set(error,
		                 "choose one of --top-down, --bottom-up, --callers and --callees");
	}
	return report_print(report, (struct profile_request){ 0 }, print, error);
}

const struct view tree_view = {
	.name = "tree",
	.operands = "[TRACE]",
	.summary = "the call tree, top-down or bottom-up, or the callers of one routine",
	.max_operands = 1,
	.options = options,
	.settings_size = sizeof(struct settings),
	.run = run,
};
