/* accreport: the command line, and the steps that all views share. */
#include <malloc.h>
#include <string.h>
#include <unistd.h>

#include "formats/base/text.h"
#include "formats/input/locate.h"
#include "formats/output/output.h"
#include "report/views/view.h"

static const struct view *const views[] = {
#define X(id) &id##_view,
	VIEWS(X)
#undef X
};

struct command {
	const struct view *view;
	bool mpi, help, version;
	struct report report;
};

static const struct option_spec options[] = {
	{ "libraries", 0, NULL, "give library and runtime functions rows of their own", option_flag,
	  offsetof(struct command, report.libraries) },
	{ "output", 'o', "FILE", "write there; - is stdout", option_text,
	  offsetof(struct command, report.output_path) },
	{ "mpi", 0, NULL, "under mpirun: share the trace's ranks out", option_flag,
	  offsetof(struct command, mpi) },
	{ "help", 'h', NULL, "this text; after a view, that view's options", option_flag,
	  offsetof(struct command, help) },
	{ "version", 0, NULL, "the version", option_flag, offsetof(struct command, version) },
	{ 0 },
};

static void print_views(void)
{
	puts("Usage: accreport [VIEW] [options] [TRACE]\n"
	     "Reports on a trace, or on a result of Nsight Systems, pgprof, PyTorch or Score-P.\n"
	     "It takes the newest trace here, unless you name one, or a file for each rank.\n"
	     "Without a view it shows the overview.\n");
	for (size_t i = 0; i < COUNT_OF(views); i++)
		printf("  %-10s%s\n", views[i]->name, views[i]->summary);
	puts("\nFor its options: accreport VIEW --help. Most take --format text|csv|json, -o "
	     "FILE,\n"
	     "-j N, --within NAME, --ranks LIST, --from S and --until S.");
}

static void print_view_help(const struct view *view)
{
	printf("Usage: accreport %s [options] %s\nShows %s.\n\nOptions:\n", view->name,
	       view->operands, view->summary);
	if (view->options)
		options_print(stdout, view->options);
	if (!view->own_output)
		options_print(stdout, document_option_specs);
	options_print(stdout, input_option_specs);
	options_print(stdout, options);
}

static int find_view(const char *name, const struct view **view, struct error *error)
{
	struct suggestion nearest = { .typed = name };
	char list[256], *end = list;

	for (size_t i = 0; i < COUNT_OF(views); i++) {
		*view = views[i];
		if (!strcmp(views[i]->name, name))
			return 0;
		suggestion_offer(&nearest, views[i]->name);
		end = stpcpy(stpcpy(end, i ? ", " : ""), views[i]->name);
	}
	*view = NULL;
	if (nearest.best)
		return error_set(error, "unknown view '%s'; did you mean %s?", name, nearest.best);
	return error_set(error, "unknown view '%s'; choose from %s", name, list);
}

/* Looked for ahead of parsing, since the view decides which options there are. */
static const char *view_argument(int argc, char **argv)
{
	struct option_table tables[COUNT_OF(views) + 4] = { { options, NULL },
		                                            { input_option_specs, NULL },
		                                            { document_option_specs, NULL } };

	for (size_t i = 0, count = 3; i < COUNT_OF(views); i++)
		if (views[i]->options)
			tables[count++].options = views[i]->options;
	return options_peek(argc, argv, tables, NULL);
}

static int parse(int argc, char **argv, struct command *command, struct error *error)
{
	const char *name = view_argument(argc, argv);
	struct report *report = &command->report;
	struct option_table tables[5] = { { options, command },
		                          { input_option_specs, &report->input_options } };
	struct option_table *next = &tables[2];
	const struct view *view;
	bool is_named;
	int operands;

	if (name && !strcmp(name, "help")) {
		command->help = true;
		return argc > 2 && name == argv[1] ? find_view(argv[2], &command->view, error) : 0;
	}
	/* With no view, or with a trace in its place, it is the overview. */
	if (name && find_view(name, &command->view, error) && access(name, F_OK))
		return -1;
	is_named = command->view != NULL;
	view = is_named ? command->view : &overview_view;
	if (!view->own_output)
		*next++ = (struct option_table){ document_option_specs, &report->document.options };
	report->settings = mem_zeroed(1, view->settings_size);
	*next = (struct option_table){ view->options, report->settings };
	operands = options_parse(argc, argv, tables, false, error);
	if (operands < 0 || command->help || command->version)
		return operands < 0 ? -1 : 0;
	command->view = view;
	report->operands = argv + is_named;
	operands -= is_named;
	if (operands > view->max_operands && text_ends_with(view->operands, "[TRACE]")) {
		const char *first = report->operands[view->max_operands - 1];

		if (!locate_are_one_run(first, first))
			return error_set(
				error,
				"name one trace; only results of Nsight Systems, nvprof or "
				"Chrome's JSON can be named one for each rank, and '%s' is none",
				first);
		report->input_options.further = report->operands + view->max_operands;
		operands = view->max_operands;
	}
	if (operands < view->min_operands || operands > view->max_operands)
		return error_set(error, "usage: accreport %s [options] %s", view->name,
		                 view->operands);
	if (report->input_options.until &&
	    report->input_options.until <= report->input_options.from)
		return error_set(error, "--until must be later than --from");
	return 0;
}

static int run_with_document(const struct view *view, struct report *report, struct error *error)
{
	struct profile_request request = { .with = view->with };
	struct output *output;
	int failed;

	if (output_open(report->output_path, 1, &output, error))
		return -1;
	report->document.stream = output_stream(output);
	failed = view->run ? view->run(report, error)
	                   : report_print(report, request, view->print, error);
	if (!failed && !document_end(&report->document, error))
		return output_commit(output, error);
	output_discard(output);
	vec_free(&report->document.table_keys);
	if (report->document.bad_usage)
		report->status = STATUS_BAD_USAGE;
	return -1;
}

static enum exit_status run(const struct view *view, struct report *report)
{
	struct error error;
	int failed = view->own_output ? view->run(report, &error)
	                              : run_with_document(view, report, &error);

	report_close(report);
	if (!failed)
		return report->status;
	say("%s", error.text);
	return report->status == STATUS_BAD_USAGE ? STATUS_BAD_USAGE : STATUS_BAD_INPUT;
}

static enum exit_status run_as_mpi_job(const struct view *view, struct report *report)
{
	enum exit_status status = STATUS_OK;
	struct error error;

	if (mpi_job_join(&report->mpi, &error)) {
		say("%s", error.text);
		return STATUS_BAD_INPUT;
	}
	if (mpi_job_is_root(report->mpi)) {
		status = run(view, report);
		profile_dismiss(report->mpi);
	} else {
		profile_serve(report->mpi, &report->input_options);
	}
	mpi_job_leave(report->mpi);
	return status;
}

/* Each rank's sums are built and freed. Faulting their pages in anew would take half the time. */
static void keep_freed_memory(void)
{
	mallopt(M_MMAP_THRESHOLD, 8 << 20);
	mallopt(M_TRIM_THRESHOLD, 32 << 20);
}

int main(int argc, char **argv)
{
	struct command command = { 0 };
	enum exit_status status = STATUS_OK;
	struct error error;

	keep_freed_memory();
	if (parse(argc, argv, &command, &error)) {
		say("%s", error.text);
		status = STATUS_BAD_USAGE;
	} else if (command.help && command.view) {
		print_view_help(command.view);
	} else if (command.help) {
		print_views();
	} else if (command.version) {
		puts("accreport " ACCPROF_VERSION);
	} else {
		status = (command.mpi ? run_as_mpi_job : run)(command.view, &command.report);
	}
	if ((command.help || command.version) && !stdout_arrived())
		status = STATUS_BAD_INPUT;
	free(command.report.settings);
	return status;
}
