/* The options of pgprof and nvprof. accconvert does the printing. */
#include <stddef.h>

#include "formats/base/vec.h"
#include "formats/pgi/printouts.h"
#include "record/common/environment.h"
#include "record/pgprof/log.h"

static struct printouts printouts;

static struct flags {
	const char *output, *import, *log, *from_start;
	bool force, children, as_pgprof;
	uint64_t frequency, timeout;
} flags;

static int set_frequency(void *field, const char *value, struct error *error)
{
	char *end;
	unsigned long hertz = strtoul(value, &end, 10);

	if (!hertz || hertz > MAX_RATE || (*end && strcasecmp(end, "Hz") != 0))
		return error_set(error, "'%s' is not a rate from 1 to %d Hz", value, MAX_RATE);
	*(uint64_t *)field = hertz;
	return 0;
}

#define FIELD(name) offsetof(struct flags, name)

static const struct option_spec options[] = {
	{ "import-profile", 'i', "TRACE", "print from a saved trace, and run nothing", option_text,
	  FIELD(import) },
	{ "log-file", 0, "FILE", "print there, not to stderr; this and -o take %p %h %q{VAR}",
	  option_text, FIELD(log) },
	{ "timeout", 't', "S", "end the program after S seconds", option_duration, FIELD(timeout) },
	{ "export-profile", 0, "DIR", NULL, option_text, FIELD(output) },
	{ "output-profile", 0, "DIR", NULL, option_text, FIELD(output) },
	{ "force-overwrite", 0, NULL, NULL, option_flag, FIELD(force) },
	{ "profile-from-start", 0, "on|off", NULL, option_on_off, FIELD(from_start) },
	{ "profile-child-processes", 0, NULL, NULL, option_flag, FIELD(children) }, /* always so */
	{ "cpu-profiling-frequency", 0, "HZ", NULL, set_frequency, FIELD(frequency) },
	{ "as-pgprof", 0, NULL, NULL, option_flag, FIELD(as_pgprof) },
	{ 0 },
};

/* Passes on the printing options that were given. */
static int print(const char *trace, bool live, struct error *error)
{
	VEC(char *) words = { 0 };
	int result;

	printouts.pid = live;
	vec_push(&words, mem_strdup("--to"));
	vec_push(&words, mem_strdup("nvprof"));
	for (const struct option_spec *option = printout_option_specs; option->name; option++) {
		const void *field = (const char *)&printouts + option->offset;

		if (option->value && *(const char *const *)field)
			vec_push(&words,
			         mem_format("--%s=%s", option->name, *(const char *const *)field));
		else if (!option->value && *(const bool *)field)
			vec_push(&words, mem_format("--%s", option->name));
	}
	vec_push(&words, mem_strdup("--"));
	vec_push(&words, mem_strdup(trace));
	vec_push(&words, NULL);
	result = log_conversion((const char *const *)words.items, !live, error);
	vec_each (word, &words)
		free(*word);
	vec_free(&words);
	return result;
}

/* As in pgprof, naming an output turns off the summary that is otherwise implied. */
static bool prints_after_run(const struct recording *recording)
{
	bool implied = flags.as_pgprof || printouts.csv || printouts.unit || printouts.constructs ||
	               printouts.openacc_mode || option_is(printouts.cpu, "on");

	return printouts_chosen(&printouts) || printouts_shape_cpu(&printouts) ||
	       (implied && !recording->output);
}

static int import(struct recording *recording, struct error *error)
{
	bool per_rank;

	if (recording->command[0])
		return error_set(error,
		                 "-i prints a saved trace, so %s would not run; leave one out",
		                 recording->command[0]);
	if (flags.log && log_open(flags.log, recording, &per_rank, error))
		return -1;
	return print(flags.import, false, error);
}

static int instead(struct recording *recording, struct error *error)
{
	if (!flags.import)
		return -1;
	return import(recording, error) ? STATUS_OWN_FAILURE : 0;
}

/* Ranks that were each given a name of their own record and print apart, as under pgprof. */
static int expand_names(struct recording *recording, struct error *error)
{
	static struct expanded_name output;
	bool log_per_rank = false, was_rank = recording->is_rank;

	if (recording->output && name_expand(recording->output, &output, error))
		return -1;
	if (flags.log && log_open(flags.log, recording, &log_per_rank, error))
		return -1;
	recording->output = output.text;
	if (output.per_rank || (log_per_rank && !output.text && prints_after_run(recording)))
		recording->is_rank = false;
	if (output.per_host || (was_rank && !recording->is_rank)) {
		setenv(ENV_APART, "1", 1);
		recording->place.hosts = 1;
	}
	return 0;
}

static int prepare(struct recording *recording, struct error *error)
{
	if (flags.output)
		recording->output = flags.output;
	if (flags.frequency)
		recording->rate = flags.frequency;
	recording->force |= flags.force;
	recording->paused |= option_is(flags.from_start, "off");
	recording->timeout = flags.timeout;
	return expand_names(recording, error);
}

static int conclude(const struct recording *recording, struct error *error)
{
	return prints_after_run(recording) ? print(recording->directory, true, error) : 0;
}

const struct extension pgprof_extension = {
	.options = { options, &flags }, .instead = instead, .prepare = prepare, .conclude = conclude
};

const struct extension printouts_extension = { .options = { printout_option_specs, &printouts } };
