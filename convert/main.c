/* accconvert: the command line, and the steps that all formats share. */
#include <string.h>

#include "convert/format.h"
#include "formats/input/locate.h"

static const struct format *const formats[] = {
#define X(name) &name##_format,
	FORMATS(X)
#undef X
};

struct settings {
	const char *format, *output;
	bool mpi, help, version;
	struct input_options input;
};

static const struct option_spec options[] = {
	{ "to", 0, "FORMAT", "what to write", option_text, offsetof(struct settings, format) },
	{ "output", 'o', "FILE", "where; - is stdout; a .zst or .gz name is compressed",
	  option_text, offsetof(struct settings, output) },
	{ "mpi", 0, NULL, "under mpirun: share the trace's ranks out", option_flag,
	  offsetof(struct settings, mpi) },
	{ "help", 'h', NULL, "this text; after --to FORMAT, with that format's options",
	  option_flag, offsetof(struct settings, help) },
	{ "version", 0, NULL, "the version", option_flag, offsetof(struct settings, version) },
	{ 0 },
};

static void print_help(const struct format *format)
{
	puts("Usage: accconvert --to FORMAT [options] [TRACE] [-o FILE]\n"
	     "Converts a trace: the newest one here, unless you name one.\n");
	for (size_t i = 0; i < COUNT_OF(formats); i++)
		if (!format || format == formats[i])
			printf("  %-14s%s\n", formats[i]->name, formats[i]->summary);
	puts("\nOptions:");
	if (format && format->options)
		options_print(stdout, format->options);
	options_print(stdout, CONVERSION_OPTION_SPECS);
	options_print(stdout, options);
}

/* Looked for ahead of parsing, since the format decides which options there are. */
static const char *format_argument(int argc, char **argv)
{
	struct option_table tables[COUNT_OF(formats) + 3] = { { options, NULL },
		                                              { CONVERSION_OPTION_SPECS, NULL } };

	for (size_t i = 0, count = 2; i < COUNT_OF(formats); i++)
		if (formats[i]->options)
			tables[count++].options = formats[i]->options;
	return options_peek(argc, argv, tables, "to");
}

static int refuse_format(const char *name, struct error *error)
{
	struct suggestion nearest = { .typed = name ? name : "" };
	char list[256], *end = list;

	for (size_t i = 0; i < COUNT_OF(formats); i++) {
		suggestion_offer(&nearest, formats[i]->name);
		end = stpcpy(stpcpy(end, i ? ", " : ""), formats[i]->name);
	}
	if (!name)
		return error_set(error, "name a format with --to: %s", list);
	if (nearest.best)
		return error_set(error, "unknown format '%s'; did you mean %s?", name,
		                 nearest.best);
	return error_set(error, "unknown format '%s'; choose from %s", name, list);
}

static const struct format *find_format(const char *name)
{
	for (size_t i = 0; name && i < COUNT_OF(formats); i++)
		if (!strcmp(formats[i]->name, name))
			return formats[i];
	return NULL;
}

/* Leaves TRACE, or NULL, in argv[0]. */
static int parse(int argc, char **argv, struct settings *settings, const struct format **chosen,
                 struct error *error)
{
	const char *name = format_argument(argc, argv);
	const struct format *format = *chosen = find_format(name);
	struct option_table tables[4] = { { options, settings },
		                          { CONVERSION_OPTION_SPECS, &settings->input } };
	int operands;

	if (name && !format)
		return refuse_format(name, error);
	if (format)
		tables[2] = (struct option_table){ format->options, format->settings };
	operands = options_parse(argc, argv, tables, false, error);
	if (operands < 0)
		return -1;
	if (settings->help || settings->version)
		return 0;
	if (!format)
		return refuse_format(NULL, error);
	if (operands > 1 && !locate_are_one_run(argv[0], argv[operands - 1]))
		return error_set(error, "expected one trace; to write to '%s', put -o before it",
		                 argv[operands - 1]);
	settings->input.further = operands > 1 ? argv + 1 : NULL;
	if (settings->input.until && settings->input.until <= settings->input.from)
		return error_set(error, "--until must be later than --from");
	return 0;
}

/* An earlier output is replaced, unless it is now the input. */
static int open_default(struct conversion *conversion, struct error *error)
{
	const struct input *input = conversion->input;
	char *first = mem_format("%s%s", input->name, conversion->suffix);
	char *stem = mem_format("%s%s", input->name,
	                        locate_check_output(first, input, error) ? "-converted" : "");
	int result = output_open_default(stem, conversion->suffix, &conversion->default_name,
	                                 &conversion->output, error);

	free(first);
	free(stem);
	return result;
}

static int write_output(const struct format *format, struct conversion *conversion,
                        struct error *error)
{
	const struct input *input = conversion->input;
	struct mpi_job *mpi = conversion->mpi;
	int result = 0;

	if (input->log && !format->reads_logs)
		return error_set(
			error, "%s is not a trace; --to %s needs events, and it holds only totals",
			input->path, format->name);
	if (locate_check_output(conversion->path, input, error))
		return -1;
	if (format->own_output)
		return format->convert(conversion, error);
	if (mpi_job_is_root(mpi) && conversion->suffix)
		result = open_default(conversion, error);
	else if (mpi_job_is_root(mpi))
		result = output_open(conversion->path, input->jobs, &conversion->output, error);
	if (mpi_job_agree(mpi, result, error) || format->convert(conversion, error)) {
		output_discard(conversion->output);
		return -1;
	}
	return mpi_job_agree(
		mpi, mpi_job_is_root(mpi) ? output_commit(conversion->output, error) : 0, error);
}

static void tell_outcome(const struct input *input, const char *default_path)
{
	vec_each (warning, &input->trace->warnings)
		say("warning: %s", *warning);
	if (default_path)
		say("wrote %s", default_path);
}

static int convert(const struct format *format, const struct settings *settings, const char *trace,
                   struct mpi_job *mpi, struct error *error)
{
	struct conversion conversion = { .mpi = mpi, .path = settings->output };
	int result;

	if (input_open_shared(mpi, trace, &settings->input, &conversion.input, error))
		return -1;
	if (!conversion.path)
		conversion.suffix = format->suffix;
	if (conversion.path && !strcmp(conversion.path, "-"))
		conversion.path = NULL;
	result = write_output(format, &conversion, error);
	if (!result && mpi_job_is_root(mpi))
		tell_outcome(conversion.input, conversion.default_name);
	free(conversion.default_name);
	input_close(conversion.input);
	return result;
}

static enum exit_status run(const struct format *format, const struct settings *settings,
                            const char *trace)
{
	struct mpi_job *mpi = NULL;
	struct error error;
	int failed = settings->mpi ? mpi_job_join(&mpi, &error) : 0;

	if (!failed && (format->shares_work || mpi_job_is_root(mpi)))
		failed = convert(format, settings, trace, format->shares_work ? mpi : NULL, &error);
	if (failed && mpi_job_is_root(mpi))
		say("%s", error.text);
	mpi_job_leave(mpi);
	return failed ? STATUS_BAD_INPUT : STATUS_OK;
}

int main(int argc, char **argv)
{
	struct settings settings = { 0 };
	const struct format *format;
	struct error error;

	if (parse(argc, argv, &settings, &format, &error)) {
		say("%s", error.text);
		return STATUS_BAD_USAGE;
	}
	if (settings.help)
		print_help(format);
	else if (settings.version)
		puts("accconvert " ACCPROF_VERSION);
	else
		return run(format, &settings, argv[0]);
	return stdout_arrived() ? STATUS_OK : STATUS_BAD_INPUT;
}
