/* What limits the whole run, on one screen. */
#include "report/views/overview.h"

#include <math.h>

#include "report/views/columns.h"

enum { ROUTINES_OF_TEXT = 10, GPUS_OF_TEXT = 4 };

static const struct {
	const char *key, *title, *meaning;
	size_t offset;
	bool needs_ranks;
} efficiencies[] = {
	{ "parallel", "Parallel", "the product of the next two",
	  offsetof(struct efficiency, parallel), true },
	{ "load_balance", "Load balance", "time outside MPI: the mean rank's over the largest",
	  offsetof(struct efficiency, load_balance), true },
	{ "communication", "Communication", "that largest time over the elapsed time",
	  offsetof(struct efficiency, communication), true },
	{ "gpu_busy", "GPU busy", "time with a kernel or a copy running",
	  offsetof(struct efficiency, gpu_busy), false },
	{ "copy_overlap", "Copy overlap", "copying done while a kernel ran",
	  offsetof(struct efficiency, copy_overlap), false },
};

static double efficiency_at(const struct efficiency *efficiency, size_t index)
{
	return *(const double *)((const char *)efficiency + efficiencies[index].offset);
}

static json_t *efficiency_json(const struct efficiency *efficiency)
{
	json_t *object = json_object();

	for (size_t i = 0; i < COUNT_OF(efficiencies); i++)
		json_object_set_new(object, efficiencies[i].key,
		                    json_of_ratio(efficiency_at(efficiency, i)));
	return object;
}

struct table efficiency_table(const struct profile *profile, const struct overview *overview)
{
	struct table table = { .key = "efficiency", .fixed = true };

	add_columns(&table,
	            { "title", "Efficiency", UNIT_TEXT, COLUMN_TEXT_ONLY | COLUMN_LABEL, 0 },
	            { "name", "Name", UNIT_TEXT, COLUMN_DATA_ONLY | COLUMN_LABEL, 0 },
	            { "run", profile->within ? "In All" : "Whole Run", UNIT_FRACTION, 0, 0 },
	            { "main_loop", overview->loop.steps == 1 ? "GPU Work" : "Main Loop",
	              UNIT_FRACTION, overview->loop.time.end ? 0 : COLUMN_DATA_ONLY, 0 },
	            { "meaning", "", UNIT_TEXT, COLUMN_TEXT_ONLY | COLUMN_OVERHANG, 0 });
	for (size_t i = 0; i < COUNT_OF(efficiencies); i++) {
		if (efficiencies[i].needs_ranks ? profile->ranks < 2
		                                : isnan(efficiency_at(overview->efficiencies, i)))
			continue;
		table_text(&table, efficiencies[i].title);
		table_text(&table, efficiencies[i].key);
		for (int scope = 0; scope < SCOPE_COUNT; scope++)
			table_real(&table, efficiency_at(&overview->efficiencies[scope], i));
		table_text(&table, efficiencies[i].meaning);
	}
	return table;
}

static void add_class_columns(struct table *table)
{
#define X(id, key, title) add_columns(table, { key, title, UNIT_TIME, PART_OF_SECONDS, 0 });
	PATH_CLASSES(X)
#undef X
}

/* A class that the input cannot tell is n/a, unless the path has shown some of it all the same. */
static void add_class_cells(struct table *table, const struct profile *profile,
                            const struct overview *overview, const struct class_times *times)
{
	static const uint8_t figures[CLASS_COUNT] = {
		[CLASS_HOST] = FIGURE_WALL,       [CLASS_KERNEL] = FIGURE_KERNEL,
		[CLASS_COPY] = FIGURE_COPY,       [CLASS_GPU_CALLS] = FIGURE_GPU_WAIT,
		[CLASS_STARTUP] = FIGURE_STARTUP, [CLASS_MPI] = FIGURE_MPI,
		[CLASS_INPUT_OUTPUT] = FIGURE_IO, [CLASS_WAITING] = FIGURE_BLOCKED,
		[CLASS_UNRECORDED] = FIGURE_WALL,
	};

	for (int class = 0; class < CLASS_COUNT; class ++) {
		bool is_told = overview->whole.of[class] ||
		               profile->total.of[figures[class]] != NOT_MEASURED;

		table_integer(table, is_told ? times->of[class] : NOT_MEASURED);
	}
}

static void add_phase(struct table *table, const struct profile *profile,
                      const struct overview *overview, const char *title, const char *key,
                      const struct class_times *times)
{
	table_text(table, title);
	table_text(table, key);
	table_integer(table, class_times_total(times));
	add_class_cells(table, profile, overview, times);
}

const char *phase_title(const struct overview *overview, enum phase phase)
{
	static const char *const titles[] = { "Set-up", "Main loop", "End" };

	return phase == PHASE_LOOP && overview->loop.steps == 1 ? "GPU work" : titles[phase];
}

const char *findings_heading(const struct overview *overview, bool once)
{
	if (overview->loop.steps == 1)
		return once ? "In the set-up or the end, around the GPU work:"
		            : "In the GPU work itself:";
	return once ? "In the set-up or the end, which cost the same however many steps are run:"
	            : "In the main loop, where the cost grows with the number of steps:";
}

static struct table phases_table(const struct profile *profile, const struct overview *overview)
{
	static const char *const keys[] = { "set-up", "main-loop", "end" };
	struct table table = { .key = "phases", .fixed = true, .sparse = true };

	add_columns(&table,
	            { "title", "Clock Time", UNIT_TEXT, COLUMN_TEXT_ONLY | COLUMN_LABEL, 0 },
	            { "phase", "Phase", UNIT_TEXT, COLUMN_DATA_ONLY | COLUMN_LABEL, 0 },
	            { "elapsed_s", "Seconds", UNIT_TIME, COLUMN_PART,
	              measured_or_0(profile->elapsed) });
	add_class_columns(&table);
	for (int phase = 0; phase < PHASE_COUNT && overview->loop.time.end; phase++)
		add_phase(&table, profile, overview, phase_title(overview, phase), keys[phase],
		          &overview->phases[phase]);
	if (overview->has_path)
		add_phase(&table, profile, overview, profile->within ? "In all" : "Whole run",
		          "run", &overview->whole);
	return table;
}

static double share_or_nan(uint64_t part, uint64_t whole)
{
	return whole ? fmin((double)part / whole, 1) : NAN;
}

struct table gpus_table(const struct overview *overview)
{
	struct table table = { .key = "gpus", .fixed = true };

	add_columns(&table, { "name", "GPU", UNIT_TEXT, COLUMN_LABEL | COLUMN_ELASTIC, 0 },
	            { "host", "Host", UNIT_TEXT, COLUMN_ELASTIC, 0 },
	            { "device", "Device", UNIT_NUMBER, 0, 0 },
	            { "first_rank", "Rank", UNIT_NUMBER, 0, 0 },
	            { "ranks", "Ranks", UNIT_COUNT, COLUMN_DATA_ONLY, 0 },
	            { "busy", "Busy", UNIT_FRACTION, 0, 0 },
	            { "busy_in_loop", "In Loop", UNIT_FRACTION, COLUMN_IF_ANY, 0 },
	            { "kernel_s", "Kernels", UNIT_TIME, 0, 0 },
	            { "copy_s", "Copies", UNIT_TIME, 0, 0 },
	            { "copy_overlap", "Overlap", UNIT_FRACTION, 0, 0 });
	for (size_t i = 0; overview->has_path && i < overview->gpus.all.count; i++) {
		const struct gpu *gpu = &overview->gpus.all.items[i];
		const struct gpu_use *use = overview->gpu_uses[i];

		table_text(&table, *gpu->name ? gpu->name : "GPU");
		table_text(&table, gpu->host);
		table_integer(&table, gpu->ordinal);
		table_integer(&table, gpu->first_rank);
		table_integer(&table, gpu->ranks);
		for (int scope = 0; scope < SCOPE_COUNT; scope++)
			table_real(&table, share_or_nan(use[scope].busy, overview->lengths[scope]));
		table_integer(&table, use->kernels);
		table_integer(&table, use->copies);
		table_real(&table, share_or_nan(use->overlap, use->copies));
	}
	return table;
}

static struct table critical_table(const struct profile *profile, const char **labels,
                                   const struct overview *overview)
{
	static const struct routine nobody = { UNATTRIBUTED_NAME, "", "", .line = 0 };
	struct table table = {
		.key = "critical_path", .top = ROUTINES_OF_TEXT, .top_is_firm = true, .sparse = true
	};

	add_routine_columns(&table);
	table_column(&table, "routine")->title = "Critical Path";
	add_columns(&table, { "critical_s", "Seconds", UNIT_TIME, COLUMN_PART,
	                      measured_or_0(profile->elapsed) });
	add_class_columns(&table);
	vec_each (row, &overview->critical) {
		if (row->routine == TRACE_NONE)
			add_routine_cells(&table, &nobody, nobody.name);
		else
			add_routine_cells(&table, &profile->routines.items[row->routine],
			                  labels[row->routine]);
		table_integer(&table, row->time);
		add_class_cells(&table, profile, overview, &row->classes);
	}
	return table;
}

static uint64_t step_time(const struct overview *overview)
{
	return overview->loop.steps == NOT_MEASURED
	               ? NOT_MEASURED
	               : overview->lengths[SCOPE_LOOP] / overview->loop.steps;
}

static const char *loop_place(const struct profile *profile, const char **labels,
                              const struct main_loop *loop)
{
	const char *label = loop->routine == TRACE_NONE ? UNATTRIBUTED_NAME : labels[loop->routine];

	if (!*loop->file || !loop->line)
		return label;
	return pool_format(&profile->trace->strings, "%s (%s:%u)", label,
	                   profile_short_path(profile, loop->file), loop->line);
}

const char *main_loop_sentence(const struct profile *profile, const char **labels,
                               const struct overview *overview)
{
	const struct main_loop *loop = &overview->loop;
	struct pool *texts = &profile->trace->strings;
	const char *place;

	if (!overview->has_path)
		return "The phases, the use of GPUs and the critical path are n/a: the input holds "
		       "only totals.";
	if (!loop->time.end)
		return "No main loop was found: nothing is seen to repeat for long.";
	place = loop_place(profile, labels, loop);
	if (loop->steps == 1)
		return pool_format(texts, "The GPU work does not repeat. It is mostly in %s.",
		                   place);
	if (loop->steps == NOT_MEASURED)
		return pool_format(texts,
		                   "The main loop %s %s. Its steps are too short or too uneven to "
		                   "count from samples.",
		                   loop->is_in_source ? "is in" : "runs", place);
	return pool_format(texts, "The main loop took %s steps of %s each%s %s.",
	                   integer_text(UNIT_COUNT, loop->steps).text,
	                   integer_text(UNIT_SHORT_TIME, step_time(overview)).text,
	                   loop->is_in_source ? ". It is in" : ", as counted in", place);
}

static json_t *main_loop_json(const struct profile *profile, const struct overview *overview)
{
	const struct main_loop *loop = &overview->loop;
	const struct routine *routine;

	if (!loop->time.end)
		return json_null();
	routine = loop->routine == TRACE_NONE ? NULL : &profile->routines.items[loop->routine];
	return json_pack("{so so so so sb so so so so so}", "routine",
	                 json_of_text(routine ? routine->name : UNATTRIBUTED_NAME), "scope",
	                 json_of_text(routine ? routine->scope : ""), "file",
	                 json_of_text(loop->file), "line",
	                 json_of_integer(UNIT_NUMBER, loop->line ?: NOT_MEASURED), "in_source",
	                 loop->is_in_source, "from_s", json_of_integer(UNIT_TIME, loop->time.begin),
	                 "until_s", json_of_integer(UNIT_TIME, loop->time.end), "steps",
	                 json_of_integer(UNIT_COUNT, loop->steps), "step_s",
	                 json_of_integer(UNIT_TIME, step_time(overview)), "efficiency",
	                 efficiency_json(&overview->efficiencies[SCOPE_LOOP]));
}

/* Without the order of events, this is all that can be said of where the time went. */
static void note_totals(struct document *document, const struct profile *profile)
{
	static const enum figure parts[] = { FIGURE_CPU,      FIGURE_GPU_WAIT, FIGURE_MPI,
		                             FIGURE_OMP_WAIT, FIGURE_BLOCKED,  FIGURE_PREEMPTED,
		                             FIGURE_REGION,   FIGURE_KERNEL,   FIGURE_COPY };
	char list[512] = "", *end = list;

	for (size_t i = 0; i < COUNT_OF(parts); i++)
		if (measured_or_0(profile->total.of[parts[i]]))
			end += sprintf(
				end, "%s%s %s", end > list ? ", " : "", figure_title(parts[i]),
				integer_text(UNIT_SHORT_TIME, profile->total.of[parts[i]]).text);
	if (*list)
		document_note(document, "Summed over threads and ranks: %s.", list);
}

static struct cell_text busy_text(const struct overview *overview, size_t gpu)
{
	return real_text(UNIT_FRACTION,
	                 share_or_nan(overview->gpu_uses[gpu]->busy, overview->lengths[SCOPE_RUN]));
}

/* One GPU is told in full by the efficiencies, and many by the extremes. */
static int print_gpus(struct document *document, const struct overview *overview,
                      struct error *error)
{
	size_t count = overview->gpus.all.count, least = 0, most = 0;
	struct table table;

	if (document->options.format != FORMAT_TEXT || document->options.table ||
	    (count > 1 && count <= GPUS_OF_TEXT)) {
		table = gpus_table(overview);
		return document_table(document, &table, error);
	}
	for (size_t i = 0; i < count; i++) {
		least = overview->gpu_uses[i]->busy < overview->gpu_uses[least]->busy ? i : least;
		most = overview->gpu_uses[i]->busy >= overview->gpu_uses[most]->busy ? i : most;
	}
	if (count > 1 && overview->has_path)
		document_note(
			document,
			"Of %zu GPUs, rank %u's was busy for %s of the time, and rank %u's for "
			"%s. The others lie between (--table gpus).",
			count, overview->gpus.all.items[least].first_rank,
			busy_text(overview, least).text, overview->gpus.all.items[most].first_rank,
			busy_text(overview, most).text);
	return 0;
}

static int print_phases(struct document *document, const struct profile *profile,
                        const char **labels, const struct overview *overview, struct error *error)
{
	struct table table = phases_table(profile, overview);

	if (!overview->has_path)
		note_totals(document, profile);
	if (!document->options.table)
		document_note(document, "%s", main_loop_sentence(profile, labels, overview));
	if (profile->within && overview->has_path)
		document_note(document,
		              "The seconds below are those on the whole run's critical path.");
	document_member(document, "main_loop", main_loop_json(profile, overview));
	return document_table(document, &table, error);
}

static int print_efficiency(struct document *document, const struct profile *profile,
                            const struct overview *overview, struct error *error)
{
	struct table table;

	document_member(document, "efficiency", efficiency_json(overview->efficiencies));
	if (document->options.format == FORMAT_JSON)
		return 0;
	table = efficiency_table(profile, overview);
	return document_table(document, &table, error);
}

static int print_critical_path(struct document *document, const struct profile *profile,
                               const char **labels, const struct overview *overview,
                               struct error *error)
{
	struct table table;

	if (!overview->has_path && document->options.format == FORMAT_JSON) {
		document_member(document, "critical_path", json_null());
		return 0;
	}
	table = critical_table(profile, labels, overview);
	return document_table(document, &table, error);
}

static int print(struct report *report, const struct profile *profile, const char **labels,
                 struct error *error)
{
	const struct overview *overview = vec_last(&report->subjects)->overview;
	struct document *document = &report->document;
	bool path_first = document->options.format == FORMAT_CSV; /* which takes one table */

	if ((path_first && print_critical_path(document, profile, labels, overview, error)) ||
	    print_phases(document, profile, labels, overview, error) ||
	    print_efficiency(document, profile, overview, error) ||
	    print_gpus(document, overview, error) ||
	    (!path_first && print_critical_path(document, profile, labels, overview, error)))
		return -1;
	document_gap(document);
	if (vec_last(&report->subjects)->communication->reversed)
		document_note(document,
		              "The ranks' clocks disagree, as some messages arrive before they "
		              "were sent. The path may miss waits between those ranks.");
	document_note(document, "Next: accreport advise says what to change, and accreport flat "
	                        "lists every routine.");
	return 0;
}

const struct view overview_view = {
	.name = "overview",
	.operands = "[TRACE]",
	.summary = "what limits the run: phases, efficiencies and the critical path",
	.max_operands = 1,
	.print = print,
	.with = WITH_OVERVIEW,
};
