/* One routine's source, with host, region, kernel, device and copy time against each line. */
#include <string.h>

#include "formats/base/files.h"
#include "formats/base/order.h"
#include "formats/pgi/feedback.h"
#include "report/analysis/profile/kernels.h"
#include "report/analysis/profile/trees.h"
#include "report/analysis/source/source_text.h"
#include "report/views/columns.h"
#include "report/views/view.h"

/* In text, a longer routine shows only the lines around those with figures. */
enum { WHOLE_ROUTINE_LINES = 150, CONTEXT_LINES = 3, TAB_WIDTH = 8 };
enum { ELSEWHERE_PERCENT = 5 };

struct settings {
	const char *folders, *feedback;
	bool all_lines;
};

static const struct option_spec options[] = {
	{ "source-dir", 0, "DIR|OLD=NEW", SOURCE_DIR_HELP, option_text,
	  offsetof(struct settings, folders) },
	{ "feedback", 0, "BUILD_LOG", "set -Minfo and -fopt-info messages beside their lines",
	  option_text, offsetof(struct settings, feedback) },
	{ "all-lines", 0, NULL, "list a long routine in full", option_flag,
	  offsetof(struct settings, all_lines) },
	{ 0 },
};

static const struct figure_choice figures[] = {
	{ FIGURE_WALL, 0, false },
	{ FIGURE_CPU, PART_OF_SECONDS, false },
	{ FIGURE_REGION, COLUMN_IF_ANY, false },
	{ FIGURE_KERNEL, COLUMN_IF_ANY, false },
	{ FIGURE_DEVICE, COLUMN_IF_ANY, false },
	{ FIGURE_COPY, COLUMN_IF_ANY, false },
	{ FIGURE_MEMSET, COLUMN_IF_ANY | COLUMN_SPARE, false },
	{ FIGURE_MPI, PART_OF_SECONDS, false },
	{ FIGURE_GPU_WAIT, PART_OF_SECONDS, false },
	{ FIGURE_OMP_WAIT, PART_OF_SECONDS, false },
	{ FIGURE_BLOCKED, PART_OF_SECONDS, false },
	{ FIGURE_PREEMPTED, PART_OF_SECONDS, false },
	{ FIGURE_IO, COLUMN_IF_ANY | COLUMN_SPARE, false },
};

struct listing {
	const char *output; /* from -o, or NULL */
	bool replaces_input;
	const struct settings *settings;
	const struct profile *profile;
	const struct routine *routine;
	const struct line *begin, *end; /* the routine's */
	struct line nothing;            /* a line without figures */
	uint64_t heaviest;
	bool is_text;
	struct feedback feedback;
	struct table table;
};

/* The part of the listing that is in one file. */
struct passage {
	const char *file;
	const struct line *begin, *end;
	struct source_text text;
	uint32_t first, last; /* lines listed even without figures */
	bool is_abridged;
};

static void add_head(struct listing *listing)
{
	struct table *table = &listing->table;

	add_columns(table, { "file", "File", UNIT_TEXT, COLUMN_DATA_ONLY, 0 },
	            { "line", "Line", UNIT_NUMBER, COLUMN_DATA_ONLY | COLUMN_LABEL, 0 },
	            { "text", "Text", UNIT_TEXT, COLUMN_DATA_ONLY | COLUMN_LABEL, 0 });
	add_figure_columns(table, listing->profile, figures, COUNT_OF(figures));
	use_short_titles(table);
	add_columns(table, { "callees_s", "Callees", UNIT_TIME, COLUMN_IF_ANY, 0 },
	            { "stall", "GPU Mostly", UNIT_TEXT, COLUMN_IF_ANY, 0 },
	            { "bar", "", UNIT_BAR, COLUMN_TEXT_ONLY, 0 },
	            { "source", " Line  Source", UNIT_TEXT,
	              COLUMN_TEXT_ONLY | COLUMN_LABEL | COLUMN_OVERHANG, 0 });
	if (listing->settings->feedback)
		add_columns(table, { "feedback", "Feedback", UNIT_TEXT, COLUMN_DATA_ONLY, 0 });
}

static uint64_t line_weight(const struct figures *line)
{
	uint64_t host = MAX(measured_or_0(line->of[FIGURE_INCLUSIVE]),
	                    measured_or_0(line->of[FIGURE_REGION]));

	return MAX(host, figures_weight(line));
}

static void add_figures(struct listing *listing, const struct line *measured)
{
	const struct figures *line = &measured->figures;
	uint64_t inclusive = line->of[FIGURE_INCLUSIVE];
	const char *stall = stall_words(measured->stall);

	add_figure_cells(&listing->table, line, figures, COUNT_OF(figures));
	table_integer(&listing->table, inclusive == NOT_MEASURED
	                                       ? NOT_MEASURED
	                                       : inclusive - MIN(inclusive, line->of[FIGURE_WALL]));
	table_text(&listing->table, !stall && listing->is_text ? "" : stall);
	table_real(&listing->table, (double)line_weight(line) / MAX(listing->heaviest, 1));
}

/* A row of text alone. */
static void add_remark(struct listing *listing, const char *mark, const char *remark)
{
	struct table *table = &listing->table;

	if (!listing->is_text)
		return;
	table_text(table, "");
	table_integer(table, 0);
	table_text(table, "");
	add_figures(listing, &listing->nothing);
	table_textf(table, "%5s  %s", mark, remark);
	if (listing->settings->feedback)
		table_text(table, "");
}

/* The caller frees it. */
static char *without_tabs(const char *text)
{
	char *expanded = mem_zeroed(strlen(text) + 1, TAB_WIDTH), *end = expanded;

	for (; *text; text++)
		do
			*end++ = *text == '\t' ? ' ' : *text;
		while (*text == '\t' && (end - expanded) % TAB_WIDTH);
	return expanded;
}

static bool is_about(const struct listing *listing, const struct feedback_message *message,
                     const char *file, uint32_t line)
{
	return message->line == line && feedback_concerns(message, file, listing->routine->name);
}

static void add_feedback(struct listing *listing, const char *file, uint32_t line)
{
	char *all = mem_strdup(""), *longer;

	vec_each (message, &listing->feedback.messages) {
		if (!is_about(listing, message, file, line))
			continue;
		longer = mem_format("%s%s%s", all, *all ? "\n" : "", message->text);
		free(all);
		all = longer;
	}
	table_textf(&listing->table, "%s", all);
	free(all);
	vec_each (message, &listing->feedback.messages)
		if (is_about(listing, message, file, line))
			add_remark(listing, "^", message->text);
}

static void add_line(struct listing *listing, const struct passage *passage, uint32_t line,
                     const struct line *own)
{
	struct table *table = &listing->table;
	const char *text = source_text_line(&passage->text, line);
	char *shown = without_tabs(text ? text : "");

	table_text(table, passage->file);
	add_line_cell(table, line);
	table_text(table, text ? pool_intern(&table->texts, text) : NULL);
	add_figures(listing, own ? own : &listing->nothing);
	if (line)
		table_textf(table, "%5u  %s", line, shown);
	else
		table_text(table, "       (no line known)");
	if (listing->settings->feedback)
		add_feedback(listing, passage->file, line);
	free(shown);
}

static bool has_feedback(const struct listing *listing, const struct passage *passage,
                         uint32_t line)
{
	vec_each (message, &listing->feedback.messages)
		if (is_about(listing, message, passage->file, line))
			return true;
	return false;
}

/* `next` is the first line with figures after this one. */
static bool is_listed(const struct listing *listing, const struct passage *passage, uint32_t line,
                      const struct line *next)
{
	if (has_feedback(listing, passage, line))
		return true;
	if (!source_text_line(&passage->text, line))
		return false;
	return !passage->is_abridged || line == passage->first || line == passage->last ||
	       (next < passage->end && next->line - line <= CONTEXT_LINES) ||
	       (next > passage->begin && line - next[-1].line <= CONTEXT_LINES);
}

static void add_passage(struct listing *listing, const struct passage *passage)
{
	const struct line *next = passage->begin;
	bool skipping = false;

	for (; next < passage->end && next->line < passage->first; next++)
		add_line(listing, passage, next->line, next);
	for (uint32_t line = passage->first; line && line <= passage->last; line++) {
		bool has_figures = next < passage->end && next->line == line;
		bool was_skipping = skipping;

		skipping = !has_figures && !is_listed(listing, passage, line, next);
		if (!skipping)
			add_line(listing, passage, line, has_figures ? next++ : NULL);
		else if (!was_skipping && passage->text.path)
			add_remark(listing, "...", "");
	}
	for (; next < passage->end; next++)
		add_line(listing, passage, next->line, next);
}

static void choose_lines(const struct listing *listing, struct passage *passage)
{
	enum { ROUTINE_LINES_MAX = 1 << 20 };
	const struct routine *routine = listing->routine;
	uint32_t last = passage->begin < passage->end ? passage->end[-1].line : 0;

	passage->first = routine->line;
	last = MAX(MAX(last, routine->end_line), routine->line);
	passage->last = source_text_routine_end(&passage->text, routine, last);
	passage->last = MIN(passage->last, (uint64_t)passage->first + ROUTINE_LINES_MAX);
	passage->is_abridged = listing->is_text && !listing->settings->all_lines &&
	                       passage->last - passage->first > WHOLE_ROUTINE_LINES;
}

static void warn_about_text(struct trace *trace, const struct passage *passage)
{
	if (!*passage->file)
		return;
	if (passage->text.state == SOURCE_REFUSED)
		trace_warn(trace,
		           "%s is not shown: it is unreadable, over 64 MiB, or not known to be "
		           "source, in which case name its folder with --source-dir.",
		           passage->file);
	else if (passage->text.state == SOURCE_MISSING)
		trace_warn(trace,
		           "%s was not found; name its folder with --source-dir DIR or OLD=NEW.",
		           passage->file);
	else if (passage->text.changed)
		trace_warn(trace, "%s has changed since the recording; its lines may have moved.",
		           passage->text.path);
}

/* A log of several folders has messages on each one's step.f90. Those on others' are dropped. */
static void drop_feedback_on_namesakes(struct listing *listing, const char *file)
{
	const char *ending = profile_short_path(listing->profile, file);
	unsigned needed = paths_common_ending(ending, ending);
	struct feedback *feedback = &listing->feedback;
	size_t kept = 0;

	vec_each (message, &feedback->messages)
		needed = MAX(needed, paths_common_ending(message->file, file));
	vec_each (message, &feedback->messages) {
		unsigned common = paths_common_ending(message->file, file);

		if (*message->file != '/' || message->file_guessed || !common || common >= needed)
			feedback->messages.items[kept++] = *message;
	}
	feedback->messages.count = kept;
}

static void add_file(struct listing *listing, const char *file)
{
	struct trace *trace = listing->profile->trace;
	struct passage passage = { .file = file, .begin = listing->begin };

	while (passage.begin < listing->end && strcmp(passage.begin->file, file) != 0)
		passage.begin++;
	for (passage.end = passage.begin;
	     passage.end < listing->end && !strcmp(passage.end->file, file);)
		passage.end++;
	passage.text = source_text_read(trace, file, listing->settings->folders, SOURCE_TO_VIEW);
	warn_about_text(trace, &passage);
	listing->replaces_input |= listing->output && passage.text.path &&
	                           files_are_same(listing->output, passage.text.path);
	if (!strcmp(file, listing->routine->file))
		choose_lines(listing, &passage);
	else if (*file)
		add_remark(listing, "in", file);
	add_passage(listing, &passage);
	source_text_free(&passage.text);
}

static void find_lines(struct listing *listing, uint32_t routine)
{
	vec_each (line, &listing->profile->lines) {
		if (line->routine != routine)
			continue;
		if (!listing->begin)
			listing->begin = line;
		listing->end = line + 1;
		listing->heaviest = MAX(listing->heaviest, line_weight(&line->figures));
	}
	for (int i = 0; i < FIGURE_COUNT; i++)
		listing->nothing.figures.of[i] =
			listing->profile->total.of[i] == NOT_MEASURED ? NOT_MEASURED : 0;
}

static void note_routine(struct report *report, const struct profile *profile,
                         const struct routine *routine)
{
	uint64_t device = measured_or_0(routine->figures.of[FIGURE_DEVICE]);

	document_note(&report->document, "%s%s%s%s%s: %s of its own, %s with callees%s%s",
	              routine->scope, *routine->scope ? "::" : "", routine->name,
	              *routine->file ? " in " : "", profile_short_path(profile, routine->file),
	              integer_text(UNIT_SHORT_TIME, routine->figures.of[FIGURE_WALL]).text,
	              integer_text(UNIT_SHORT_TIME, routine->figures.of[FIGURE_INCLUSIVE]).text,
	              device ? "; its lines on the GPU, " : "",
	              device ? integer_text(UNIT_SHORT_TIME, device).text : "");
}

/* A kernel's time that is on no line of this routine would otherwise go unexplained. */
static void note_time_elsewhere(struct report *report, const struct profile *profile,
                                uint32_t routine)
{
	const char **labels = profile_labels(profile);
	uint64_t *times = mem_zeroed(profile->routines.count, sizeof(*times));

	vec_each (site, &profile->sites) {
		struct kernel_lines lines = kernel_lines_of(profile, site);
		bool is_own = site->routine == routine;

		vec_each (line, &lines)
			if (is_own != (line->routine == routine))
				times[line->routine] += line->time;
		for (size_t i = 0; i < lines.count; i++) {
			const struct kernel_line *line = &lines.items[i];
			uint64_t time = times[line->routine];

			times[line->routine] = 0;
			if (time && time >= site->totals.total / 100 * ELSEWHERE_PERCENT)
				document_note(&report->document, "Kernel %s spent %s in %s%s%s.",
				              kernel_label(profile, labels, site),
				              integer_text(UNIT_SHORT_TIME, time).text,
				              labels[line->routine],
				              *line->candidates ? ", which may be " : "",
				              line->candidates);
		}
	}
	free(times);
	free(labels);
}

/* The listing is made first, so that its warnings are among the run's. */
static int print(struct report *report, struct listing *listing, uint32_t routine,
                 struct error *error)
{
	listing->routine = &listing->profile->routines.items[routine];
	feedback_drop_namesakes(&listing->feedback, listing->routine->file, listing->routine->name);
	drop_feedback_on_namesakes(listing, listing->routine->file);
	find_lines(listing, routine);
	add_head(listing);
	add_file(listing, listing->routine->file);
	for (const struct line *line = listing->begin; line < listing->end; line++)
		if (strcmp(line->file, listing->routine->file) != 0 &&
		    (line == listing->begin || strcmp(line->file, line[-1].file) != 0))
			add_file(listing, line->file);
	if (listing->replaces_input) {
		table_free(&listing->table);
		return error_set(error, "%s is the input; name another file with -o",
		                 listing->output);
	}
	report_begin(report, listing->profile);
	note_routine(report, listing->profile, listing->routine);
	if (document_table(&report->document, &listing->table, error))
		return -1;
	note_time_elsewhere(report, listing->profile, routine);
	report_caveats(report, "", listing->profile);
	return 0;
}

static int run(struct report *report, struct error *error)
{
	const struct settings *settings = report->settings;
	struct listing listing = { .output = report->output_path,
		                   .settings = settings,
		                   .is_text = report->document.options.format == FORMAT_TEXT,
		                   .table = { .key = "lines", .sparse = true } };
	struct subject subject;
	uint32_t routine;
	int failed;

	if (report_load(report, report->operands[1], (struct profile_request){ 0 }, &subject,
	                error) ||
	    profile_find_routine(subject.profile, report->operands[0], &routine, error))
		return -1;
	listing.profile = subject.profile;
	listing.replaces_input = listing.output && settings->feedback &&
	                         files_are_same(listing.output, settings->feedback);
	failed = (settings->feedback &&
	          feedback_read(&listing.feedback, settings->feedback, error)) ||
	         print(report, &listing, routine, error);
	feedback_free(&listing.feedback);
	return failed ? -1 : 0;
}

const struct view source_view = {
	.name = "source",
	.operands = "ROUTINE [TRACE]",
	.summary = "one routine's source with the time of each line",
	.min_operands = 1,
	.max_operands = 2,
	.options = options,
	.settings_size = sizeof(struct settings),
	.run = run,
};
