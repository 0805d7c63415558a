/* What limits the whole run, on one screen. */
#include "report/views/overview.h"

enum { GPUS_OF_TEXT = 4 };

static uint64_t step_time(const struct overview *overview)
{
	return overview->loop.steps == NOT_MEASURED
	               ? NOT_MEASURED
	               : overview->lengths[SCOPE_LOOP] / overview->loop.steps;
}

static const char *place_text(const struct profile *profile, const char **labels,
                              struct code_place place)
{
	const char *label = place.routine == TRACE_NONE ? UNATTRIBUTED_NAME : labels[place.routine];

	if (!*place.file || !place.line)
		return label;
	return pool_format(&profile->trace->strings, "%s (%s:%u)", label,
	                   profile_short_path(profile, place.file), place.line);
}

static const char *describe_loop(const struct profile *profile, const char **labels,
                                 const struct overview *overview)
{
	const struct main_loop *loop = &overview->loop;
	struct pool *texts = &profile->trace->strings;
	const char *place = place_text(profile, labels, loop->place);

	if (loop->steps == 1)
		return pool_format(
			texts, "No main loop repeats the GPU work, which is mostly in %s.", place);
	if (loop->steps == NOT_MEASURED)
		return pool_format(texts,
		                   "The main loop %s %s. Its steps are too short or too uneven to "
		                   "count from samples.",
		                   loop->is_in_source ? "is in" : "runs", place);
	if (loop->around.file)
		place = pool_format(texts,
		                    "%s, inside a loop in %s whose turns could not be counted",
		                    place, place_text(profile, labels, loop->around));
	return pool_format(texts, "The main loop took %s%s steps of %s%s each%s %s.",
	                   loop->may_have_more_steps ? "at least " : "",
	                   integer_text(UNIT_COUNT, loop->steps).text,
	                   loop->may_have_more_steps ? "at most " : "",
	                   integer_text(UNIT_SHORT_TIME, step_time(overview)).text,
	                   loop->is_in_source ? ". It is in" : ", as counted in", place);
}

const char *main_loop_sentence(const struct profile *profile, const char **labels,
                               const struct overview *overview)
{
	const struct main_loop *loop = &overview->loop;
	bool is_before = loop->with_other_loops.begin < loop->time.begin;
	bool is_after = loop->with_other_loops.end > loop->time.end;

	if (!overview->has_path)
		return "The phases, the use of GPUs and the critical path are n/a: the input holds "
		       "only totals.";
	if (!loop->time.end)
		return "No main loop was found: nothing is seen to repeat for long.";
	if (!is_before && !is_after)
		return describe_loop(profile, labels, overview);
	return pool_format(&profile->trace->strings, "%s A further loop or run lies in %s.",
	                   describe_loop(profile, labels, overview),
	                   is_before && is_after ? "both the set-up and the end"
	                   : is_before           ? "the set-up"
	                                         : "the end");
}

const char *findings_heading(const struct overview *overview, bool once)
{
	if (overview->loop.steps == 1)
		return once ? "In the set-up or the end, around the GPU work:"
		            : "In the GPU work itself:";
	return once ? "In the set-up or the end, which cost the same however many steps are run:"
	            : "In the main loop, where the cost grows with the number of steps:";
}

static json_t *main_loop_json(const struct profile *profile, const struct overview *overview)
{
	const struct main_loop *loop = &overview->loop;
	const struct routine *routine;

	if (!loop->time.end)
		return json_null();
	routine = loop->place.routine == TRACE_NONE ? NULL
	                                            : &profile->routines.items[loop->place.routine];
	return json_pack(
		"{so so so so sb so so so sb so so}", "routine",
		json_of_text(routine ? routine->name : UNATTRIBUTED_NAME), "scope",
		json_of_text(routine ? routine->scope : ""), "file", json_of_text(loop->place.file),
		"line", json_of_integer(UNIT_NUMBER, loop->place.line ?: NOT_MEASURED), "in_source",
		loop->is_in_source, "from_s", json_of_integer(UNIT_TIME, loop->time.begin),
		"until_s", json_of_integer(UNIT_TIME, loop->time.end), "steps",
		json_of_integer(UNIT_COUNT, loop->steps), "may_have_more_steps",
		loop->may_have_more_steps, "step_s",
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
			real_text(UNIT_FRACTION, gpu_busy_share(overview, least, SCOPE_RUN)).text,
			overview->gpus.all.items[most].first_rank,
			real_text(UNIT_FRACTION, gpu_busy_share(overview, most, SCOPE_RUN)).text);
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
